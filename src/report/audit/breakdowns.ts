import { rollup, sum } from 'd3-array';
import type { Audit, BreakdownName } from '../../core/audit/audit.js';
import type { SessionSpend } from '../../core/audit/breakdown.js';
import { splitPart } from '../../core/trace/trace.js';
import { OTHER } from '../../core/workload/split-by-source.js';
import { recordOf } from '../../support/collections.js';
import { formatPercent, formatUsd } from '../../support/format.js';
import { type Block, type Column, type Table, tableBlock, textBlock } from '../model.js';
import { csvOnly, TOKEN_COLUMNS } from '../parts.js';
import { missAdvice, missLabel } from './misses.js';

export const CALLS: Column = { key: 'calls', label: 'Calls', format: 'count' };
export const COST: Column = { key: 'usd', label: 'Cost', format: 'usd' };
export const SHARE: Column = { key: 'sharePercent', label: 'Share', format: 'percent' };
export const wording = (key: string, label: string): Column => ({ key, label, isWording: true });
const SESSIONS: Column = { key: 'sessions', label: 'Sessions', format: 'count' };
const WEEKDAYS = ['Sun', 'Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat'];
const UNNAMED = '(not logged)';
const ROUNDING_USD = 1e-9;

const SOURCE_LABELS = new Map([
  ['output', "The model's output"],
  ['prompts', 'Your prompts'],
  ['hooks', 'Hooks'],
  ['instructions', 'Instructions'],
  ['skills', 'Skills'],
  ['summaries', 'Summaries'],
  [OTHER, 'System prompt and other'],
]);

export const isServer = (source: string): boolean => splitPart(source)[0] === 'mcp';

/** `ofTool` follows a tool's name. */
export function sourceLabel(source: string, ofTool = ' results'): string {
  const [, name = source] = splitPart(source);
  return SOURCE_LABELS.get(source) ?? (isServer(source) ? `MCP: ${name}` : name + ofTool);
}

/** Enough of an id to give to `--session`. */
export function shortSession(session: string): string {
  // A version 7 UUID starts with its time, so it takes more of it to tell sessions apart.
  if (/^[\da-f]{8}-[\da-f]{4}-7/i.test(session)) return session.slice(0, 13);
  return /^[\da-f]{8}-/i.test(session) ? session.slice(0, 8) : session;
}

/** Gives a project the end of its path that tells it from the others. */
function projectLabeller({ byProject }: Audit): (project: string | null | undefined) => string {
  const endOf = (path: string, parts: number): string =>
    path
      .split(/[\\/]+/)
      .filter(Boolean)
      .slice(-parts)
      .join('/');
  const counts = [1, 2].map((parts) =>
    rollup(
      byProject,
      (same) => same.length,
      ({ project }) => endOf(project ?? '', parts),
    ),
  );
  return (project) =>
    project
      ? endOf(project, [1, 2].find((parts, i) => counts[i].get(endOf(project, parts)) === 1) ?? 0) || project
      : UNNAMED;
}

export function withShares<Row extends { usd: number }>(
  { recorded }: Audit,
  rows: readonly Row[],
): (Row & { sharePercent: number })[] {
  return rows.map((row) => ({ ...row, sharePercent: (100 * row.usd) / recorded.usd || 0 }));
}

/** For a subscriber, each row's share of their limits goes beside its cost. In CSV it comes last. */
export function withLimitColumn({ limitShares }: Audit, table: Omit<Table, 'kind'>): Omit<Table, 'kind'> {
  if (!limitShares) return table;
  const after = table.columns.findLastIndex(({ key }) => key === COST.key || key === SHARE.key);
  const shown: Column = { ...wording('limitPercent', 'Limits'), format: 'percent' };
  return { ...table, columns: [...table.columns.toSpliced(after + 1, 0, shown), ...csvOnly(shown.key)] };
}

