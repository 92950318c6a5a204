import { group, sort, sum } from 'd3-array';
import type { Period } from '../../core/audit/period.js';
import { percentSaved } from '../../core/costs/curve.js';
import type { PersonRow, Recommendation } from '../../core/plan/recommendation.js';
import { planOf } from '../../core/plan/recommendation.js';
import { formatDate, formatDates, formatPercent, formatUsd, formatWindow, listSome } from '../../support/format.js';
import type { Block, Column, Report } from '../model.js';
import { cellText, tableBlock, textBlock } from '../model.js';
import { csvOnly } from '../parts.js';
import { changeText, countPeople, lessOrMore } from './sentences.js';

/** A plan for each person is shown only where it would save this much more than one for all. */
const LEAST_EXTRA_PERCENT = 1;
/** More than this many people would push the answer far off a terminal. */
const MOST_PEOPLE_UNASKED = 50;

interface Dollars {
  paidUsd: number;
  beforeUsd: number;
  afterUsd: number;
  savingUsd: number;
  savingPercent: number;
}

/** A team's whole bill, over all of its clients. */
export interface TeamTotal extends Dollars {
  period?: Period;
  /** Dearest first. `window` is that of a plan for them alone, on the client that they spent most on. */
  people: (PersonRow & { savingUsd?: number; loses: boolean })[];
}

const rowsOf = ({ evidence, peopleWithoutPlan }: Recommendation): PersonRow[] =>
  evidence?.people?.each ?? peopleWithoutPlan ?? [];

const hasDollars = ({ beforeUsd }: PersonRow): boolean => beforeUsd !== undefined;
const dearestFirst = <Row extends PersonRow>(rows: Row[]): Row[] => sort(rows, ({ beforeUsd = 0 }) => -beforeUsd);

function dollarsOf(rows: readonly PersonRow[]): Dollars {
  const [paidUsd, beforeUsd, afterUsd] = (['paidUsd', 'beforeUsd', 'afterUsd'] as const).map((key) =>
    sum(rows, (row) => row[key]),
  );
  return {
    paidUsd,
    beforeUsd,
    afterUsd,
    savingUsd: beforeUsd - afterUsd,
    savingPercent: percentSaved(beforeUsd, afterUsd),
  };
}

/** Undefined unless the advice is for a team, and has dollars. */
export function teamTotalOf(recommendations: readonly Recommendation[]): TeamTotal | undefined {
  const rows = dearestFirst(recommendations.flatMap(rowsOf));
  if (!rows.some(hasDollars)) return undefined;
  const people = Array.from(
    group(rows, ({ person }) => person),
    ([person, theirs]) => {
      if (!theirs.some(hasDollars)) return { ...theirs[0], loses: false };
      const [{ model, current, window }, dollars] = [theirs[0], dollarsOf(theirs)];
      const ownAfterUsd = sum(theirs, (row) => row.ownAfterUsd);
      const ownSavingPercent = percentSaved(dollars.beforeUsd, ownAfterUsd);
      return {
        person,
        model,
        current,
        ...dollars,
        loses: dollars.savingPercent <= -0.05,
        window,
        ownAfterUsd,
        ownSavingPercent,
      };
    },
  );
  return { period: recommendations[0].period, ...dollarsOf(rows), people: dearestFirst(people) };
}

/** One row for each person and client, so that a column adds up to the total. */
export function teamCsv(recommendations: readonly Recommendation[]): Report['csv'] {
  const rows = recommendations.flatMap((advice) =>
    rowsOf(advice).map(({ window, ...row }) => ({
      ...row,
      profile: advice.profile,
      window: planOf(advice).window ?? row.current,
      savingUsd: row.beforeUsd && row.beforeUsd - (row.afterUsd ?? 0),
      ownWindow: window,
      from: advice.period?.from,
      to: advice.period?.to,
    })),
  );
  const keys =
    'person profile model from to current window paidUsd beforeUsd afterUsd savingUsd savingPercent ownWindow ownAfterUsd ownSavingPercent';
  return { columns: csvOnly(...keys.split(' ')), rows };
}

