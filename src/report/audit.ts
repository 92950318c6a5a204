import type { Audit, BeforeAndAfter } from '../core/audit/audit.js';
import type { ThreadKind } from '../core/trace/trace.js';
import { formatDay, formatPercent, formatTokens, formatUsd, formatWindow, plural } from '../support/format.js';
import { type Block, type Column, type Report, type Table, tableBlock, textBlock } from './model.js';
import type { Names } from './names.js';
import {
  CAUSE_LABELS,
  causeChart,
  causesIn,
  omissions,
  SYNTHETIC_NOTE,
  sizeOf,
  TOKEN_COLUMNS,
  timelineChart,
} from './parts.js';

const COMPACTIONS_SHOWN = { terminal: 20, html: 1000 };
const THREAD_LABELS: Record<ThreadKind, string> = {
  main: 'Main threads',
  subagent: 'Subagents',
  summary: 'Summary requests',
  side: 'Side calls',
};
const CALLS: Column = { key: 'calls', label: 'Calls', format: 'count' };
const COST: Column = { key: 'usd', label: 'Cost', format: 'usd' };

function compactionTable(rows: Audit['compactions'], title: string): Table[] {
  return tableBlock({
    title,
    columns: [
      { key: 'epochSeconds', label: 'Date', format: 'day' },
      { key: 'startedBy', label: 'Started by' },
      { key: 'beforeTokens', label: 'Before', format: 'tokens' },
      { key: 'afterTokens', label: 'After', format: 'tokens' },
      { key: 'cache', label: 'Cache' },
      COST,
      { key: 'filesReadAgain', label: 'Re-read', format: 'count' },
      { key: 'payback', label: 'Paid back after' },
    ],
    rows: rows.map((row) => ({
      ...row,
      cache: row.warm ? 'warm' : 'cold',
      payback:
        row.paybackCalls === undefined
          ? undefined
          : row.paidBack
            ? plural(row.paybackCalls, 'call')
            : `never (needed ${row.paybackCalls})`,
    })),
  });
}

function compactionBlocks({ compactions }: Audit): Block[] {
  const { terminal, html } = COMPACTIONS_SHOWN;
  const title =
    compactions.length > terminal
      ? `The latest ${terminal} of ${plural(compactions.length, 'compaction')} (JSON has all)`
      : 'Compactions';
  return [
    ...compactionTable(compactions.slice(-terminal), title),
    { kind: 'htmlOnly', blocks: compactionTable(compactions.slice(-html, -terminal), 'Earlier compactions') },
  ];
}

function changeLine({
  epochSeconds,
  model,
  oldWindow,
  newWindow,
  actualUsd,
  oldSettingUsd,
  savingPercent,
}: BeforeAndAfter): string {
  const to = newWindow === undefined ? 'something larger' : formatWindow(newWindow);
  const outcome =
    savingPercent >= 0 ? `saved ${formatPercent(savingPercent)}` : `cost ${formatPercent(-savingPercent)} more`;
  return `Around ${formatDay(epochSeconds)} the window on ${model} went from ${formatWindow(oldWindow)} to ${to}. The work since cost ${formatUsd(actualUsd)}, and would have cost ${formatUsd(oldSettingUsd)} at ${formatWindow(oldWindow)}: the change ${outcome}.`;
}

function driftBlocks({ drift, ignoredWindows, beforeAndAfter }: Audit): Block[] {
  const knowsSettings = drift.some(({ configured }) => configured !== undefined);
  return [
    ...tableBlock({
      title: 'The window that compactions point to',
      columns: [
        { key: 'version', label: 'Client' },
        { key: 'model', label: 'Model' },
        { key: 'compactions', label: 'Seen', format: 'count' },
        { key: 'trigger', label: 'Trigger', format: 'tokens' },
        { key: 'window', label: 'Window', format: 'tokens' },
        ...(knowsSettings
          ? [{ key: 'configured', label: 'Set now', format: 'tokens' } as const, { key: 'note', label: '' }]
          : []),
      ],
      rows: drift.map((row) => ({ ...row, note: row.drifted ? 'differs' : undefined })),
    }),
    ...textBlock([
      drift.at(-1)?.drifted &&
        'The latest compactions do not match the settings. Unless you changed them since, something stronger overrides them or the client ignores them.',
      ...ignoredWindows.map(
        ({ model, window }) =>
          `Recent contexts on ${model} ran past the ${formatWindow(window)} window that is set, with no compaction.`,
      ),
    ]),
    ...textBlock(beforeAndAfter.map(changeLine), { title: 'Before and after' }),
  ];
}