export function sessionTable(audit: Audit, sessions: readonly SessionSpend[], title: string): Omit<Table, 'kind'> {
  const labelOf = projectLabeller(audit);
  return {
    title,
    bar: 'usd',
    columns: [
      { key: 'session' },
      { key: 'project' },
      wording('id', 'Session'),
      ...(audit.byProject.some(({ project }) => project) ? [wording('where', 'Project')] : []),
      ...(audit.byPerson.length > 1 ? [{ key: 'person', label: 'Person' }] : []),
      { key: 'startSeconds' },
      { ...wording('day', 'Began'), format: 'day' },
      COST,
      CALLS,
      { key: 'peakTokens', label: 'Peak', format: 'tokens' },
      { key: 'compactions' },
    ],
    rows: sessions.map(({ tokens: _, ...row }) => ({
      ...row,
      id: shortSession(row.session),
      where: labelOf(row.project),
    })),
  };
}

/** One table for each value of `--by`. */
const BREAKDOWN_TABLES: Record<Exclude<BreakdownName, 'limit'>, (audit: Audit) => Omit<Table, 'kind'>> = {
  source: (audit) => ({
    title: 'By what brought the tokens in, with the cost of carrying them',
    bar: 'usd',
    columns: [
      { key: 'source' },
      wording('label', 'Source'),
      COST,
      SHARE,
      { key: 'tokens', label: 'Tokens', format: 'tokens' },
    ],
    rows: withShares(audit, audit.bySource ?? []).map((row) => ({ ...row, label: sourceLabel(row.source) })),
  }),
  miss: (audit) => ({
    title: 'By what lost the cache',
    bar: 'usd',
    columns: [
      ...csvOnly('cause', 'name', 'client'),
      wording('label', 'Cause'),
      { key: 'count', label: 'Misses', format: 'count' },
      { key: 'tokens', label: 'Tokens', format: 'tokens' },
      COST,
      SHARE,
      ...csvOnly('advice'),
    ],
    rows: withShares(audit, audit.byMiss).map((row) => ({
      ...row,
      label: missLabel(row, audit),
      advice: missAdvice(row),
    })),
  }),
  model: (audit) => ({
    title: 'By model',
    bar: 'usd',
    columns: [{ key: 'model', label: 'Model' }, COST, SHARE, CALLS, ...csvOnly(...TOKEN_COLUMNS.map(({ key }) => key))],
    rows: withShares(audit, audit.byModel).map(({ tokens, ...row }) => ({
      ...row,
      ...tokens,
      ...(audit.unpriced.includes(row.model) && { usd: undefined, sharePercent: undefined }),
    })),
  }),
  month: (audit) => ({
    title: 'By month',
    bar: 'usd',
    columns: [{ key: 'month', label: 'Month' }, COST, SHARE, SESSIONS, CALLS],
    rows: withShares(audit, audit.byMonth).map((row) => ({ ...row })),
  }),
  day(audit) {
    const labelOf = projectLabeller(audit);
    return {
      title: 'By day',
      bar: 'usd',
      columns: [
        { key: 'day' },
        wording('label', 'Day'),
        COST,
        CALLS,
        ...csvOnly('sessions', 'dearestSession', 'dearestUsd'),
        wording('dearest', 'Dearest session'),
      ],
      rows: audit.byDay.map(({ dearest: { session, project, usd }, ...row }) => ({
        ...row,
        dearestSession: session,
        dearestUsd: usd,
        label: `${row.day} ${WEEKDAYS[new Date(row.day).getUTCDay()] ?? ''}`,
        dearest: `${shortSession(session)}${project && audit.byProject.length > 1 ? ` in ${labelOf(project)}` : ''}${usd > 0 ? `, ${formatPercent((100 * usd) / row.usd)}` : ''}`,
      })),
    };
  },
  project(audit) {
    const labelOf = projectLabeller(audit);
    return {
      title: 'By project',
      bar: 'usd',
      columns: [{ key: 'project' }, wording('label', 'Project'), COST, SHARE, SESSIONS, CALLS],
      rows: withShares(audit, audit.byProject).map((row) => ({ ...row, label: labelOf(row.project) })),
    };
  },
  session: (audit) => sessionTable(audit, audit.bySession, 'By session'),
  person: (audit) => ({
    title: 'By person',
    bar: 'usd',
    columns: [{ key: 'person', label: 'Person' }, COST, SHARE, SESSIONS, CALLS],
    rows: withShares(audit, audit.byPerson).map((row) => ({ ...row, person: row.person ?? UNNAMED })),
  }),
  group: (audit) => ({
    title: 'By group',
    bar: 'usd',
    columns: [
      { key: 'group', label: 'Group' },
      COST,
      SHARE,
      { key: 'people', label: 'People', format: 'count' },
      SESSIONS,
      CALLS,
    ],
    rows: withShares(audit, audit.byGroup ?? []).map((row) => ({ ...row, group: row.group ?? UNNAMED })),
  }),
};

