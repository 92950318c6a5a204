import { sum } from 'd3-array';
import { noTokens } from '../../pricing/tokens.js';
import { recordOf } from '../../support/collections.js';
import { formatNumber } from '../../support/format.js';
import type { Table } from '../model.js';

const SMALL_SHARE = 0.01;
/** The other columns, such as a peak or a date, have no total. */
const SUMMED_KEYS = [
  'usd',
  'sharePercent',
  'limitPercent',
  'calls',
  'count',
  'sessions',
  'people',
  'tokens',
  ...Object.keys(noTokens()),
];

/** Joins the rows under 1% of a table's dollars into a last row. The first `keptRows` stay, as do rows with no price. */
export function foldSmallRows(table: Omit<Table, 'kind'>, keptRows = 1): Omit<Table, 'kind'> {
  const totalUsd = sum(table.rows, ({ usd }) => Number(usd));
  const small = new Set(
    table.rows.slice(keptRows).filter(({ usd }) => typeof usd === 'number' && usd < SMALL_SHARE * totalUsd),
  );
  const nameColumn = table.columns.find(({ label }) => label !== undefined);
  if (small.size < 2 || !nameColumn) return table;
  const folded = {
    ...recordOf(SUMMED_KEYS, (key) => sum(small, (row) => Number(row[key]))),
    [nameColumn.key]: `${formatNumber(small.size)} more under 1%`,
  };
  return { ...table, rows: [...table.rows.filter((row) => !small.has(row)), folded] };
}
