import { cumsum } from 'd3-array';
import { clientWith, profileNamed } from '../../clients/index.js';
import { OPTION_LEVERS, PLAN_LEVERS, WINDOW_LEVER } from '../../core/plan/levers/index.js';
import type { Change, Evidence, Obstacle, Recommendation } from '../../core/plan/recommendation.js';
import { formatPercent, formatSeconds, formatWindow, listSome, plural } from '../../support/format.js';
import { type Block, type Column, type Line, tableBlock, textBlock } from '../model.js';
import { pricedLikeLine, SYNTHETIC_NOTE, sizeOf } from '../parts.js';
import { type Money, moneyOf } from './money.js';

export type Applying = 'now' | 'never' | 'plainly' | 'with a scope';

const OBSTACLES: Record<Obstacle, (model: string) => string> = {
  unpriced: (model) => `${model} has no price. Give its rates with --prices, or choose another model with --model.`,
  'only totals': () =>
    'Most of these calls record no input tokens, so they cannot be replayed. compactsim audit gives their totals.',
  'too little history': () => 'There is too little history to judge. Run again after a few long sessions.',
  'all overridden': () => 'Every project sets a window of its own, so the setting makes no difference.',
};
/** A saving under this is shown as none. */
const LEAST_PERCENT = 0.05;
/** A window that is this much cheaper than the advised one is shown, and explained. */
export const VISIBLE_GAP_PERCENT = 0.5;
/** The last month's own saving is given where it is this many points from the whole history's. */
const UNUSUAL_MONTH_POINTS = 2;

function currentText({ current, currentSource, evidence }: Recommendation): string {
  if (new Set(evidence?.people?.each.map((one) => one.current)).size > 1) return "each person's own";
  return currentSource.isDefault ? `auto (${formatWindow(current)})` : formatWindow(current);
}

function changeText({ lever, to }: Change, profile: string): string {
  return (
    PLAN_LEVERS.find(({ name }) => name === lever)?.describe(to) ?? profileNamed(profile).wording.window(Number(to))
  );
}

/** What to type, or to leave alone. */
export function actionText(advice: Recommendation): string {
  const { obstacle, changes, profile } = advice;
  if (obstacle) return 'No recommendation';
  if (changes.length === 0 && advice.evidence?.searchedWindow === false) return 'Nothing to apply';
  if (changes.length === 0) return `Keep ${currentText(advice)}`;
  return `${changeText(changes[0], profile)}${changes[0].lever === WINDOW_LEVER || !advice.evidence?.searchedWindow ? '' : '; keep the window'}`;
}

export function snippetOf({ profile, window, changes }: Recommendation): string | undefined {
  return changes[0]?.lever === WINDOW_LEVER ? profileNamed(profile).wording.snippet?.(window) : undefined;
}

function headline(advice: Recommendation): Block {
  const { model, profile, action, currentSource, evidence } = advice;
  const people = evidence?.people?.each;
  const isLogged = !currentSource.isDefault && ['compactions', 'exceeded'].includes(currentSource.source);
  const whose = people
    ? `${people.length} ${people.length === 1 ? 'person' : 'people'}`
    : `${model}, now ${currentText(advice)}${isLogged ? ' as logged' : ''}`;
  return {
    kind: 'headline',
    text: actionText(advice),
    aside: `${profileNamed(profile).title}, ${whose}`,
    tone: action === 'set' ? 'good' : undefined,
  };
}

function intervalText(interval: Evidence['interval']): string {
  const ends = interval?.map((end) => formatPercent(Math.abs(end) < LEAST_PERCENT ? 0 : end).slice(0, -1));
  return ends ? ` (${ends.join(ends[0].startsWith('-') ? ' to ' : '–')}%)` : '';
}

function leadText(advice: Recommendation, { interval, searchedWindow }: Evidence, money: Money | undefined): string {
  const { action, beforeUsd = 0, afterUsd = 0, savingPercent } = advice;
  if (action === 'keep') {
    const cost = money ? `${money.text(beforeUsd)} ${money.period} at API prices` : 'This work has no price';
    return searchedWindow ? `${cost}, and no change is worth making` : cost;
  }
  const outcome =
    Math.abs(savingPercent) < LEAST_PERCENT
      ? 'the same'
      : savingPercent > 0
        ? `${formatPercent(savingPercent)} less${intervalText(interval)}`
        : `${formatPercent(-savingPercent)} more`;
  return money
    ? `${money.text(beforeUsd)} → ${money.text(afterUsd)} ${money.period} at API prices: ${outcome}`
    : `This work would cost ${outcome}`;
}

