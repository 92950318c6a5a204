import { cumsum, range } from 'd3-array';
import { clientWith, profileNamed } from '../../clients/index.js';
import { decidingPercent } from '../../core/plan/changes.js';
import { PLAN_LEVERS } from '../../core/plan/levers/index.js';
import type { Recommendation } from '../../core/plan/recommendation.js';
import { planOf } from '../../core/plan/recommendation.js';
import { hasClearlyLost, SHOWN_DAYS } from '../../core/verdict/verdict.js';
import type { ReasonToTrack } from '../../history/kept/reminder.js';
import { formatWindow, modelTitle, plural } from '../../support/format.js';
import { commandBlock } from '../commands.js';
import type { Block, Column, Line } from '../model.js';
import { tableBlock, textBlock } from '../model.js';
import { newerFormatLines, omissions, sizeOf } from '../parts.js';
import { changedLine, verdictLines } from '../verdict.js';
import { writeTerminal } from '../writers/terminal.js';
import { QUALITY_NOTE } from './explain.js';
import type { Money } from './money.js';
import { moneyOf } from './money.js';
import {
  actionText,
  billLines,
  capLine,
  caveatLines,
  changeText,
  countPeople,
  currentText,
  lessOrMore,
  obstacleLine,
  rangeLine,
  waitLine,
} from './sentences.js';
import type { TeamTotal } from './team.js';
import { peopleBlocks, rolledOutBlocks, totalBlocks } from './team.js';

const SCREEN_LINES = 24;
const MOST_OPTIONS = 5;
const PEOPLE_ON_SCREEN = 4;

export interface ScreenOptions {
  /** `with a scope` is for advice from a part of the work. */
  applying: 'now' | 'never' | 'plainly' | 'with a scope';
  /** The arguments that give this advice again, where they may be shown. */
  words?: readonly string[];
  /** Why the person should start `track`, if they should. */
  track?: ReasonToTrack;
}

const TRACK_PURPOSES = { 'clean-up': 'To keep history that will soon be deleted', meters: 'To measure your limits' };

/** What is shown of the parts that can be left out. */
interface Room {
  rows: number;
  range: boolean;
  wait: boolean;
  /** Lines to paste, and notes on the logs. */
  extras: boolean;
  /** The rows of other models whose windows stay. */
  keptModels: boolean;
  caveats: number;
  /** Of the bill's lines, whose first two or three are the answer. */
  billLines: number;
  footer: boolean;
}

export const WHOLE: Room = {
  rows: Infinity,
  range: true,
  wait: true,
  extras: true,
  keptModels: true,
  caveats: Infinity,
  billLines: Infinity,
  footer: true,
};

function headline(advice: Recommendation): Block {
  const { model, profile, action, evidence } = advice;
  const people = evidence?.people?.each;
  const now = planOf(advice).window === undefined && action === 'keep' ? '' : `, now ${currentText(advice)}`;
  return {
    kind: 'headline',
    text: actionText(advice),
    aside: `${profileNamed(profile).title}, ${people ? countPeople(people.length) : modelTitle(model) + now}`,
    tone: action === 'set' ? 'good' : undefined,
  };
}

const savingColumn = (format: Money['format'] | undefined): Column => ({
  key: 'saves',
  label: 'Saves',
  format: format ?? 'percent',
});

function changeTable([main, ...others]: readonly Recommendation[], { keptModels }: Room): Block[] {
  const { changes, beforeUsd = 0, profile, limits } = main;
  const money = limits ? undefined : moneyOf(main);
  const left = [0, ...cumsum(changes, ({ savingUsd }) => savingUsd)].map((usd) => money?.rounded(beforeUsd - usd) ?? 0);
  const rows = changes.map((change, i) => {
    const { lever, from, model } = change;
    const lineOf = PLAN_LEVERS.find(({ name }) => name === lever)?.show ?? ((window) => formatWindow(Number(window)));
    return {
      change: changeText(change, profile) + (model && others.length > 0 ? ` on ${modelTitle(model)}` : ''),
      now: from === undefined ? 'various' : lineOf(from),
      saves: money ? money.rounded(left[i] - left[i + 1]) : decidingPercent(change),
    };
  });
  const kept = others
    .filter(({ action }) => keptModels && action === 'keep' && main.evidence?.searchedWindow)
    .map(({ model, current }) => ({ change: `Keep the window on ${modelTitle(model)}`, now: formatWindow(current) }));
  return tableBlock({
    isIndented: true,
    columns: [
      { key: 'change', label: rows.length > 0 ? 'Change' : 'Other models' },
      { key: 'now', label: 'Now', format: 'tokens' },
      ...(rows.length > 0 ? [savingColumn(money?.format)] : []),
    ],
    rows: [...rows, ...kept],
  });
}

