import { newCall } from '../../core/trace/draft.js';
import { BadRecord, type FileContext, NotALog, type RecordReader, type RecordSource } from '../../ingest/source.js';
import { hasParts, splitParts } from '../../ingest/usage/iterations.js';
import { attributesOf } from '../../ingest/usage/otlp.js';
import { noTokens } from '../../pricing/tokens.js';
import { entryOf } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { arrayOf, isObject, type JsonObject, objectOf } from '../../support/json.js';
import { type Cells, flattenInto } from './flatten.js';
import { Layouts } from './layouts.js';
import { Table } from './table.js';
import { REQUIRED_FIELDS } from './table-fields.js';
import { type Layout, missingMessage } from './table-layout.js';

/** The calls in a record: itself, a page of them from an API, or a batch of OTLP spans. */
function callsIn(record: JsonObject): JsonObject[] {
  if (Array.isArray(record.data) && record.usage === undefined) return record.data.filter(isObject);
  if (!Array.isArray(record.resourceSpans)) return [record];
  return record.resourceSpans
    .flatMap((resource) => arrayOf(objectOf(resource).scopeSpans))
    .flatMap((scope) => arrayOf(objectOf(scope).spans).filter(isObject))
    .map((span) => ({
      traceId: span.traceId,
      startTimeUnixNano: span.startTimeUnixNano,
      ...Object.fromEntries(attributesOf(span)),
    }))
    .filter((span) => Object.keys(span).some((key) => key.startsWith('gen_ai.usage.')));
}

let last: { record: JsonObject; cells: Cells } | undefined;

/** Each record is looked at twice in a row: to recognise it, and to read it. */
function cellsOf(record: JsonObject): Cells {
  if (last?.record !== record) last = { record, cells: flattenInto({ names: [], values: [] }, record) };
  return last.cells;
}

const layoutsByColumns = new Map<string | undefined, Layouts>();
const layoutsFor = (columns: string | undefined): Layouts =>
  entryOf(layoutsByColumns, columns, () => new Layouts(columns));

function hasCounts({ at }: Layout, values: readonly unknown[]): boolean {
  const isCount = (position: number | undefined): boolean =>
    position !== undefined && /^\d+$/.test(String(values[position]));
  return isCount(at.input) || isCount(at.output);
}

function holdsCounts(record: JsonObject, columns?: string): boolean {
  try {
    return callsIn(record).some((call) => {
      const { names, values } = cellsOf(call);
      return hasCounts(layoutsFor(columns).of(names), values);
    });
  } catch (error) {
    if (error instanceof BadRecord) return false;
    throw error;
  }
}

function open(context: FileContext): RecordReader {
  const layouts = layoutsFor(context.options.columns);

  const table = new Table(context);
  let missing: string[] = [];
  let incomplete = 0;
  /** Names from `--columns` that no call has had so far. */
  let unseen: string[] | undefined;
  return {
    record(record, line) {
      for (const call of callsIn(record)) {
        const { names, values } = cellsOf(call);
        const layout = layouts.of(names);
        const lacks = layout.missing.filter((name) => REQUIRED_FIELDS.some((field) => field === name));
        if (!hasCounts(layout, values) && layout.at.model === undefined) continue;
        if (lacks.length > 0) {
          // Langfuse gives its spans and events a usage of zero.
          if (!lacks.includes('model') || Number(values[layout.at.input ?? -1]) !== 0) incomplete++;
          if (missing.length === 0) missing = lacks;
          continue;
        }
        if (unseen?.length !== 0) unseen = layout.missing.filter((name) => unseen?.includes(name) ?? true);
        const usage = objectOf(call.usage ?? objectOf(call.response).usage);
        if (hasParts(usage)) splitParts(newCall('', noTokens(), 0, 0), usage);
        table.add(layout, values, line.number, hasParts(usage) ? usage : undefined);
      }
    },
    finish() {
      if (table.length === 0 && missing.length > 0) throw new NotALog(missingMessage(missing, 'field'));
      if (unseen?.length) throw new InputError(`${context.path}: ${missingMessage(unseen, 'field')}.`);
      context.builder.skipped.brokenLines += incomplete;
      table.finish();
    },
  };
}

export const callRecords: RecordSource = {
  title: 'JSON with one object per call (session, time, model and token counts)',
  recognises: (record) => holdsCounts(record),
  insists: (record, { columns }) => columns !== undefined && !holdsCounts(record) && holdsCounts(record, columns),
  open,
};
