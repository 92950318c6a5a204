import { type Audit, BREAKDOWNS, type BreakdownName } from '../../core/audit/audit.js';
import type { Conclusion } from '../../core/audit/conclusions.js';
import type { ThreadKind } from '../../core/trace/trace.js';
import { formatTokens, formatUsd } from '../../support/format.js';
import { type Block, type Report, type Table, tableBlock, textBlock } from '../model.js';
import { CAUSE_LABELS, causesIn, omissions, SYNTHETIC_NOTE, sizeOf, TOKEN_COLUMNS } from '../parts.js';
import { BREAKDOWN_TABLES, CALLS, COST, SHARE, sessionTable, sourceNotes, withShares } from './breakdowns.js';
import { compactionBlocks, driftBlocks } from './compactions.js';
import { dayChart, sourceChart, spendPictures } from './pictures.js';
import { courseBlocks, courseTable } from './session.js';

interface ReportOptions {
  by?: BreakdownName;
  isOfSession: boolean;
  repricedAs?: string;
  showsNames: boolean;
}

const THREAD_LABELS: Record<ThreadKind, string> = {
  main: 'Main threads',
  subagent: 'Subagents',
  summary: 'Summary requests',
  side: 'Side calls',
  warming: 'Cache warming',
};
const CONCLUSION_LABELS: Record<Conclusion['what'], string> = {
  conversation: 'Re-read conversation',
  'fixed context': 'Re-read fixed context',
  pauses: 'Cache lost in pauses',
  subagents: 'Subagents',
  compactions: 'Compactions',
};
/** CSV and JSON have every row. */
const MOST_ROWS = 100;

function modelTable({ byModel, unpriced }: Audit): Omit<Table, 'kind'> {
  return {
    title: 'By model',
    columns: [{ key: 'model', label: 'Model' }, CALLS, COST, ...TOKEN_COLUMNS],
    rows: byModel.map(({ tokens, usd, ...row }) => ({
      ...row,
      ...tokens,
      usd: unpriced.includes(row.model) ? undefined : usd,
    })),
  };
}

function openingBlocks(audit: Audit, { repricedAs, isOfSession }: ReportOptions): Block[] {
  const { recorded, estimated, history, unpriced, dearestSessions } = audit;
  const unlogged = [
    estimated.summaryUsd > 0 && `${formatUsd(estimated.summaryUsd)} for summaries`,
    estimated.outputUsd > 0 &&
      `${formatUsd(estimated.outputUsd)} for ${formatTokens(estimated.outputTokens)} output tokens`,
  ].filter(Boolean);
  const { session, project } = dearestSessions[0] ?? {};
  return [
    {
      kind: 'headline',
      text:
        recorded.usd > 0 || unpriced.length === 0
          ? `${formatUsd(recorded.usd)} at API prices`
          : 'No model here has a price',
      aside: sizeOf(history),
    },
    ...textBlock([
      isOfSession && `${session}${project ? `, in ${project}` : ''}`,
      history.synthetic && SYNTHETIC_NOTE,
      repricedAs && `These are the recorded tokens at the rates of ${audit.byModel[0]?.model}.`,
      recorded.webSearchUsd > 0 && `This includes ${formatUsd(recorded.webSearchUsd)} for web searches.`,
      unlogged.length > 0 && `Not in the logs, and estimated on top: ${unlogged.join(' and ')}.`,
      ...omissions(history),
    ]),
  ];
}

function conclusionBlocks(audit: Audit): Block[] {
  const rows = withShares(audit, audit.conclusions).map(({ what, levers, ...row }) => ({
    ...row,
    what: CONCLUSION_LABELS[what],
    command: `compactsim --levers ${levers.join()}`,
  }));
  return tableBlock({
    title: 'What costs most and could be changed',
    columns: [{ key: 'what', label: 'What' }, COST, { key: 'command', label: 'To price a change' }],
    rows,
  });
}

function wholeBlocks(audit: Audit): Block[] {
  const { byCause, byThread, byProject, recorded } = audit;
  const causes = causesIn([byCause]).map((cause) => ({
    cause: CAUSE_LABELS[cause],
    usd: Number(Reflect.get(byCause, cause)),
  }));
  const projects = BREAKDOWN_TABLES.project(audit);
  const dollarBlocks = [
    ...tableBlock({
      title: 'By cause',
      bar: 'usd',
      columns: [{ key: 'cause', label: 'Cause' }, COST, SHARE],
      rows: withShares(audit, causes),
    }),
    ...tableBlock({
      title: 'Other misses, by the reason that the client gave',
      columns: [{ key: 'reason', label: 'Reason' }, CALLS, COST],
      rows: audit.missReasons,
    }),
    ...tableBlock({
      title: 'By thread',
      columns: [{ key: 'thread', label: 'Thread' }, CALLS, COST, SHARE],
      rows: withShares(
        audit,
        byThread.map(({ kind, calls, usd }) => ({ thread: THREAD_LABELS[kind], calls, usd })),
      ),
    }),
    ...tableBlock({
      ...projects,
      title: 'Dearest projects',
      rows: byProject.length > 1 ? projects.rows.slice(0, 5) : [],
    }),
    ...tableBlock(sessionTable(audit, audit.dearestSessions, 'Dearest sessions')),
  ];
  return [
    ...conclusionBlocks(audit),
    ...(audit.bySource ? spendPictures(audit) : []),
    ...tableBlock(modelTable(audit)),
    ...(recorded.usd > 0 ? dollarBlocks : []),
    ...compactionBlocks(audit),
    ...driftBlocks(audit),
    ...textBlock([`For more, add --by ${BREAKDOWNS.join('|')}, or --session ID.`], { quiet: true }),
  ];
}

function breakdownBlocks(audit: Audit, by: BreakdownName, showsNames: boolean): Block[] {
  const table = BREAKDOWN_TABLES[by](audit);
  const { rows } = table;
  return [
    ...(by === 'day' ? [dayChart(audit)] : by === 'source' ? [sourceChart(audit)] : []),
    ...tableBlock({ ...table, rows: by === 'day' ? rows.slice(-MOST_ROWS) : rows.slice(0, MOST_ROWS) }),
    ...(by === 'source' ? sourceNotes(audit) : []),
    ...textBlock(
      [
        rows.length > MOST_ROWS && `These are ${MOST_ROWS} of ${rows.length}. CSV and JSON have all.`,
        by === 'day' && 'For one day, add --since DAY --until DAY. For one session, add --session ID.',
        !showsNames && by !== 'source' && 'Add --names to see names in place of numbers.',
      ],
      { quiet: true },
    ),
  ];
}

export function auditReport(audit: Audit, options: ReportOptions): Report {
  const { isOfSession, showsNames } = options;
  const course = isOfSession ? audit.course : undefined;
  const by = options.by ?? (isOfSession ? 'source' : undefined);
  return {
    title: 'compactsim: audit',
    data: { ...audit, course },
    csv: options.by ? BREAKDOWN_TABLES[options.by](audit) : course ? courseTable(course, Infinity) : modelTable(audit),
    blocks: [
      ...openingBlocks(audit, options),
      ...(course ? courseBlocks(course) : []),
      ...(by ? breakdownBlocks(audit, by, showsNames) : wholeBlocks(audit)),
    ],
  };
}
