import type { Audit, BreakdownName } from '../../core/audit/audit.js';
import type { Conclusion } from '../../core/audit/conclusions.js';
import type { ThreadKind } from '../../core/trace/trace.js';
import { MODEL_COMMAND } from '../../core/workload/miss-causes.js';
import { formatNumber, formatPercent, formatTokens, formatUsd } from '../../support/format.js';
import { commandLine } from '../commands.js';
import { type Block, type Report, type Table, tableBlock, textBlock } from '../model.js';
import { CAUSE_LABELS, causesIn, omissions, SYNTHETIC_NOTE, sizeOf } from '../parts.js';
import {
  breakdownTable,
  CALLS,
  COST,
  isPriced,
  isServer,
  modelTable,
  SHARE,
  sessionTable,
  sourceNotes,
  withLimitColumn,
  withShares,
} from './breakdowns.js';
import { compactionBlocks, driftBlocks } from './compactions.js';
import { foldSmallRows } from './fold.js';
import { type HintOptions, nextSteps } from './hints.js';
import { limitBlocks, limitNotes, limitTable } from './limits.js';
import { missNotes, missText } from './misses.js';
import { dayChart, sourceChart, spendPictures } from './pictures.js';
import { courseBlocks, courseTable } from './session.js';

interface ReportOptions extends HintOptions {
  repricedAs?: string;
  /** The other formats have room for every row. */
  foldsSmallRows: boolean;
}

const THREAD_LABELS: Record<ThreadKind, string> = {
  main: 'Main threads',
  subagent: 'Subagents',
  summary: 'Summary requests',
  side: 'Side calls',
  warming: 'Cache warming',
};
const CONCLUSION_LABELS: Record<Conclusion['what'], string> = {
  conversation: 'Reading the conversation again on every call',
  'fixed context': 'Reading the system prompt, tools and instructions',
  pauses: 'Writing the context again after the cache expired',
  misses: 'Cache misses',
  subagents: 'The work of subagents',
  compactions: 'Compacting: the summaries, and caching what is left',
};
/** CSV and JSON have every row. */
const MOST_ROWS = 100;
/** In a long history, every session can be under 1%. */
const LEAST_SESSIONS = 10;

function fitted(table: Omit<Table, 'kind'>, { foldsSmallRows, by }: ReportOptions): Omit<Table, 'kind'> {
  return foldsSmallRows ? foldSmallRows(table, by === 'session' ? LEAST_SESSIONS : 1) : table;
}

function openingBlocks(audit: Audit, { repricedAs, isOfSession }: ReportOptions): Block[] {
  const { recorded, history, dearestSessions } = audit;
  const { session, project } = dearestSessions[0] ?? {};
  return [
    {
      kind: 'headline',
      text: isPriced(audit)
        ? `${formatUsd(recorded.usd)} at API prices${audit.unpriced.length > 0 ? ', for the calls that have one' : ''}`
        : 'No model here has a price',
      aside: sizeOf(history),
    },
    ...textBlock([
      isOfSession && `${session}${project ? `, in ${project}` : ''}`,
      history.synthetic && SYNTHETIC_NOTE,
      repricedAs && `These are the recorded tokens at the rates of ${audit.byModel[0]?.model}.`,
    ]),
  ];
}

/** What the total holds, and what it leaves out. */
function totalNotes({ recorded, estimated, history }: Audit): Block[] {
  const unlogged = [
    estimated.summaryUsd > 0 && `${formatUsd(estimated.summaryUsd)} for summaries`,
    estimated.outputUsd > 0 &&
      `${formatUsd(estimated.outputUsd)} for ${formatTokens(estimated.outputTokens)} output tokens`,
  ].filter(Boolean);
  return textBlock([
    recorded.webSearchUsd > 0 && `The total includes ${formatUsd(recorded.webSearchUsd)} for web searches.`,
    unlogged.length > 0 && `Not in the logs, and estimated on top: ${unlogged.join(' and ')}.`,
    ...omissions(history),
  ]);
}

function conclusionBlocks(audit: Audit, { words }: ReportOptions): Block[] {
  // One client's limits would be no share of dollars that cover several.
  const items = withShares(audit, audit.conclusions).map(
    ({ what, levers, usd, sharePercent, limitPercent, cause, ...kind }) => ({
      figure: formatUsd(usd),
      text: `${CONCLUSION_LABELS[what]}${cause ? `: ${missText({ ...kind, cause })}` : ''} (${limitPercent === undefined || !audit.limitShares?.isOnlyClient ? formatPercent(sharePercent) : `${formatPercent(limitPercent)} of limits`})`,
      command: words ? commandLine([...words, '--levers', levers.join()]) : `--levers ${levers.join()}`,
    }),
  );
  if (items.length === 0) return [];
  return [
    { kind: 'findings', title: 'What costs most and could be changed', items },
    ...textBlock(
      [
        audit.byThread.some(({ kind, usd }) => kind === 'subagent' && usd > 0) &&
          'Subagents are counted apart here, and are part of every cause below.',
        words
          ? 'Each command prices a change.'
          : 'To price a change, put its --levers in the place of "audit" in this command.',
      ],
      {
        quiet: true,
      },
    ),
  ];
}

