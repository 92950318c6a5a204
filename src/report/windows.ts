import type { WindowRow } from '../core/plan/sweep.js';
import { CAUSES } from '../core/replay/tally.js';
import { TOKEN_CLASSES } from '../pricing/tokens.js';
import { formatWindow } from '../support/format.js';
import type { Chart, Table } from './model.js';
import { causeCells, causeChart, csvOnly } from './parts.js';

export function above200kPercent({ callsAbove200k, calls }: WindowRow): number {
  return (100 * callsAbove200k) / calls || 0;
}

export function windowTable(
  rows: readonly WindowRow[],
  againstUsd: number,
  marks: [string, number | undefined][],
): Table {
  return {
    kind: 'table',
    bar: 'usd',
    columns: [
      { key: 'window' },
      { key: 'label', label: 'Window', format: 'tokens' },
      { key: 'usd', label: 'Cost', format: 'usd' },
      { key: 'changePercent', label: 'Change', format: 'change' },
      { key: 'compactions', label: 'Compactions', format: 'count' },
      { key: 'note', label: '' },
      ...csvOnly('waitSeconds', 'above200kPercent', ...TOKEN_CLASSES, ...CAUSES.map((cause) => `${cause}Usd`)),
    ],
    rows: rows.map((row) => {
      const own = marks.flatMap(([mark, window]) => (window === row.window ? [mark] : []));
      const warning = row.thrashes > 0 ? ['thrashes'] : row.extrapolated ? ['extrapolated'] : [];
      const isPriced = row.usd > 0 || row.unpriced.length === 0;
      return {
        window: row.window,
        label: formatWindow(row.window),
        usd: isPriced ? row.usd : undefined,
        changePercent: againstUsd > 0 ? 100 * (row.usd / againstUsd - 1) : undefined,
        compactions: row.compactions,
        note: [...own, ...warning].join(', '),
        waitSeconds: row.waitSeconds,
        above200kPercent: above200kPercent(row),
        ...row.tokens,
        ...(isPriced ? causeCells(row.byCause) : {}),
      };
    }),
  };
}

/** The cost of a window that thrashes means little, and would flatten the rest of a chart. */
function chartable<Row extends WindowRow>(rows: readonly Row[]): readonly Row[] {
  const calm = rows.filter(({ thrashes }) => thrashes === 0);
  return calm.length > 1 ? calm : rows;
}

export function curveChart(
  rows: readonly (WindowRow & { lowUsd?: number; highUsd?: number })[],
  extras: Partial<Chart>,
): Chart {
  const ascending = chartable(rows).toSorted((a, b) => a.window - b.window);
  return {
    kind: 'chart',
    title: 'Cost by window',
    type: 'lines',
    x: { label: 'Window', format: 'tokens', log: true },
    y: { label: 'Cost', format: 'usd' },
    series: [
      {
        name: 'Cost',
        points: ascending.map((row) => ({ x: row.window, y: row.usd, low: row.lowUsd, high: row.highUsd })),
      },
    ],
    ...extras,
  };
}

export function windowCauseChart(rows: readonly WindowRow[]): Chart {
  return causeChart(
    'Window',
    chartable(rows).map(({ window, byCause }) => ({ name: formatWindow(window), byCause })),
  );
}