const savingColumn = (money: Money | undefined): Column =>
  money ? { key: 'saves', label: 'Saves', format: money.format } : { key: 'saves', label: 'Saves', format: 'percent' };

function planTable({ changes, beforeUsd = 0, profile }: Recommendation, money: Money | undefined): Block[] {
  const left = [beforeUsd, ...cumsum(changes, ({ savingUsd }) => savingUsd).map((saved) => beforeUsd - saved)].map(
    (usd) => money?.rounded(usd) ?? 0,
  );
  const rows = changes.map((change, i) => {
    const { lever, from } = change;
    const now =
      from === undefined
        ? 'various'
        : (PLAN_LEVERS.find(({ name }) => name === lever)?.show(from) ?? formatWindow(Number(from)));
    return {
      change: changeText(change, profile),
      now: `now ${now}`,
      saves: money ? Number((left[i] - left[i + 1]).toFixed(2)) : change.savingPercent,
    };
  });
  return tableBlock({
    isList: true,
    columns: [{ key: 'change', label: 'Change' }, { key: 'now', label: 'From' }, savingColumn(money)],
    rows,
  });
}

function tradeLine({ history }: Recommendation, { before, after }: Evidence): Line {
  const perDay = history.activeDays > 1 && Math.abs(after.compactions - before.compactions) >= history.activeDays / 2;
  const [more, wait] = [after.compactions - before.compactions, after.waitSeconds - before.waitSeconds].map(
    (total) => total / (perDay ? history.activeDays : 1),
  );
  if (Math.abs(more) < 0.5) return false;
  const count = `${plural(perDay ? Math.abs(more) : Math.round(Math.abs(more)), `${more > 0 ? 'more' : 'fewer'} compaction`)} ${perDay ? 'a working day' : 'in all'}`;
  return more > 0
    ? `In return: ${count}${wait >= 1 ? `, about ${formatSeconds(wait)} of waiting` : ''}.`
    : `It also means ${count}.`;
}

/** The headline puts the whole history's percentage on the last month's cost. */
function monthLine(advice: Recommendation, { lastMonthSavingPercent: own }: Evidence, money: Money | undefined): Line {
  if (own === undefined || Math.abs(own - advice.savingPercent) < UNUSUAL_MONTH_POINTS) return false;
  const after = money ? `${money.text((advice.beforeUsd ?? 0) * (1 - own / 100))}: ` : '';
  return `The last 30 days alone would have cost ${after}${formatPercent(Math.abs(own))} ${own < 0 ? 'more' : 'less'}.`;
}

/** A subscriber is billed no dollars, and what saves them may not save limits. */
function limitsLine({ limitsSavingPercent }: Evidence): Line {
  if (limitsSavingPercent === undefined) return false;
  const percent = Math.round(Math.abs(limitsSavingPercent));
  const amount = percent === 0 ? 'as much' : `${percent}% ${limitsSavingPercent > 0 ? 'less' : 'more'}`;
  return `On a subscription this uses about ${amount} of your limits, by one unofficial fit (claude-usage-tracker).`;
}

function applyLine({ profile, profileAssumed, evidence }: Recommendation, applying: Applying): Line {
  if (profileAssumed || !clientWith(profile).settings || evidence?.people || applying === 'now') return false;
  if (applying === 'with a scope') return 'Add --apply with a --scope to make these changes. --undo takes them back.';
  return `${applying === 'never' ? 'On your logs, ' : ''}compactsim --apply makes these changes; --undo takes them back.`;
}

/** How many points of the baseline one window costs above another. */
export function gapPercent({ curve }: Evidence, window: number, other: number): number {
  const changeAt = (own: number): number => curve.find((row) => row.window === own)?.changePercent ?? 0;
  return changeAt(window) - changeAt(other);
}

/** Why the advice is not simply the lowest row of the table. */
function choiceLine({ window, changes }: Recommendation, evidence: Evidence): Line {
  const { cheapest, best, searchedWindow } = evidence;
  const [gap, aboveBest] = [cheapest, best].map((other) => gapPercent(evidence, window, other));
  const isSet = changes[0]?.lever === WINDOW_LEVER;
  if (isSet && changes[0].savingPercent < LEAST_PERCENT)
    return `${formatWindow(window)} saves nothing on this history. It is a cap for longer sessions.`;
  if (gap < VISIBLE_GAP_PERCENT) return false;
  if (!searchedWindow && aboveBest >= VISIBLE_GAP_PERCENT)
    return `${formatWindow(best)} would save ${formatPercent(aboveBest)}, but the window was not among the levers.`;
  return `${formatWindow(cheapest)} is ${formatPercent(gap)} cheaper on these logs, but ${formatWindow(window)} is the safer bet for work to come.`;
}