/** The total, for a team on several clients. With one, that client's plan says it. */
export function totalBlocks(team: TeamTotal): Block[] {
  const { people, period, paidUsd, beforeUsd, afterUsd, savingPercent } = team;
  const [paid, before, after] = [paidUsd, beforeUsd, afterUsd].map((usd) => formatUsd(usd, beforeUsd < 100 ? 2 : 0));
  const lines = [
    `At today's settings, their work${period ? ` ${formatDates(period)}` : ''} costs ${before}.`,
    savingPercent > 0 && `With these plans it costs ${after}, which is ${lessOrMore(savingPercent)}.`,
    Math.abs(percentSaved(paidUsd, beforeUsd)) > 5 &&
      `As logged it came to ${paid}, at the prices and settings of the time.`,
  ];
  return [
    { kind: 'headline', text: `${countPeople(people.length)}, on all clients` },
    ...textBlock(lines, { isLead: true }),
  ];
}

export function rolledOutBlocks(recommendations: readonly Recommendation[]): Block[] {
  return recommendations.flatMap(({ rolledOut, profile }) => {
    if (!rolledOut) return [];
    const { since, lever, to, switched, notSwitched, savingUsd, savingPercent, oldSettingUsd } = rolledOut;
    const outcome = `${savingUsd < 0 ? 'lost' : 'saved'} ${formatUsd(Math.abs(savingUsd), oldSettingUsd < 100 ? 2 : 0)} (${formatPercent(Math.abs(savingPercent))} of their work since)`;
    return textBlock(
      [
        `Since ${formatDate(since)}, ${countPeople(switched.length)} switched to "${changeText({ lever, to }, profile)}", and ${outcome}.`,
        notSwitched.length > 0 &&
          `Not switched yet: ${listSome(
            notSwitched.map(({ person }) => person),
            20,
          )}.`,
      ],
      { isLead: true },
    );
  });
}

/** Every person, with those marked whom the plan for all costs more. */
export function peopleBlocks({ people, beforeUsd, afterUsd }: TeamTotal, showsAll: boolean): Block[] {
  const format = beforeUsd / people.length < 1000 ? 'cents' : 'dollars';
  const extraUsd = afterUsd - sum(people, ({ ownAfterUsd }) => ownAfterUsd);
  const showsPersonal = (100 * extraUsd) / afterUsd >= LEAST_EXTRA_PERCENT;
  const shown = showsAll ? people : people.slice(0, MOST_PEOPLE_UNASKED);
  const losers = people.filter(({ loses }) => loses).length;
  const personal: Column[] = [
    { key: 'window', label: 'Own plan', format: 'tokens' },
    { key: 'ownAfterUsd', label: 'Then costs', format },
  ];
  return [
    ...tableBlock({
      columns: [
        { key: 'person', label: 'Person' },
        { key: 'current', label: 'Now', format: 'tokens' },
        { key: 'beforeUsd', label: 'Cost', format },
        { key: 'afterUsd', label: 'With plan', format },
        { key: 'savingUsd', label: 'Saves', format },
        { key: 'note', label: '' },
        ...(showsPersonal ? personal : []),
      ],
      rows: shown.map((row) => ({
        ...(hasDollars(row)
          ? { ...row, window: formatWindow(row.window), note: row.loses ? 'loses' : undefined }
          : { person: row.person, note: 'no price' }),
        current: formatWindow(row.current),
      })),
    }),
    ...textBlock([
      shown.length < people.length &&
        `These are the dearest ${shown.length}. Of all ${countPeople(people.length)}, ${losers} would lose.`,
      showsPersonal &&
        `A plan for each person would save ${cellText(extraUsd, format)} more (${formatPercent((100 * extraUsd) / afterUsd)}), with other settings too.`,
    ]),
  ];
}