function threadTable(audit: Audit, options: ReportOptions): Block[] {
  const rows = audit.byThread.map(({ kind, tokens: _, ...row }) => ({ thread: THREAD_LABELS[kind], ...row }));
  const table: Omit<Table, 'kind'> = {
    title: 'By thread',
    bar: 'usd',
    columns: [{ key: 'thread', label: 'Thread' }, CALLS, COST, SHARE],
    rows: rows.length > 1 && isPriced(audit) ? withShares(audit, rows) : [],
  };
  return tableBlock(fitted(withLimitColumn(audit, table), options));
}

function wholeBlocks(audit: Audit, options: ReportOptions): Block[] {
  const { byCause, byProject, recorded } = audit;
  const causes = causesIn([byCause]).map((cause) => ({
    cause: CAUSE_LABELS[cause],
    usd: Number(Reflect.get(byCause, cause)),
    limitPercent: audit.limitShares && Number(Reflect.get(audit.limitShares.byCause, cause)),
  }));
  const projects = breakdownTable(audit, 'project');
  const dollarBlocks = [
    ...tableBlock(
      fitted(
        withLimitColumn(audit, {
          title: 'By cause',
          bar: 'usd',
          columns: [{ key: 'cause', label: 'Cause' }, COST, SHARE],
          rows: withShares(audit, causes),
        }),
        options,
      ),
    ),
    ...tableBlock({ ...fitted(breakdownTable(audit, 'miss'), options), isDetail: true }),
    ...threadTable(audit, options),
    ...tableBlock({
      ...projects,
      title: 'Dearest projects',
      rows: byProject.length > 1 ? projects.rows.slice(0, 5) : [],
    }),
    ...tableBlock(withLimitColumn(audit, sessionTable(audit, audit.dearestSessions, 'Dearest sessions'))),
  ];
  return [
    ...(audit.bySource ? spendPictures(audit) : []),
    ...tableBlock(fitted(modelTable(audit), options)),
    ...(recorded.usd > 0 ? dollarBlocks : []),
    ...limitNotes(audit),
    ...compactionBlocks(audit),
    ...driftBlocks(audit),
  ];
}

/** Whether a breakdown has any name to show. */
const HAS_NAMES: Record<Exclude<BreakdownName, 'limit'>, (audit: Audit) => boolean> = {
  source: ({ bySource = [], dearestResults = [] }) =>
    dearestResults.length > 0 || bySource.some(({ source }) => isServer(source) || source.startsWith('extension:')),
  miss: ({ byMiss }) => byMiss.some(({ name }) => name !== undefined && name !== MODEL_COMMAND),
  model: () => false,
  day: () => true,
  month: () => false,
  session: () => true,
  project: ({ byProject }) => byProject.some(({ project }) => project),
  person: ({ byPerson }) => byPerson.some(({ person }) => person),
  group: () => true,
};

function breakdownBlocks(audit: Audit, by: BreakdownName, options: ReportOptions): Block[] {
  if (by === 'limit') return limitBlocks(audit);
  const isByDate = by === 'day' || by === 'month';
  const whole = breakdownTable(audit, by);
  const table = isByDate ? whole : fitted(whole, options);
  const { rows } = table;
  const charts = by === 'day' ? dayChart(audit) : by === 'source' ? [sourceChart(audit)] : [];
  const hasNames = HAS_NAMES[by](audit);
  return [
    ...(audit.recorded.usd > 0 ? charts.map((chart) => ({ ...chart, isTabled: true })) : []),
    ...tableBlock({ ...table, rows: isByDate ? rows.slice(-MOST_ROWS) : rows.slice(0, MOST_ROWS) }),
    ...(by === 'source' ? sourceNotes(audit) : []),
    ...(by === 'miss' ? missNotes(audit) : []),
    ...limitNotes(audit),
    ...textBlock(
      [
        rows.length > MOST_ROWS &&
          `These are the ${isByDate ? 'latest' : 'dearest'} ${MOST_ROWS} of ${formatNumber(rows.length)}. CSV and JSON have all.`,
        isByDate && audit.hasExports && "In an export, a session's first 24 hours count on the day that it began.",
        by === 'person' && !hasNames && 'These logs name nobody. An export takes a name from its --person.',
        !options.showsNames && hasNames && 'Add --names to see names in place of numbers.',
      ],
      { quiet: true },
    ),
  ];
}

function csvTable(audit: Audit, { by, isOfSession }: ReportOptions): Report['csv'] {
  if (by) return by === 'limit' ? limitTable(audit) : breakdownTable(audit, by);
  return isOfSession && audit.course ? courseTable(audit.course, Infinity) : modelTable(audit);
}

export function auditReport(audit: Audit, options: ReportOptions): Report {
  const { isOfSession } = options;
  const course = isOfSession ? audit.course : undefined;
  const by = options.by ?? (isOfSession ? 'source' : undefined);
  return {
    title: 'compactsim: audit',
    data: { ...audit, course, bySession: by === 'session' ? audit.bySession : undefined },
    csv: csvTable(audit, options),
    blocks: [
      ...openingBlocks(audit, options),
      ...(by ? [] : conclusionBlocks(audit, options)),
      ...totalNotes(audit),
      ...(course ? [...courseBlocks(course), ...threadTable(audit, options)] : []),
      ...(by ? breakdownBlocks(audit, by, options) : wholeBlocks(audit, options)),
      ...nextSteps(audit, options),
    ],
  };
}