function applyBlocks(advice: Recommendation, { applying, words }: ScreenOptions): Block[] {
  const { profile, profileAssumed, evidence, history } = advice;
  if (profileAssumed || !clientWith(profile).settings || evidence?.people || applying === 'now') return [];
  const apply = applying === 'with a scope' ? ['--apply', '--scope', 'user'] : ['--apply'];
  const undo: [string, string[]] = ['To take them back', ['--undo']];
  if (applying === 'never') return [commandBlock([['To make such changes from your logs', apply], undo])];
  if (words && history.newerFormats?.includes(clientWith(profile).name))
    return [commandBlock([['For the lines to paste', [...words, ...apply]]])];
  if (words) return [commandBlock([['To make these changes', [...words, ...apply]], undo])];
  return textBlock([`To make these changes, add ${apply.join(' ')} to the command that gave this.`]);
}

/** `format` is missing where savings are shown as percentages. */
export function shownOptions(
  advice: Recommendation,
  most = Infinity,
): { options: Recommendation['options']; format?: Money['format'] } {
  const money = advice.limits ? undefined : moneyOf(advice);
  // An option that rounds to nothing is not worth a look.
  const options = advice.options.filter(({ savingUsd = 0 }) => !money || savingUsd >= 0.01).slice(0, most);
  const format = money && options.some(({ savingUsd = 0 }) => savingUsd < 1) ? 'cents' : money?.format;
  return { options, format };
}

export function optionTable(advice: Recommendation, most = Infinity): Block[] {
  const { options, format } = shownOptions(advice, most);
  return tableBlock({
    isIndented: true,
    columns: [{ key: 'option', label: 'Also worth a look' }, savingColumn(format)],
    rows: options.map((one) => ({ option: one.text, saves: format ? one.savingUsd : decidingPercent(one) })),
  });
}

export function snippetOf(advice: Recommendation): string | undefined {
  const { window } = planOf(advice);
  return window === undefined ? undefined : profileNamed(advice.profile).wording.snippet?.(window);
}

function verdictBlocks({ verdict, changes, ignoredCostPercent = 0 }: Recommendation): Block[] {
  if (!verdict || verdict.days > SHOWN_DAYS) return [];
  const goesBack = changes.some(({ lever, to }) =>
    verdict.settings.some((one) => one.lever === lever && one.from === to),
  );
  const advice = goesBack
    ? 'That change clearly lost, so the plan below goes back on it.'
    : 'That change clearly lost.';
  return textBlock(
    [
      ...verdictLines(verdict),
      ignoredCostPercent >= 1 &&
        `Until that is mended, expect ${lessOrMore(-ignoredCostPercent)} than the figures below.`,
      hasClearlyLost(verdict) && `${changedLine(verdict)} ${advice}`,
    ],
    { isLead: true },
  );
}

/** One client's plan, down to how to carry it out. */
export function planBlocks(
  ofClient: readonly Recommendation[],
  options: ScreenOptions,
  room: Room,
  isAnySet = ofClient[0].action === 'set',
): Block[] {
  const [advice] = ofClient;
  const { evidence, history, profile } = advice;
  const caveats = [
    ...new Set([...newerFormatLines(history), ...caveatLines(advice), ...(room.extras ? omissions(history) : [])]),
  ]
    .filter(Boolean)
    .slice(0, room.caveats);
  if (!evidence) return [headline(advice), ...textBlock([obstacleLine(advice), ...caveats, `${sizeOf(history)}.`])];
  const snippet = room.extras ? snippetOf(advice) : undefined;
  return [
    ...verdictBlocks(advice),
    headline(advice),
    ...textBlock(billLines(advice).filter(Boolean).slice(0, room.billLines), { isLead: true }),
    ...changeTable(ofClient, room),
    ...(snippet ? [{ kind: 'code', title: profileNamed(profile).wording.caveat, text: snippet } as const] : []),
    ...textBlock([capLine(advice), room.range && rangeLine(ofClient), room.wait && waitLine(advice), ...caveats]),
    ...(isAnySet ? applyBlocks(advice, options) : []),
  ];
}

