import { noTokens, TOKEN_CLASSES } from '../../pricing/tokens.js';
import { recordOf } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { arrayOf, type JsonObject, objectOf, positiveOf, stringOf } from '../../support/json.js';
import type { TraceBuilder } from '../builder.js';
import { decodeHash, NUMBER_COLUMNS, TRACE_FORMAT, TRACE_VERSION } from '../export-format.js';
import { type Call, CLIENTS, type Compaction, SOURCES, THREAD_KINDS } from '../trace.js';
import {
  BadRecord,
  type FileContext,
  type Format,
  newCall,
  type RecordReader,
  sizeHint,
  tokenCount,
  versionOf,
} from './format.js';

const MAX_UINT32 = 2 ** 32 - 1;

function required<Value>(value: Value | undefined): Value {
  if (value === undefined || Number.isNaN(value)) throw new BadRecord();
  return value;
}

const hashOf = (text: unknown, position = 0): number => required(decodeHash(stringOf(text) ?? '', position));
const oneOf = <Name>(names: readonly Name[], value: unknown): Name => required(names.find((name) => name === value));

function callsOf(record: JsonObject): Call[] {
  if (!Array.isArray(record.seconds)) throw new BadRecord();
  const { length } = record.seconds;
  const column = (name: string): readonly unknown[] => {
    const values = arrayOf(record[name]);
    if (record[name] !== undefined && values.length !== length) throw new BadRecord();
    return values;
  };
  const [input, cacheRead, write5m, write1h, output, unlogged, flags, tools, reasons] = NUMBER_COLUMNS.map(column);
  const models = arrayOf(record.models).map(stringOf);
  const model = column('model');
  const tokens = noTokens();
  let time = 0;
  return column('seconds').map((seconds, i) => {
    time = tokenCount(time + (typeof seconds === 'number' ? seconds : Number.NaN), MAX_UINT32);
    tokens.input = tokenCount(input[i], MAX_UINT32);
    tokens.cacheRead = tokenCount(cacheRead[i], MAX_UINT32);
    tokens.cacheWrite5m = tokenCount(write5m[i], MAX_UINT32);
    tokens.cacheWrite1h = tokenCount(write1h[i], MAX_UINT32);
    tokens.output = tokenCount(output[i], MAX_UINT32);
    const id = record.ids === undefined ? 0 : hashOf(record.ids, i);
    const requestId = record.requestIds === undefined ? 0 : hashOf(record.requestIds, i);
    const call = newCall(required(models[tokenCount(model[i])]), tokens, time, id, requestId);
    call.unloggedOutput = tokenCount(unlogged[i]);
    call.flags = tokenCount(flags[i], 0xff);
    call.tools = tokenCount(tools[i]);
    call.missReason = tokenCount(reasons[i], 0xff);
    return call;
  });
}

function compactionOf(record: JsonObject, calls: number): Compaction {
  return {
    id: hashOf(record.id),
    position: tokenCount(record.position, calls),
    time: tokenCount(record.time, MAX_UINT32),
    manual: record.manual === true,
    preTokens: sizeHint(record.preTokens),
    durationSeconds: record.durationSeconds === undefined ? undefined : tokenCount(record.durationSeconds),
    summaryCharacters: sizeHint(record.summaryCharacters),
    charactersPerToken: positiveOf(record.charactersPerToken),
    version: versionOf(record.version),
    inferred: record.inferred === true || undefined,
    unbilled: record.unbilled === true || undefined,
  };
}

function addRecord(builder: TraceBuilder, record: JsonObject): void {
  const session = hashOf(record.session);
  if (record.run !== undefined) {
    builder.totals.push({
      id: hashOf(record.run),
      session,
      model: required(stringOf(record.model)),
      tokens: recordOf(TOKEN_CLASSES, (name) => tokenCount(objectOf(record.tokens)[name], MAX_UINT32)),
      webSearches: tokenCount(record.webSearches),
      loggedPromptTokens: tokenCount(record.loggedPromptTokens, Infinity),
    });
    return;
  }
  const calls = callsOf(record);
  const info = {
    session,
    kind: oneOf(THREAD_KINDS, record.kind),
    client: oneOf(CLIENTS, record.client),
    source: oneOf(SOURCES, record.source),
    person: stringOf(record.person),
    limitTokens: sizeHint(record.limitTokens),
    reads: arrayOf(record.reads).map((value, i) => tokenCount(value, i % 2 === 0 ? calls.length - 1 : MAX_UINT32)),
    compactions: arrayOf(record.compactions).map((one) => compactionOf(objectOf(one), calls.length)),
  };
  builder.addThread(info, calls);
}

function open({ path, builder }: FileContext): RecordReader {
  return {
    record(record) {
      if (record.format !== TRACE_FORMAT) return addRecord(builder, record);
      if (Number(record.version) !== TRACE_VERSION) {
        throw new InputError(
          `${path} is a ${TRACE_FORMAT} file of version ${String(record.version).slice(0, 20)}, and this release reads version ${TRACE_VERSION}. Upgrade compactsim.`,
        );
      }
      builder.synthetic ||= record.synthetic === true;
    },
    // A line is a whole thread, so skipping one would lose data in a merge and lower the cost in a check.
    onBrokenLine(lineNumber) {
      throw new InputError(
        `${path}:${lineNumber}: this line of the trace is damaged. Restore the file, or export it again.`,
      );
    },
    finish() {},
  };
}

export const exportedTrace: Format = {
  name: 'compactsim traces',
  recognises: (record) => record.format === TRACE_FORMAT,
  open,
};
