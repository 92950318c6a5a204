import { CsvError, parse } from 'csv-parse/sync';
import { InputError } from '../../support/errors.js';
import { decodeText } from '../../support/read-text.js';
import { BadRecord, type FileContext, MAX_TOKENS_PER_CALL } from './format.js';
import { type Field, findColumns, findHeader, missingFields, plainName, TOKEN_FIELDS } from './table-columns.js';
import { addRows, cacheConvention, rowOf } from './table-rows.js';
import { readTimes } from './table-times.js';

const BLANK = /^(|-|–|n\/?a|null|none|nan)$/i;
const GROUPED = /^[1-9]\d{0,2}([.,'’_\s])(?:\d{2,3}\1)*\d{3}$/;

/** Counts are whole, so a mark before three digits groups thousands, unless the file uses it for decimals. */
function countOf(text: string, field: Field, decimalMark: string | undefined): number {
  if (BLANK.test(text) && (field === 'input' || field === 'output'))
    throw new BadRecord(`the ${field} count is missing`);
  if (BLANK.test(text)) return 0;
  const grouped = (digits: string): boolean => GROUPED.test(digits) && !(decimalMark && digits.includes(decimalMark));
  const whole = grouped(text) ? text : text.replace(/[.,]0+$/, '');
  const scientific = /^\d(?:[.,]\d+)?e\+?\d+$/i.test(text) ? Number(text.replace(',', '.')) : Number.NaN;
  const count = /^\d+$/.test(whole) || grouped(whole) ? Number(whole.replace(/\D/g, '')) : scientific;
  if (Number.isInteger(count) && count <= MAX_TOKENS_PER_CALL) return count;
  throw new BadRecord(`"${text.slice(0, 40)}" is not a whole number of tokens from 0 to 20 million`);
}

function parseRecords(text: string, path: string): { records: string[][]; firstLine: number } {
  const { line = 0, delimiter } = findHeader(text) ?? {};
  const body = text.replace(new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n?|\\n)){${line}}`), '');
  try {
    const options = {
      delimiter,
      record_delimiter: ['\r\n', '\n', '\r'],
      trim: true,
      relax_column_count: true,
      relax_quotes: true,
    };
    return { records: parse(body, options), firstLine: line + 1 };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new InputError(
      `${path}:${line + Number(error.lines)}: a quoted value is not closed properly. Fix its quotes.`,
    );
  }
}

/** Reads a table with one row per call. A bad value stops the read, since a person can mend the cell. */
export function readCsv(bytes: Buffer, context: FileContext): boolean {
  const { path } = context;
  const { records, firstLine } = parseRecords(decodeText(bytes), path);
  const headers = records[0] ?? [];
  const missing = missingFields(headers);
  if (missing.length > 0 && !context.options.alone) return false;
  if (missing.length > 0) {
    throw new InputError(
      `${path}:${firstLine}: there is no ${missing.join(' or ')} column. A table needs session, time, model, input and output.`,
    );
  }
  const columns = findColumns(headers);
  const cell = (record: string[], field: Field): string => record[columns[field] ?? -1]?.trim() ?? '';
  const read = new Set(Object.values(columns));
  const unread = headers.find(
    (header, i) =>
      !read.has(i) && /cach/.test(plainName(header)) && !/cost|usd|price|rat|ttl|key|outcome/i.test(header),
  );
  if (unread && columns.cacheRead === undefined) {
    throw new InputError(
      `${path}:${firstLine}: the column "${unread}" is not known. Name cached tokens cache_read, cache_write_5m and cache_write_1h.`,
    );
  }

  // Empty rows, repeated headers and a closing row of totals are no calls.
  const isCall = (record: string[]): boolean =>
    cell(record, 'model') !== cell(headers, 'model') && (cell(record, 'model') !== '' || cell(record, 'time') !== '');
  const positions = records.map((_, i) => i).filter((i) => isCall(records[i]));
  const dateColumn = headers.findIndex((header, i) => plainName(header) === 'date' && i !== columns.time);
  const timeText = (record: string[]): string =>
    dateColumn >= 0 && /^\d{1,2}:/.test(cell(record, 'time'))
      ? `${record[dateColumn]} ${cell(record, 'time')}`
      : cell(record, 'time');
  const times = readTimes(
    positions.map((i) => timeText(records[i])),
    (index) => `${path}:${firstLine + positions[index]}`,
  );
  const decimalMark = ['.', ','].find((mark) =>
    positions.some((i) =>
      TOKEN_FIELDS.some((field) => /^(?:0|\d{4,})([.,])0+$/.exec(cell(records[i], field))?.[1] === mark),
    ),
  );
  const includesCache = cacheConvention((field) => headers[columns[field] ?? -1]);
  const lastColumn = Math.max(...TOKEN_FIELDS.map((field) => columns[field] ?? 0));

  const rows = positions.map((i, index) => {
    const record = records[i];
    try {
      if (record.slice(headers.length).some(Boolean) || record.length <= lastColumn) {
        throw new BadRecord(
          `this row has ${record.length} values and the header has ${headers.length}, perhaps from an unquoted separator`,
        );
      }
      const text = (field: Field): string | undefined => cell(record, field) || undefined;
      return rowOf(
        { text, count: (field) => countOf(cell(record, field), field, decimalMark) },
        times[index],
        firstLine + i,
        includesCache,
      );
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      throw new InputError(`${path}:${firstLine + i}: ${error.message}. Fix or remove the row.`);
    }
  });
  addRows(rows, context);
  return true;
}
