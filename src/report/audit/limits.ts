import { groups } from 'd3-array';
import type { Audit } from '../../core/audit/audit.js';
import type { SubscriptionRow } from '../../core/audit/subscribers.js';
import type { LimitPeriodRow, MeterRow } from '../../core/limits/history.js';
import { FIVE_HOURS_MINUTES, WEEK_MINUTES } from '../../core/trace/meters.js';
import { formatMinute, formatPercent, formatSeconds, formatUsd, plural } from '../../support/format.js';
import {
  type Block,
  type Cell,
  type Chart,
  type Column,
  type Line,
  type Table,
  tableBlock,
  textBlock,
} from '../model.js';
import { csvOnly } from '../parts.js';
import { shortSession, wording } from './breakdowns.js';

/** CSV and JSON have every period. */
const MOST_PERIODS = 30;
const PEAK: Column = { key: 'peakPercent', label: 'Peak', format: 'percent' };

const weightText = (weight: number): string => String(Number(weight.toPrecision(2)));

const meterKey = ({ client, windowMinutes, family, plan }: MeterRow | LimitPeriodRow): string =>
  [client, windowMinutes, family, plan].join();

function meterName({ windowMinutes, family, plan }: MeterRow, clientTitle: string): string {
  const hours = windowMinutes / 60;
  const length =
    { [FIVE_HOURS_MINUTES]: 'five-hour', [WEEK_MINUTES]: 'weekly' }[windowMinutes] ??
    (hours % 24 === 0 ? `${hours / 24}-day` : `${windowMinutes}-minute`);
  return `The ${length} limit${family ? ` for ${family}` : ''} in ${clientTitle}${plan > 1 ? `, on another plan or meter (${plan})` : ''}`;
}

function weightSentence({ readWeight, interval }: SubscriptionRow | MeterRow): string {
  return interval
    ? `A cached token counts as ${weightText(readWeight)} of a new one, and between ${interval.map(weightText).join(' and ')}.`
    : `Too few readings show what a cached token counts as, so ${weightText(readWeight)} of a new one is assumed here. A plan allows for a range around that.`;
}

function overageSentence({ title, overageUsd }: SubscriptionRow): Line {
  return overageUsd > 0 && `Calls in ${title} that were made past a limit cost ${formatUsd(overageUsd)} at API prices.`;
}

function meterSentences({ fullUsd, fullUsdInterval, unexplainedPercent = 0, check }: MeterRow): Line[] {
  const between = fullUsdInterval?.map((usd) => formatUsd(usd)).join(' and ');
  return [
    fullUsd === undefined
      ? 'It has risen too few times lately to tell its size.'
      : `About ${formatUsd(fullUsd)} of logged work at API prices fills it (between ${between}).`,
    unexplainedPercent >= 0.5 && `These logs don't explain ${formatPercent(unexplainedPercent)} of its rise.`,
    check &&
      `Over its last ${plural(check.steps, 'rise')}, a prediction from earlier readings came out ${formatPercent(Math.abs(check.errorPercent))} too ${check.errorPercent < 0 ? 'low' : 'high'}. A single rise was typically ${formatPercent(check.stepErrorPercent)} off${check.tooHighSteps > 0 ? `, and ${check.tooHighSteps} came out over a quarter too high` : ''}.`,
  ];
}

function periodCells({ sessions, ...period }: LimitPeriodRow): Record<string, Cell> {
  const [first] = sessions;
  return {
    ...period,
    topSession: first?.session,
    topSessionPercent: first?.sharePercent,
    resets: formatMinute(period.resetsAt, false),
    full: period.wasHit ? formatSeconds(period.fullSeconds) : undefined,
    overage: period.overageUsd || undefined,
    filledBy: first && `${shortSession(first.session)}, ${formatPercent(first.sharePercent)}`,
  };
}

/** Every period of every meter, for CSV. */
export function limitTable({ byLimit = [] }: Audit): Omit<Table, 'kind'> {
  return {
    columns: [
      ...csvOnly('client', 'windowMinutes', 'family', 'plan', 'resetsAt', 'peakPercent', 'loggedPercent'),
      ...csvOnly('unexplainedPercent', 'wasHit', 'fullSeconds', 'overageUsd', 'topSession', 'topSessionPercent'),
    ],
    rows: byLimit.map(periodCells),
  };
}