export function auditReport({ timelines, ...unnamed }: Audit, names: Names, repricedAs?: string): Report {
  const withName = <Row extends { session: string }>(row: Row): Row => ({
    ...row,
    session: names.of('session', row.session),
  });
  const audit = {
    ...unnamed,
    dearestSessions: unnamed.dearestSessions.map(withName),
    compactions: unnamed.compactions.map(withName),
  };
  const { recorded, estimated, history, byCause, unpriced } = audit;
  const shareOf = (usd: number): number => (100 * usd) / recorded.usd || 0;
  const share: Column = { key: 'sharePercent', label: 'Share', format: 'percent' };
  const isPriced = recorded.usd > 0 || unpriced.length === 0;
  const models = {
    title: 'By model',
    columns: [{ key: 'model', label: 'Model' }, CALLS, COST, ...TOKEN_COLUMNS],
    rows: audit.byModel.map(({ tokens, usd, ...row }) => ({
      ...row,
      ...tokens,
      usd: unpriced.includes(row.model) ? undefined : usd,
    })),
  };
  const unlogged = [
    estimated.summaryUsd > 0 && `${formatUsd(estimated.summaryUsd)} for summaries`,
    estimated.outputUsd > 0 &&
      `${formatUsd(estimated.outputUsd)} for ${formatTokens(estimated.outputTokens)} output tokens`,
  ].filter(Boolean);
  const dollarBlocks: Block[] = [
    causeChart('Spend', [{ name: 'Recorded', byCause }]),
    ...tableBlock({
      title: 'By cause',
      bar: 'usd',
      columns: [{ key: 'cause', label: 'Cause' }, COST, share],
      rows: causesIn([byCause]).map((cause) => {
        const usd = Reflect.get(byCause, cause);
        return { cause: CAUSE_LABELS[cause], usd, sharePercent: shareOf(usd) };
      }),
    }),
    ...tableBlock({
      title: 'Other misses, by the reason that the client gave',
      columns: [{ key: 'reason', label: 'Reason' }, CALLS, COST],
      rows: audit.missReasons,
    }),
    ...tableBlock({
      title: 'By thread',
      columns: [{ key: 'thread', label: 'Thread' }, CALLS, COST, share],
      rows: audit.byThread.map(({ kind, calls, usd }) => ({
        thread: THREAD_LABELS[kind],
        calls,
        usd,
        sharePercent: shareOf(usd),
      })),
    }),
    ...tableBlock({
      title: 'Dearest sessions',
      columns: [
        { key: 'session', label: 'Session' },
        { key: 'startSeconds', label: 'Began', format: 'day' },
        COST,
        CALLS,
        { key: 'peakTokens', label: 'Peak context', format: 'tokens' },
        { key: 'compactions', label: 'Compactions', format: 'count' },
      ],
      rows: audit.dearestSessions.map(({ tokens: _, ...row }) => row),
    }),
  ];
  return {
    title: 'compactsim: audit',
    data: audit,
    csv: models,
    blocks: [
      {
        kind: 'headline',
        text: isPriced ? `${formatUsd(recorded.usd)} at API prices` : 'No model here has a price',
        aside: sizeOf(history).slice(0, -1),
      },
      ...textBlock([
        history.synthetic && SYNTHETIC_NOTE,
        repricedAs && `These are the recorded tokens at the rates of ${repricedAs}.`,
        recorded.webSearchUsd > 0 && `This includes ${formatUsd(recorded.webSearchUsd)} for web searches.`,
        unlogged.length > 0 && `Not in the logs, and estimated on top: ${unlogged.join(' and ')}.`,
        ...omissions(history),
      ]),
      ...tableBlock(models),
      ...(isPriced ? dollarBlocks : []),
      timelineChart(timelines),
      ...compactionBlocks({ ...audit, timelines }),
      ...driftBlocks({ ...audit, timelines }),
    ],
  };
}
