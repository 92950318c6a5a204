import { greatest, sum } from 'd3-array';
import { withoutStrays } from '../../core/audit/activity.js';
import type { Audit } from '../../core/audit/audit.js';
import { dayNumberOf } from '../../core/audit/period.js';
import { formatDay, formatPercent, formatUsd } from '../../support/format.js';
import { DAY_SECONDS } from '../../support/time.js';
import type { Block, Chart } from '../model.js';
import { sourceLabel, sourceNotes } from './breakdowns.js';
import { dearestSessionBlocks, REST } from './session.js';

const MOST_DAYS = 3 * 366;
const MOST_BARS = 10;

/** A stray date would squeeze the work into a corner, and so would many years of it. The dearest day is of all days. */
export function dayChart({ byDay }: Audit): Chart[] {
  const dated = byDay.filter(({ day }) => day !== 'undated');
  const days = withoutStrays(new Map(dated.map(({ day, calls }) => [dayNumberOf(day), calls])));
  const last = days[days.length - 1] * DAY_SECONDS;
  const from = Math.max(days[0] * DAY_SECONDS, last - (MOST_DAYS - 1) * DAY_SECONDS);
  const all = byDay.map(({ day, usd }) => ({ x: Date.parse(day) / 1000, y: usd }));
  const isDrawn = ({ x }: { x: number }): boolean => x >= from && x <= last;
  const points = all.filter(isDrawn);
  const restUsd = sum(all, (point) => (isDrawn(point) ? 0 : point.y));
  const dearest = greatest(
    all.filter(({ x }) => x > 0),
    ({ y }) => y,
  );
  if (!dearest || points.length < 2) return [];
  const text = `The dearest was ${formatDay(dearest.x)}, at ${formatUsd(dearest.y)}.`;
  const rest = restUsd > 0 ? ` Another ${formatUsd(restUsd)} falls outside these dates.` : '';
  return [
    {
      kind: 'chart',
      title: 'Spend by day',
      caption: text + rest,
      type: 'days',
      x: { label: 'Day', format: 'day' },
      y: { label: 'Cost', format: 'usd' },
      series: [{ name: 'Cost', points }],
      pins: isDrawn(dearest) ? [{ ...dearest, symbol: '▼', name: 'The dearest day', text }] : [],
    },
  ];
}

export function sourceChart({ bySource = [], recorded }: Audit): Chart {
  const rest = bySource.slice(MOST_BARS);
  const bars = [
    ...bySource.slice(0, MOST_BARS).map(({ source, usd }) => ({ name: sourceLabel(source), usd })),
    ...(rest.length > 0 ? [{ name: REST, usd: sum(rest, ({ usd }) => usd) }] : []),
  ];
  return {
    kind: 'chart',
    title: 'Cost by source',
    caption:
      bars[0] &&
      `${bars[0].name}: ${formatPercent((100 * bars[0].usd) / recorded.usd || 0)} of the bill. A token is paid for when it is written, and again on every call until a compaction drops it.`,
    type: 'stackedBars',
    x: { label: 'Source', format: 'count' },
    y: { label: 'Cost', format: 'usd' },
    categories: bars.map(({ name }) => name),
    series: [{ name: 'Cost', points: bars.map(({ usd }, x) => ({ x, y: usd })) }],
  };
}

export function spendPictures(audit: Audit): Block[] {
  if (audit.recorded.usd === 0) return [];
  return [
    ...dayChart(audit),
    sourceChart(audit),
    { kind: 'htmlOnly', blocks: sourceNotes(audit) },
    ...dearestSessionBlocks(audit),
  ];
}
