import { greatest, rollups, sort, sum } from 'd3-array';
import type { Audit } from '../../core/audit/audit.js';
import type { SessionCourse } from '../../core/audit/session.js';
import { OTHER } from '../../core/workload/split-by-source.js';
import { formatDay, formatPercent, formatUsd } from '../../support/format.js';
import { DAY_SECONDS } from '../../support/time.js';
import type { Block, Chart, Series } from '../model.js';
import { shortSession, sourceLabel, sourceNotes } from './breakdowns.js';

const MOST_DAYS = 366;
const MOST_BARS = 10;
const MOST_LAYERS = 8;
const REST = 'The rest';

/** A stray date would squeeze the work into a corner, and so would many years of it. */
export function dayChart({ byDay, history }: Audit): Chart[] {
  const from = Math.max(history.firstSeconds, history.lastSeconds - (MOST_DAYS - 1) * DAY_SECONDS);
  const all = byDay.map(({ day, usd }) => ({ x: Date.parse(day) / 1000, y: usd }));
  const isDrawn = ({ x }: { x: number }): boolean => x >= from && x <= history.lastSeconds;
  const points = all.filter(isDrawn);
  const restUsd = sum(all, (point) => (isDrawn(point) ? 0 : point.y));
  const dearest = greatest(points, ({ y }) => y);
  if (!dearest || points.length < 2) return [];
  const rest = restUsd > 0 ? ` Another ${formatUsd(restUsd)} falls outside these dates.` : '';
  return [
    {
      kind: 'chart',
      title: 'Spend by day',
      caption: `The dearest was ${formatDay(dearest.x)}, at ${formatUsd(dearest.y)}.${rest}`,
      type: 'days',
      x: { label: 'Day', format: 'day' },
      y: { label: 'Cost', format: 'usd' },
      series: [{ name: 'Cost', points }],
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

export function courseChart({ session, points }: SessionCourse, title: string): Chart {
  const areas = rollups(
    points.flatMap(({ sources }) => sources),
    (parts) => sum(parts, ({ tokens }) => tokens),
    ({ source }) => source,
  );
  const layers = sort(areas, ([source, area]) => (source === OTHER ? -Infinity : -area))
    .map(([source]) => source)
    .slice(0, MOST_LAYERS);
  const layer = (name: string, has: (source: string) => boolean): Series => ({
    name,
    points: points.map(({ call, sources }) => ({
      x: call,
      y: sum(sources, ({ source, tokens }) => (has(source) ? tokens : 0)),
    })),
  });
  return {
    kind: 'chart',
    title,
    caption: `The main thread of ${shortSession(session)}. Every call pays to read its whole context, so the area is most of its cost.`,
    type: 'stackedAreas',
    x: { label: 'Call', format: 'count' },
    y: { label: 'Context', format: 'tokens' },
    series: [
      ...layers.map((layerSource) => layer(sourceLabel(layerSource), (source) => source === layerSource)),
      ...(areas.length > layers.length ? [layer(REST, (source) => !layers.includes(source))] : []),
    ],
  };
}

export function spendPictures(audit: Audit): Block[] {
  if (audit.recorded.usd === 0) return [];
  return [
    ...dayChart(audit),
    sourceChart(audit),
    { kind: 'htmlOnly', blocks: sourceNotes(audit) },
    ...(audit.course ? [courseChart(audit.course, "The dearest session's context")] : []),
  ];
}
