import { groups } from 'd3-array';
import { PROFILES_BY_NAME } from '../clients/profiles.js';
import type { HistoryFacts } from '../core/audit/history.js';
import type { Timeline } from '../core/audit/timeline.js';
import type { Calibration } from '../core/calibrate/calibrate.js';
import type { Rediscovery } from '../core/replay/profile.js';
import type { Cause } from '../core/replay/tally.js';
import { PRICE_DATE } from '../pricing/supplement.js';
import { TOKEN_CLASSES, type TokenClass } from '../pricing/tokens.js';
import {
  formatDay,
  formatNumber,
  formatPercent,
  formatSeconds,
  formatTokens,
  listSome,
  plural,
} from '../support/format.js';
import { type Block, type Chart, type Column, type Line, tableBlock } from './model.js';

export const CAUSE_LABELS: Record<Cause | 'penalty' | 'waiting', string> = {
  reads: 'Reads',
  newTokens: 'New tokens',
  output: 'Output',
  expiry: 'Cache expired',
  otherMisses: 'Other misses',
  summaries: 'Summaries',
  rewrites: 'Rewrites',
  rediscovery: 'Re-discovery',
  sideCalls: 'Side calls, searches',
  penalty: 'Penalty',
  waiting: 'Waiting',
};

export type ByCause = Partial<Record<keyof typeof CAUSE_LABELS, number>>;

const TOKEN_LABELS: Record<TokenClass, string> = {
  input: 'Input',
  cacheRead: 'Read',
  cacheWrite5m: 'Write 5m',
  cacheWrite1h: 'Write 1h',
  output: 'Output',
};

export const TOKEN_COLUMNS: Column[] = TOKEN_CLASSES.map((key) => ({
  key,
  label: TOKEN_LABELS[key],
  format: 'tokens',
}));
export const csvOnly = (...keys: string[]): Column[] => keys.map((key) => ({ key }));

/** The causes that any of the bills has. */
export function causesIn(bills: readonly ByCause[]): (keyof typeof CAUSE_LABELS)[] {
  return (Object.keys(CAUSE_LABELS) as (keyof ByCause)[]).filter((cause) =>
    bills.some((bill) => Math.abs(bill[cause] ?? 0) > 1e-9),
  );
}

/** As `readsUsd` and so on, since a row also has tokens named `output`. */
export function causeCells(byCause: ByCause): Record<string, number> {
  return Object.fromEntries(Object.entries(byCause).map(([cause, usd]) => [`${cause}Usd`, usd]));
}

export function causeChart(label: string, bars: { name: string; byCause: ByCause }[]): Chart {
  return {
    kind: 'chart',
    title: 'Cost by cause',
    type: 'stackedBars',
    x: { label, format: 'count' },
    y: { label: 'Cost', format: 'usd' },
    categories: bars.map(({ name }) => name),
    series: causesIn(bars.map(({ byCause }) => byCause)).map((cause) => ({
      name: CAUSE_LABELS[cause],
      points: bars.map(({ byCause }, x) => ({ x, y: byCause[cause] ?? 0 })),
    })),
  };
}

export function timelineChart(timelines: readonly Timeline[]): Chart {
  return {
    kind: 'chart',
    title: 'The longest session',
    caption: 'Every call pays for its whole context, and pays most when the cache has lost it.',
    type: 'lines',
    x: { label: 'Call', format: 'count' },
    y: { label: 'Context', format: 'tokens' },
    // Lines that are the same would hide each other, so they share one name.
    series: groups(timelines, ({ points }) => JSON.stringify(points)).map(([, same]) => ({
      name: listSome(same.map(({ name }) => name)),
      points: same[0].points.map(({ call, tokens }) => ({ x: call, y: tokens })),
    })),
  };
}

export function describeRediscovery({ tokens, calls }: Rediscovery): string {
  return `${formatTokens(tokens)} tokens and ${plural(Math.round(calls), 'call')}`;
}

const sourceOf = (samples: number): string =>
  samples > 0 ? `measured from ${plural(samples, 'compaction')}` : 'assumed';

export function calibrationLines({ assumptions, range, samples, given }: Calibration): string[] {
  const source = given ? 'as given' : sourceOf(samples.rediscovery);
  return [
    `Work redone after a compaction: ${describeRediscovery(range.likely)}, ${source}.`,
    `A summary: ${formatTokens(assumptions.summaryOutput)} tokens, ${sourceOf(samples.summaryOutput)}.`,
  ];
}