function meterChart(title: string, periods: readonly LimitPeriodRow[]): Chart {
  const pointOf = ({ resetsAt, peakPercent }: LimitPeriodRow): { x: number; y: number } => ({
    x: resetsAt,
    y: peakPercent,
  });
  return {
    kind: 'chart',
    title,
    caption: 'Each bar is the highest reading of one period, on the date that it reset.',
    type: 'peaks',
    x: { label: 'Reset', format: 'day' },
    y: { label: 'Used', format: 'percent' },
    series: [{ name: 'Peak', points: periods.map(pointOf) }],
    pins: periods
      .filter(({ wasHit }) => wasHit)
      .map((period) => ({
        ...pointOf(period),
        symbol: '×',
        name: 'The limit was hit',
        text: `Full for ${formatSeconds(period.fullSeconds)}`,
      })),
    isTabled: true,
  };
}

function meterBlocks(meter: MeterRow, periods: LimitPeriodRow[], clientTitle: string): Block[] {
  const shown = periods.slice(-MOST_PERIODS);
  const optional: Column[] = [
    { key: 'unexplainedPercent', label: 'Not logged', format: 'percent' },
    wording('full', 'Full for'),
    { key: 'overage', label: 'Overage', format: 'usd' },
    wording('filledBy', 'Top session'),
  ];
  const rows = shown.map(periodCells);
  const hits = periods.filter(({ wasHit }) => wasHit).length;
  const sessions = shown.flatMap((period) =>
    period.sessions.map((one) => ({
      ...one,
      resets: formatMinute(period.resetsAt, false),
      id: shortSession(one.session),
    })),
  );
  return [
    ...(periods.length > 1 ? [meterChart(meterName(meter, clientTitle), periods)] : []),
    ...tableBlock({
      title: meterName(meter, clientTitle),
      isDetail: periods.length > 1,
      columns: [
        wording('resets', 'Reset'),
        PEAK,
        ...optional.filter(({ key }) => rows.some((row) => row[key] !== undefined)),
      ],
      rows,
    }),
    ...textBlock([
      `It was hit in ${hits} of ${plural(periods.length, 'period')}.${shown.length < periods.length ? ` These are the latest ${MOST_PERIODS}. CSV and JSON have all.` : ''}`,
      ...meterSentences(meter),
    ]),
    {
      kind: 'htmlOnly',
      summary: 'The sessions that filled each period',
      blocks: tableBlock({
        columns: [
          wording('resets', 'Reset'),
          wording('id', 'Session'),
          { key: 'project', label: 'Project' },
          { key: 'sharePercent', label: 'Share of logged use', format: 'percent' },
        ],
        rows: sessions,
      }),
    },
  ];
}

/** What `--by limit` shows. */
export function limitBlocks({ subscriptions = [], meters = [], byLimit = [], hasExports }: Audit): Block[] {
  const periodsOf = new Map(groups(byLimit, meterKey));
  const known = subscriptions.filter(({ hasReadings }) => hasReadings);
  return [
    ...textBlock(
      known.flatMap((one) => [
        `${known.length > 1 ? `${one.person ?? one.title}: ` : ''}${weightSentence(one)}`,
        overageSentence(one),
      ]),
    ),
    ...meters.flatMap((meter) =>
      meterBlocks(
        meter,
        periodsOf.get(meterKey(meter)) ?? [],
        known.find(({ client }) => client === meter.client)?.title ?? meter.client,
      ),
    ),
    ...textBlock([
      meters.length === 0 &&
        (hasExports
          ? 'An export holds no readings of a meter, since they would show working hours. Run this on the logs.'
          : "These logs hold no readings of a subscription's meters. Codex logs them with every call, and Claude Code in stream-json and when a limit is hit. Those that compactsim track records show once there are calls from the same days."),
    ]),
    ...textBlock(
      [
        meters.some(({ loggedPercent }) => loggedPercent !== undefined) &&
          '"Not logged" is the part of the peak that these logs don\'t explain. Use elsewhere, as on another machine, adds to it, and makes predictions and sizes too low.',
        byLimit.some(({ overageUsd }) => overageUsd) &&
          '"Overage" is use past any of the limits, and not only that one.',
      ],
      { quiet: true },
    ),
  ];
}

/** What the shares of a limit in the other breakdowns rest on. */
export function limitNotes({ subscriptions = [], limitShares }: Audit): Block[] {
  const shown = subscriptions.find(({ client }) => client === limitShares?.client);
  if (!shown) return [];
  return textBlock(
    [
      `"Limits" is the share of what this work in ${shown.title} took from your limits${shown.hasReadings ? '' : ', if you subscribe'}.`,
      weightSentence(shown),
      overageSentence(shown),
    ],
    { quiet: true },
  );
}