/** A client other than the busiest, in two lines. */
function otherClientLines(advice: Recommendation): Line[] {
  const { profile, obstacle, action, beforeUsd = 0, afterUsd = 0, savingPercent, limits } = advice;
  const money = moneyOf(advice);
  const saving = lessOrMore(limits?.savingPercent ?? savingPercent);
  const after = action === 'set' ? `, and ${money?.text(afterUsd)} with its plan (${saving})` : '';
  const cost = money ? `It costs ${money.text(beforeUsd)} in these days${after}.` : `With its plan it costs ${saving}.`;
  return [
    `${profileNamed(profile).title}: ${actionText(advice)}${planOf(advice).window ? `, now ${currentText(advice)}` : ''}`,
    `  ${obstacle ? `The reason: ${obstacle}.` : limits && action === 'set' ? `With its plan you use ${saving} of its limits.` : cost}`,
  ];
}

function screenWithin(
  room: Room,
  byClient: readonly Recommendation[][],
  options: ScreenOptions,
  team?: TeamTotal,
): Block[] {
  const [[main], ...others] = byClient;
  const { evidence } = main;
  const isTotalled = team !== undefined && others.length > 0;
  const isAnySet = byClient.some(([{ action }]) => action === 'set');
  const hidden = shownOptions(main).options.length - room.rows;
  const rest = hidden > 0 ? `${plural(hidden, 'more way')} to save, every window` : 'every window, all the options';
  const more = evidence?.people ? 'the settings to roll out, every window' : rest;
  return [
    ...rolledOutBlocks(byClient.flat()),
    ...(isTotalled ? totalBlocks(team) : planBlocks(byClient[0], options, room, isAnySet)),
    ...optionTable(main, room.rows),
    ...textBlock((isTotalled ? byClient : others).flatMap(([advice]) => otherClientLines(advice))),
    ...textBlock(isTotalled ? caveatLines(main).filter(Boolean).slice(0, room.caveats) : []),
    ...(team ? peopleBlocks(team, false) : []),
    ...textBlock(
      byClient.some(([advice]) => advice.evidence)
        ? [room.footer && QUALITY_NOTE, `For ${more} and the evidence, add --explain.`]
        : [],
      { quiet: true },
    ),
    ...(options.track ? [commandBlock([[TRACK_PURPOSES[options.track], ['track']]])] : []),
  ];
}

/** The answer in 24 lines. Where it doesn't fit, options go from the last, then the range of windows, then the waiting time. */
export function firstScreen(byClient: readonly Recommendation[][], options: ScreenOptions, team?: TeamTotal): Block[] {
  const cuts: Partial<Room>[] = [
    ...range(MOST_OPTIONS, -1, -1).map((count) => ({ rows: count })),
    { range: false },
    { wait: false },
    { extras: false },
    { caveats: 3 },
    { caveats: 2 },
    { footer: false },
    { keptModels: false },
    { caveats: 1 },
    { billLines: 4 },
    { billLines: 3 },
    { caveats: 0 },
    { billLines: 2 },
  ];
  let [room, blocks]: [Room, Block[]] = [WHOLE, []];
  // A team's list of people is the answer too, so a longer one makes a longer report.
  const most = SCREEN_LINES + Math.max(0, (team?.people.length ?? 0) - PEOPLE_ON_SCREEN);
  for (const cut of cuts) {
    room = { ...room, ...cut };
    blocks = screenWithin(room, byClient, options, team);
    if (writeTerminal({ blocks }, { colour: false }).trimEnd().split('\n').length <= most) break;
  }
  return blocks;
}