export function assumptionsTable({ assumptions, range, samples, given }: Calibration): Block[] {
  const row = (what: string, value: string, source: string): Record<string, string> => ({ what, value, source });
  return tableBlock({
    title: 'Assumptions',
    columns: [
      { key: 'what', label: 'Figure' },
      { key: 'value', label: 'Value' },
      { key: 'source', label: 'Source' },
    ],
    rows: [
      row('Output of a summary', formatTokens(assumptions.summaryOutput), sourceOf(samples.summaryOutput)),
      row(
        'Landing, beyond the prefix and last round',
        formatTokens(assumptions.summaryTokens),
        sourceOf(samples.summaryTokens),
      ),
      row('Prefix still cached', formatTokens(assumptions.cachedPrefixTokens.main), sourceOf(samples.cachedPrefix)),
      row('Wait for a summary', formatSeconds(assumptions.seconds), sourceOf(samples.seconds)),
      row('Re-discovery', describeRediscovery(range.likely), given ? 'as given' : sourceOf(samples.rediscovery)),
      ...(given
        ? []
        : [
            row(
              'Re-discovery, light to heavy',
              `${describeRediscovery(range.low)} to ${describeRediscovery(range.high)}`,
              sourceOf(samples.rediscovery),
            ),
          ]),
      row('Prices', 'API prices', `as of ${PRICE_DATE}`),
    ],
  });
}

export const SYNTHETIC_NOTE = 'This is synthetic demo data, not your history.';

export function sizeOf({ sessions, calls, days, firstSeconds, lastSeconds }: HistoryFacts): string {
  const dates = [...new Set([firstSeconds, lastSeconds].map(formatDay))].join(' to ');
  return `${days > 0 ? `${dates}, ` : ''}${plural(sessions, 'session')}, ${plural(calls, 'call')}`;
}

export function pricedLikeLine(model: string, pricedLike: string | undefined): Line {
  return (
    pricedLike &&
    `${model} is newer than our prices, so it takes the price ratios and limit of ${pricedLike}, and gets no dollars.`
  );
}

function inferredTtlLine({ calls, hourCalls }: NonNullable<HistoryFacts['inferredTtl']>): string {
  const start = `${plural(calls, 'call')} logged no cache TTL`;
  if (hourCalls === 0) return `${start}. The pauses don't point to 1h, so 5m was inferred.`;
  return `${start}. From the pauses, 1h was inferred${hourCalls < calls ? ` for ${formatNumber(hourCalls)} and 5m for the rest` : ''}.`;
}

export function newerFormatLines({ newerFormats = [] }: Pick<HistoryFacts, 'newerFormats'>): string[] {
  return newerFormats.map(
    (client) =>
      `${PROFILES_BY_NAME[client].title}'s latest logs are in a newer format or version than compactsim knows, so recent work may be missing or misread. Upgrade compactsim.`,
  );
}

/** What was left out of a report, or inferred for it. */
export function omissions({
  unpriced,
  skipped,
  callsWithoutUsage,
  hasFlatRate,
  inferredTtl,
  newerFormats,
}: HistoryFacts): string[] {
  const counts = [
    [skipped.brokenLines, 'broken line'],
    [skipped.unreadableFiles, 'unreadable file'],
    [skipped.unknownFiles, 'unrecognised file'],
  ] as const;
  const parts = counts.flatMap(([count, noun]) => (count > 0 ? [plural(count, noun)] : []));
  const models = unpriced.map(({ model, tokenPercent }) => `${model} (${formatPercent(tokenPercent)} of tokens)`);
  return [
    ...newerFormatLines({ newerFormats }),
    ...(hasFlatRate
      ? ["Some calls were on a flat-rate plan. Their dollars are the makers' API prices, and not what you paid."]
      : []),
    ...(models.length > 0
      ? [`No price for ${listSome(models, 8)}: left out of recorded dollars. Add rates with --prices.`]
      : []),
    ...(callsWithoutUsage > 0
      ? [`${plural(callsWithoutUsage, 'call')} logged no usage for the prompt, so the dollars leave that out.`]
      : []),
    ...(inferredTtl ? [inferredTtlLine(inferredTtl)] : []),
    ...(parts.length > 0 ? [`Skipped ${parts.join(' and ')}.`] : []),
  ];
}

export function otherClientsLine(clients: readonly string[], how: string): string | false {
  return clients.length > 0 && `The logs from ${clients.join(' and ')} are left out. Choose a client with ${how}.`;
}
