import { rollups, sort, sum } from 'd3-array';
import type { SessionCourse, SessionEvent } from '../../core/audit/session.js';
import { OTHER } from '../../core/workload/split-by-source.js';
import { formatMinute, formatSeconds, formatTokens, formatUsd } from '../../support/format.js';
import { type Block, type Table, tableBlock, textBlock } from '../model.js';
import { csvOnly } from '../parts.js';
import { COST, sourceLabel, wording } from './breakdowns.js';
import { missText } from './misses.js';
import { courseChart } from './pictures.js';

const MOST_EVENTS = 50;
const QUIET_ROWS = 8;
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

/** The dearest events, among enough quiet calls to show the context's shape. */
export function courseTable({ points, events, isUtc }: SessionCourse, most = MOST_EVENTS): Omit<Table, 'kind'> {
  const shown = sort(events, ({ usd = 0 }) => -usd).slice(0, most);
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

export function courseBlocks(course: SessionCourse): Block[] {
  const totals = rollups(
    course.events,
    (events) =>
      `${events.length} ${EVENT_NOUNS[events[0].kind][events.length === 1 ? 0 : 1]}${costText(sum(events, ({ usd }) => usd))}`,
    ({ kind }) => kind,
  );
  return [
    courseChart(course, 'Its context, by source'),
    ...tableBlock(courseTable(course)),
    ...textBlock([
      totals.length > 0 && `In all: ${totals.map(([, text]) => text).join(', ')}.`,
      totals.some(([kind]) => kind === 'jump') && "A jump's cost includes carrying it.",
      course.events.length > MOST_EVENTS && 'CSV and JSON have every event.',
    ]),
  ];
}
