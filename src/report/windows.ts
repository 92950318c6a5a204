import { sort } from 'd3-array';
import type { WindowRow } from '../core/costs/sweep.js';
import type { CurveRow } from '../core/plan/recommendation.js';
import { CAUSES } from '../core/replay/tally.js';
import { TOKEN_CLASSES } from '../pricing/tokens.js';
import { formatWindow } from '../support/format.js';
import type { Chart, Line, Table } from './model.js';
import { causeCells, causeChart, csvOnly } from './parts.js';

/** What has to be said beside a window's figures. */
export function caveatOf({ thrashes, extrapolated }: { thrashes: boolean | number; extrapolated: boolean }): string[] {
  return thrashes ? ['too small to work in'] : extrapolated ? ['beyond your logs'] : [];
}

export function caveatLine(rows: readonly { extrapolated: boolean }[]): Line {
  return rows.some((row) => row.extrapolated) && '"Beyond your logs" marks a window that no logged context grew to.';
}

/** The window that the plan advises, and the one in force. */
export interface WindowMarks {
  /** The work is on several models, and each has a window of its own. */
  isOfOneModel?: boolean;
  /** The advice was chosen in a subscription's limits. */
  isInLimits?: boolean;
  advised: number;
  current: number;
}

export function windowTable(rows: readonly WindowRow[], cheapest: WindowRow | undefined, marks?: WindowMarks): Table {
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
      const isPriced = row.usd > 0 || row.unpriced.length === 0;
      return {
        window: row.window,
        label: formatWindow(row.window),
        usd: isPriced ? row.usd : undefined,
        changePercent: row.changePercent,
        compactions: row.compactions,
        note: [
          row === cheapest && 'cheapest',
          row.window === marks?.advised && 'advised',
          row.window === marks?.current && 'now',
          ...caveatOf(row),
        ]
          .filter(Boolean)
          .join(', '),
        waitSeconds: row.waitSeconds,
        above200kPercent: (100 * row.callsAbove200k) / row.calls || 0,
        ...row.tokens,
        ...(isPriced ? causeCells(row.byCause) : {}),
      };
    }),
  };
}

/** The cost of a window that thrashes means little, and would flatten the rest of a chart. */
function chartable<Row extends { thrashes: boolean | number }>(rows: readonly Row[]): readonly Row[] {
  const calm = rows.filter(({ thrashes }) => !thrashes);
  return calm.length > 1 ? calm : rows;
}

export function curveChart(rows: readonly (WindowRow | CurveRow)[], extras: Partial<Chart>): Chart {
  const points = sort(chartable(rows), ({ window }) => window).flatMap((row) => {
    const [low, high] = 'lowUsd' in row ? [row.lowUsd, row.highUsd] : [];
    return row.usd ? [{ x: row.window, y: row.usd, low, high }] : [];
  });
  return {
    kind: 'chart',
    title: 'Cost by window',
    type: 'lines',
    x: { label: 'Window', format: 'tokens', log: true },
    y: { label: 'Cost', format: 'usd' },
    series: [{ name: 'Cost', points }],
    ...extras,
  };
}

export function windowCauseChart(rows: readonly WindowRow[]): Chart {
  return causeChart(
    'Window',
    chartable(rows).map(({ window, byCause }) => ({ name: formatWindow(window), byCause })),
  );
}
