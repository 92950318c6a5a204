import { isObject, type JsonObject, objectOf } from '../../support/json.js';
import { BadRecord, type FileContext, type Format, type RecordReader, tokenCount } from './format.js';
import { hasParts, splitParts } from './iterations.js';
import { type Field, findColumns, missingFields } from './table-columns.js';
import { addRows, cacheConvention, type Row, rowOf } from './table-rows.js';

/** A logged response may be the record itself, or one of its fields. */
function responseIn(record: JsonObject): JsonObject {
  return isObject(record.response) ? { ...record.response, ...record } : record;
}

/** The record as cells of a table, with the `usage` object's fields named by their paths. */
function flatten(record: JsonObject): { names: string[]; values: unknown[] } {
  const { usage, ...own } = responseIn(record);
  const nested = Object.entries(objectOf(usage)).flatMap(([key, value]): [string, unknown][] =>
    isObject(value) ? Object.entries(value).map(([inner, count]) => [`${key}.${inner}`, count]) : [[key, value]],
  );
  // Beside a usage object, `input` and `output` are the conversation and not its size.
  const plain = Object.entries(own).filter(([key]) => !usage || !/^(input|output|prompt|completion)$/.test(key));
  const cells = [...plain, ...nested].filter(([, value]) => typeof value !== 'object');
  return { names: cells.map(([name]) => name), values: cells.map(([, value]) => value) };
}

function open(context: FileContext): RecordReader {
  const rows: Row[] = [];
  const timeTexts: string[] = [];
  let shape = { names: '', columns: findColumns([]), includesCache: undefined as boolean | undefined };
  return {
    record(record, line) {
      const { names, values } = flatten(record);
      if (names.join() !== shape.names) {
        const columns = findColumns(names);
        shape = {
          names: names.join(),
          columns,
          includesCache: cacheConvention((field) => names[columns[field] ?? -1]),
        };
      }
      const value = (field: Field): unknown => values[shape.columns[field] ?? -1];
      if (value('input') === undefined || value('output') === undefined) throw new BadRecord();
      const text = (field: Field): string | undefined =>
        value(field) === undefined ? undefined : String(value(field));
      const count = (field: Field): number =>
        tokenCount(/^\d+$/.test(text(field) ?? '') ? Number(value(field)) : value(field));
      const row = rowOf({ text, count }, 0, line.number, shape.includesCache);
      const usage = objectOf(responseIn(record).usage);
      const parts = hasParts(usage) ? splitParts(row.call, usage) : [];
      for (const { kind, call } of parts) {
        if (!row.call.id) call.id = 0;
        rows.push({ ...row, call, isSummary: kind === 'summary' });
      }
      rows.push(row);
      while (timeTexts.length < rows.length) timeTexts.push(text('time')?.trim() ?? '');
    },
    async finish() {
      const { readTimes } = await import('./table-times.js');
      const times = readTimes(timeTexts, (index) => `${context.path}:${rows[index].line}`);
      for (const [i, row] of rows.entries()) row.call.time = times[i];
      addRows(rows, context);
    },
  };
}

export const callLines: Format = {
  name: 'JSON Lines with one object per call (session, time, model and token counts)',
  recognises: (record) => missingFields(flatten(record).names).length === 0,
  open,
};
