import { rollups, sort, sum } from 'd3-array';
import type { Audit } from '../../core/audit/audit.js';
import type { SessionCourse, SessionEvent } from '../../core/audit/session.js';
import { OTHER } from '../../core/workload/split-by-source.js';
import { formatDate, formatMinute, formatSeconds, formatTokens, formatUsd, plural } from '../../support/format.js';
import { type Block, type Chart, type Line, type Series, type Table, tableBlock, textBlock } from '../model.js';
import { csvOnly } from '../parts.js';
import { COST, shortSession, sourceLabel, wording } from './breakdowns.js';
import { missText } from './misses.js';

const MOST_EVENTS = 50;
const MOST_PINS = 40;
const MOST_LAYERS = 8;
export const REST = 'The rest';
const QUIET_ROWS = 8;
const EVENT_PINS: Record<SessionEvent['kind'], { symbol: string; name: string }> = {
  expiry: { symbol: '○', name: 'Cache expired' },
  miss: { symbol: '×', name: 'Cache miss' },
  jump: { symbol: '▲', name: 'Jump in context' },
  compaction: { symbol: '▼', name: 'Compaction' },
};
const EVENT_NOUNS: Record<SessionEvent['kind'], [one: string, many: string]> = {
  expiry: ['expiry', 'expiries'],
  miss: ['miss', 'misses'],
  jump: ['jump', 'jumps'],
  compaction: ['compaction', 'compactions'],
};

function eventText(event: SessionEvent): string {
  const { kind, tokens, source = OTHER, reason, gapSeconds = 0, cause = 'unknown' } = event;
  const size = formatTokens(Math.max(0, tokens));
  if (kind === 'jump') return `Jump of ${size}${source === OTHER ? '' : `: ${sourceLabel(source, '')}`}`;
  if (kind === 'compaction') return `Compaction (${reason}): ${size} dropped`;
  return kind === 'expiry'
    ? `Cache expired: ${formatSeconds(gapSeconds)} pause`
    : `Cache miss: ${missText({ ...event, cause })}`;
}

const dearest = (events: readonly SessionEvent[], most: number): SessionEvent[] =>
  sort(events, ({ usd = 0 }) => -usd).slice(0, most);

/** The dearest events, among enough quiet calls to show the context's shape. */
export function courseTable({ points, events, isUtc }: SessionCourse, most = MOST_EVENTS): Omit<Table, 'kind'> {
  const shown = dearest(events, most);
  const calls = new Set(shown.map(({ call }) => call));
  const quiet = points.filter(
    ({ call }, i) => !calls.has(call) && (i % Math.ceil(points.length / QUIET_ROWS) === 0 || i === points.length - 1),
  );
  return {
    title: `The main thread, in ${isUtc ? 'UTC' : 'local time'}${shown.length < events.length ? `, with the dearest ${most} of ${events.length} events` : ''}`,
    columns: [
      { key: 'epochSeconds' },
      { ...wording('time', 'Time'), format: 'time' },
      { key: 'call', label: 'Call', format: 'count' },
      { key: 'contextTokens', label: 'Context', format: 'tokens' },
      COST,
      wording('text', 'What happened'),
      ...csvOnly('kind', 'tokens', 'source', 'reason', 'gapSeconds', 'cause', 'name'),
    ],
    rows: sort(
      [
        ...shown.map((event) => ({ ...event, text: eventText(event) })),
        ...quiet.map(({ sources: _, ...point }) => point),
      ],
      ({ call }) => call,
    ).map((row) => ({ ...row, time: row.epochSeconds > 0 ? formatMinute(row.epochSeconds, isUtc) : '' })),
  };
}

const costText = (usd: number): string => (usd > 0 ? ` for ${formatUsd(usd)}` : '');

function pinOf(event: SessionEvent): NonNullable<Chart['pins']>[number] {
  const { kind, call, contextTokens, tokens, usd = 0 } = event;
  const y = contextTokens + (kind === 'compaction' ? tokens : 0);
  return { x: call, y, ...EVENT_PINS[kind], text: `${eventText(event)}${usd > 0 ? `, ${formatUsd(usd)}` : ''}` };
}

function courseChart({ session, points, events }: SessionCourse, title: string): Chart {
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
  // Every compaction is marked, since each leaves a cliff.
  const others = events.filter(({ kind }) => kind !== 'compaction');
  const marked = [...dearest(others, MOST_PINS), ...events.filter(({ kind }) => kind === 'compaction')];
  return {
    kind: 'chart',
    title,
    caption: `This is the main thread of ${shortSession(session)}.${others.length > MOST_PINS ? ` Its compactions are marked, with the dearest ${MOST_PINS} of ${others.length} other events.` : ''}`,
    pins: marked.map(pinOf),
    type: 'stackedAreas',
    x: { label: 'Call', format: 'count' },
    y: { label: 'Context', format: 'tokens' },
    series: [
      ...layers.map((layerSource) => layer(sourceLabel(layerSource), (source) => source === layerSource)),
      ...(areas.length > layers.length ? [layer(REST, (source) => !layers.includes(source))] : []),
    ],
  };
}

function totalLines({ events }: SessionCourse): Line[] {
  const totals = rollups(
    events,
    (same) =>
      `${same.length} ${EVENT_NOUNS[same[0].kind][same.length === 1 ? 0 : 1]}${costText(sum(same, ({ usd }) => usd))}`,
    ({ kind }) => kind,
  );
  return [
    totals.length > 0 && `In all: ${totals.map(([, text]) => text).join(', ')}.`,
    totals.some(([kind]) => kind === 'jump') && "A jump's cost includes carrying it.",
  ];
}

export function courseBlocks(course: SessionCourse): Block[] {
  return [
    courseChart(course, 'Its context, by source'),
    ...tableBlock(courseTable(course)),
    ...textBlock([...totalLines(course), course.events.length > MOST_EVENTS && 'CSV and JSON have every event.']),
  ];
}

/** For a page about a whole history. */
export function dearestSessionBlocks({ course, dearestSessions: [session] }: Audit): Block[] {
  if (!course) return [];
  const { usd, calls, day } = session;
  const chart = courseChart(course, 'The dearest session');
  const cost = `It ${day ? `began on ${formatDate(day)}, and ` : ''}cost ${formatUsd(usd)} in ${plural(calls, 'call')}, subagents included.`;
  const blocks = [
    { ...chart, caption: [cost, chart.caption, ...totalLines(course)].filter(Boolean).join(' '), isTabled: true },
    ...tableBlock({ ...courseTable(course), isDetail: true }),
  ];
  return [{ kind: 'htmlOnly', blocks }];
}