export const isPriced = ({ recorded, unpriced }: Audit): boolean =>
  recorded.usd > recorded.webSearchUsd + ROUNDING_USD || unpriced.length === 0;

/** For calls with no price, $0 would be a wrong number. */
export function breakdownTable(audit: Audit, by: Exclude<BreakdownName, 'limit'>): Omit<Table, 'kind'> {
  const table = withLimitColumn(audit, BREAKDOWN_TABLES[by](audit));
  const dollarKeys = [COST.key, SHARE.key, 'dearestUsd'];
  if (!isPriced(audit))
    return { ...table, columns: table.columns.filter(({ key }) => !dollarKeys.includes(key)), bar: undefined };
  const blanks = recordOf(dollarKeys, () => undefined);
  const rows = table.rows.map((row) => (row.usd === 0 && audit.unpriced.length > 0 ? { ...row, ...blanks } : row));
  return { ...table, rows };
}

/** The models with their tokens, as a whole audit shows them. */
export function modelTable(audit: Audit): Omit<Table, 'kind'> {
  const { title, rows } = BREAKDOWN_TABLES.model(audit);
  return { title, columns: [{ key: 'model', label: 'Model' }, CALLS, COST, ...TOKEN_COLUMNS], rows };
}

export function sourceNotes({ bySource = [], dearestResults = [], unsourcedUsd = 0, recorded }: Audit): Block[] {
  const servers = bySource.filter(({ source }) => isServer(source));
  const other = `"${sourceLabel(OTHER)}"`;
  const hasSources = bySource.some(({ source }) => source !== OTHER);
  const lacksInstructions = hasSources && bySource.every(({ source }) => source !== 'instructions');
  return [
    ...textBlock([
      servers.length > 1 &&
        recorded.usd > 0 &&
        `The ${servers.length} MCP servers cost ${formatUsd(sum(servers, ({ usd }) => usd))} together.`,
      lacksInstructions && `These logs show no instruction files. Any that were sent are under ${other}.`,
      !hasSources && `These logs record no sources, so everything is under ${other}.`,
      hasSources &&
        unsourcedUsd > 0 &&
        `${formatUsd(unsourcedUsd)} is from logs that record no sources, and is all under ${other}.`,
    ]),
    ...tableBlock({
      title: 'The dearest single results, and the calls that carried them',
      columns: [
        { key: 'label', label: 'From' },
        { key: 'tokens', label: 'Tokens', format: 'tokens' },
        { ...CALLS, label: 'Calls' },
        COST,
        { key: 'id', label: 'Session' },
        { key: 'day', label: 'Day', format: 'day' },
      ],
      rows: dearestResults.map((row) => ({
        ...row,
        label: sourceLabel(row.source, ''),
        id: shortSession(row.session),
      })),
    }),
  ];
}