function optionTable({ options }: Recommendation, money: Money | undefined): Block[] {
  // A small option would round to nothing in whole dollars.
  const format = money && options.some(({ savingUsd = 0 }) => savingUsd * money.scale < 1) ? 'cents' : money?.format;
  return tableBlock({
    title: 'Your call, since they change what the agent sees or who does the work:',
    isList: true,
    columns: [{ key: 'option', label: 'Option' }, savingColumn(money && format && { ...money, format })],
    rows: options.map(({ text, savingUsd = 0, savingPercent }) => ({
      option: text,
      saves: money ? savingUsd * money.scale : savingPercent,
    })),
  });
}

function contextLines({
  history,
  model,
  pricedLike,
  profile,
  profileAssumed,
  currentSource,
  overridingProjects,
  share,
  evidence,
}: Recommendation): Line[] {
  const leftOut = evidence?.peopleLeftOut ?? 0;
  return [
    history.synthetic && SYNTHETIC_NOTE,
    pricedLikeLine(model, pricedLike),
    share === 0 && `Your settings name ${model}, so this work is priced on it.`,
    profileAssumed &&
      `These logs name no client, so ${profileNamed(profile).title} is assumed. For another, add --profile, such as --profile anthropic-api.`,
    currentSource.overrun &&
      'Recent contexts ran past this setting, so it is new or something overrides it. compactsim audit shows the trigger seen.',
    leftOut > 0 && `Left out, for too few calls that can be priced: ${leftOut} ${leftOut === 1 ? 'person' : 'people'}.`,
    overridingProjects.length > 0 && `Left out, since they set their own window: ${listSome(overridingProjects, 5)}.`,
  ];
}

/** The plan, and then the options. A page puts its controls between the two. */
export function answerBlocks(advice: Recommendation, applying: Applying): { plan: Block[]; options: Block[] } {
  const { evidence, obstacle, action, confidence, history, profile } = advice;
  if (!evidence)
    return {
      plan: [
        headline(advice),
        ...textBlock([obstacle && OBSTACLES[obstacle](advice.model), ...contextLines(advice), `${sizeOf(history)}.`]),
      ],
      options: [],
    };
  const money = moneyOf(advice);
  const snippet = snippetOf(advice);
  const isSet = action === 'set';
  const sessions = isSet ? evidence.differingSessions : history.sessions;
  return {
    plan: [
      headline(advice),
      { kind: 'lead', text: leadText(advice, evidence, money), aside: `From ${sizeOf(history)}` },
      ...planTable(advice, money),
      ...(snippet ? [{ kind: 'code', text: snippet } as const] : []),
      ...textBlock([
        snippet && profileNamed(profile).wording.caveat,
        isSet && monthLine(advice, evidence, money),
        isSet && applyLine(advice, applying),
        isSet && tradeLine(advice, evidence),
        choiceLine(advice, evidence),
        limitsLine(evidence),
        confidence === 'provisional' &&
          sessions > 0 &&
          `Provisional: it ${isSet ? 'makes a difference to' : 'rests on'} only ${plural(sessions, 'session')}.`,
        ...contextLines(advice),
      ]),
    ],
    options: optionTable(advice, money),
  };
}

export function pasteBlocks({ options, profile }: Recommendation, showsNames: boolean): Block[] {
  const { paste } = profileNamed(profile).wording;
  const lines = options.flatMap((option) => {
    const line = paste?.(option);
    const caveat = OPTION_LEVERS.find(({ name }) => name === option.lever)?.caveat;
    if (line === undefined) return [];
    return [
      option.names?.length && !showsNames
        ? `Run with --names for the line that names the ${option.lever === 'skills' ? 'skills' : 'servers'}.`
        : line,
      ...(caveat ? [`  ${caveat}`] : []),
    ];
  });
  return lines.length > 0
    ? [{ kind: 'code', title: 'To take an option, type it or put it in the settings:', text: lines.join('\n') }]
    : [];
}
