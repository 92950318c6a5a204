import { stringify } from 'csv-stringify/sync';
import { printable } from '../../support/format.js';
import type { Report } from '../model.js';

export function writeCsv({ csv: { columns, rows } }: Report): string {
  return stringify(rows, {
    header: true,
    columns: columns.flatMap(({ key, isWording }) => (isWording ? [] : key)),
    escape_formulas: true,
    cast: {
      string: (text) => printable(text).trim(),
      boolean: String,
      // A negative number is no formula.
      number: (value) => ({ value: String(value), escape_formulas: false }),
    },
  });
}
