import type { Audit } from '../../core/audit/audit.js';
import { formatWindow, plural } from '../../support/format.js';
import { type Block, type Table, tableBlock, textBlock } from '../model.js';
import { changedLine, verdictLines } from '../verdict.js';
import { COST } from './breakdowns.js';

const MOST_ROWS = 50;
const COMPACTIONS_SHOWN = { terminal: 10, html: 500 };

function compactionTable(rows: Audit['compactions'], title?: string): Table[] {
  return tableBlock({
    title,
    isDetail: title !== undefined,
    columns: [
      { key: 'day', label: 'Date', format: 'day' },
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

export function compactionBlocks({ compactions }: Audit): Block[] {
  const { terminal, html } = COMPACTIONS_SHOWN;
  const title =
    compactions.length > terminal
      ? `The latest ${terminal} of ${plural(compactions.length, 'compaction')} (JSON has all)`
      : 'Compactions';
  return [
    ...compactionTable(compactions.slice(-terminal), title),
    { kind: 'htmlOnly', summary: 'Earlier compactions', blocks: compactionTable(compactions.slice(-html, -terminal)) },
  ];
}

export function driftBlocks({ drift, ignoredWindows, beforeAndAfter }: Audit): Block[] {
  const knowsSettings = drift.some(({ configured }) => configured !== undefined);
  return [
    ...tableBlock({
      title: 'The window that compactions point to',
      columns: [
        ...(drift.some(({ person }) => person) ? [{ key: 'person', label: 'Person' }] : []),
        { key: 'version', label: 'Client' },
        { key: 'model', label: 'Model' },
        { key: 'compactions', label: 'Seen', format: 'count' },
        { key: 'trigger', label: 'Trigger', format: 'tokens' },
        { key: 'window', label: 'Window', format: 'tokens' },
        ...(knowsSettings
          ? [{ key: 'configured', label: 'Set now', format: 'tokens' } as const, { key: 'note', label: '' }]
          : []),
      ],
      rows: drift.slice(-MOST_ROWS).map((row) => ({ ...row, note: row.drifted ? 'differs' : undefined })),
    }),
    ...textBlock([
      drift.at(-1)?.drifted &&
        'The latest compactions do not match the settings. Unless you changed them since, something stronger overrides them or the client ignores them.',
      ...ignoredWindows.map(
        ({ model, window }) =>
          `Recent contexts on ${model} ran past the ${formatWindow(window)} window that is set, with no compaction.`,
      ),
    ]),
    ...textBlock(
      beforeAndAfter.slice(-MOST_ROWS).flatMap((one) => [changedLine(one, one.person), ...verdictLines(one)]),
      { title: 'Did it work?' },
    ),
  ];
}
