import { newCall } from '../../core/trace/draft.js';
import { hashId } from '../../core/trace/hash.js';
import type { Mark } from '../../core/trace/marks.js';
import { MARK_KINDS } from '../../core/trace/marks.js';
import { type Call, type Compaction, type LogKind, THREAD_KINDS, type ThreadInputs } from '../../core/trace/trace.js';
import { SERVICES, STANDARD_TERMS, type Terms, termsIn } from '../../pricing/billing.js';
import { noTokens, TOKEN_CLASSES } from '../../pricing/tokens.js';
import { recordOf } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import { arrayOf, isObject, type JsonObject, objectOf, positiveOf, stringOf } from '../../support/json.js';
import { DAY_SECONDS } from '../../support/time.js';
import {
  BadRecord,
  type FileContext,
  type RecordReader,
  type RecordSource,
  sizeHint,
  tokenCount,
  versionOf,
} from '../source.js';
import { storedFit } from './fits.js';
import { decodeHash, NUMBER_COLUMNS, TRACE_FORMAT, TRACE_VERSION } from './format.js';

const MAX_UINT32 = 2 ** 32 - 1;

function required<Value>(value: Value | undefined): Value {
  if (value === undefined || Number.isNaN(value)) throw new BadRecord();
  return value;
}

const hashOf = (text: unknown, position = 0): number => required(decodeHash(stringOf(text) ?? '', position));
const oneOf = <Name>(names: readonly Name[], value: unknown): Name => required(names.find((name) => name === value));

function storedTerms(value: unknown): Terms {
  const { provider, service, usOnly, periodSeconds, priceDay } = objectOf(value);
  return termsIn({
    provider: stringOf(provider),
    service: service === undefined ? undefined : oneOf(SERVICES, service),
    usOnly: usOnly === true,
    periodSeconds: tokenCount(periodSeconds, DAY_SECONDS),
    priceDay: tokenCount(priceDay),
  });
}

/** Version 1 kept fast mode and US-only inference in the two lowest flags. */
const TERMS_BY_FLAGS: Terms[] = [
  STANDARD_TERMS,
  { service: 'fast' },
  { usOnly: true },
  { service: 'fast', usOnly: true },
];

function callsOf(record: JsonObject, version: number): Call[] {
  if (!Array.isArray(record.seconds)) throw new BadRecord();
  const { length } = record.seconds;
  const column = (name: string): readonly unknown[] => {
    const values = arrayOf(record[name]);
    if (record[name] !== undefined && values.length !== length) throw new BadRecord();
    return values;
  };
  const [input, cacheRead, write5m, write1h, output, unlogged, flags, tools, reasons, searches] =
    NUMBER_COLUMNS.map(column);
  const models = arrayOf(record.models).map(stringOf);
  const model = column('model');
  const termsList = record.termsList === undefined ? [STANDARD_TERMS] : arrayOf(record.termsList).map(storedTerms);
  const terms = column('terms');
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
    const bits = tokenCount(flags[i], 0xff);
    call.flags = version === 1 ? bits & ~3 : bits;
    call.terms = version === 1 ? TERMS_BY_FLAGS[bits & 3] : required(termsList[tokenCount(terms[i])]);
    call.webSearches = tokenCount(searches[i]);
    call.tools = tokenCount(tools[i]);
    call.missReason = tokenCount(reasons[i], 0xff);
    return call;
  });
}

const namesOf = (list: unknown): string[] => arrayOf(list).map((name) => required(stringOf(name)));

function inputsOf(record: JsonObject): ThreadInputs {
  const sources = namesOf(record.sources);
  const entries = arrayOf(record.inputs).map((value, i) =>
    tokenCount(value, i % 3 === 1 ? sources.length - 1 : MAX_UINT32),
  );
  if (entries.length % 3 !== 0) throw new BadRecord();
  return { sources, entries };
}

function markOf({ position, kind, name }: JsonObject, calls: number): Mark {
  return { position: tokenCount(position, calls), kind: oneOf(MARK_KINDS, kind), name: stringOf(name) };
}

function compactionOf(record: JsonObject, calls: number): Compaction {
  return {
    id: hashOf(record.id),
    position: tokenCount(record.position, calls),
    time: tokenCount(record.time, MAX_UINT32),
    manual: record.manual === true,
    idle: record.idle === true || undefined,
    preTokens: sizeHint(record.preTokens),
    durationSeconds: record.durationSeconds === undefined ? undefined : tokenCount(record.durationSeconds),
    summaryCharacters: sizeHint(record.summaryCharacters),
    charactersPerToken: positiveOf(record.charactersPerToken),
    version: versionOf(record.version),
    inferred: record.inferred === true || undefined,
    unbilled: record.unbilled === true || undefined,
  };
}

function addRecord(
  { builder, options }: FileContext,
  record: JsonObject,
  exported: { version: number; file: number },
  logs: readonly LogKind[],
): void {
  const session = hashOf(record.session);
  // Version 1 named no source for a run's total, since only one had them.
  const log = required(logs.find(({ name }) => name === (record.source ?? (record.run && 'stream-json'))));
  if (record.run !== undefined) {
    builder.totals.push({
      id: hashOf(record.run),
      log,
      session,
      model: required(stringOf(record.model)),
      tokens: recordOf(TOKEN_CLASSES, (name) => tokenCount(objectOf(record.tokens)[name], MAX_UINT32)),
      webSearches: tokenCount(record.webSearches),
      loggedPromptTokens: tokenCount(record.loggedPromptTokens, Infinity),
    });
    return;
  }
  const calls = callsOf(record, exported.version);
  const info = {
    session,
    kind: oneOf(THREAD_KINDS, record.kind),
    log,
    exported,
    project: stringOf(record.project),
    lineage: record.lineage === undefined ? undefined : arrayOf(record.lineage).map((id) => hashOf(id)),
    person: stringOf(record.person),
    limitTokens: sizeHint(record.limitTokens),
    version: versionOf(record.version),
    agentType: stringOf(record.agentType),
    // Version 1 didn't say, and only a transcript or a rollout is likely to have had a person at it.
    headless: (exported.version === 1 ? log.isUsuallyHeadless : record.headless === true) || undefined,
    openSeconds: sizeHint(record.openSeconds),
    loaded: isObject(record.loaded)
      ? Object.fromEntries(Object.entries(record.loaded).map(([part, size]) => [part, tokenCount(size, MAX_UINT32)]))
      : undefined,
    used: record.used === undefined ? undefined : namesOf(record.used),
    inputs: options.sources && record.inputs !== undefined ? inputsOf(record) : undefined,
    reads: arrayOf(record.reads).map((value, i) => tokenCount(value, i % 2 === 0 ? calls.length - 1 : MAX_UINT32)),
    marks:
      record.marks === undefined ? undefined : arrayOf(record.marks).map((one) => markOf(objectOf(one), calls.length)),
    compactions: arrayOf(record.compactions).map((one) => compactionOf(objectOf(one), calls.length)),
  };
  builder.addThread(info, calls);
}

function open(context: FileContext, logs: readonly LogKind[]): RecordReader {
  const { path, builder } = context;
  let version = 0;
  /** Since the header. Undefined after the end mark. */
  let lines: number | undefined;
  const damaged = (where: string, fault: string): InputError =>
    new InputError(`${where}: ${fault}. Restore the file, or export it again.`);
  const requireEnded = (): void => {
    if (version > 1 && lines !== undefined) throw damaged(path, 'the trace is cut short, since it has no end mark');
  };
  return {
    owns: (record) => (version > 1 ? lines !== undefined : 'seconds' in record || 'run' in record),
    record(record, line) {
      if (record.format === TRACE_FORMAT) {
        requireEnded();
        [version, lines] = [Number(record.version), 0];
        if (!(Number.isInteger(version) && version >= 1 && version <= TRACE_VERSION)) {
          throw new InputError(
            `${path} is a ${TRACE_FORMAT} file of version ${String(record.version).slice(0, 20)}, and this release reads up to version ${TRACE_VERSION}. Upgrade compactsim.`,
          );
        }
        builder.synthetic ||= record.synthetic === true;
      } else if (lines === undefined) throw new BadRecord();
      else if (record.end === undefined) {
        lines++;
        if (record.limits !== undefined) builder.limitFits.push(storedFit(record));
        else addRecord(context, record, { version, file: hashId(path) }, logs);
      } else if (record.end === lines) lines = undefined;
      else throw damaged(`${path}:${line.number}`, `the end mark counts ${record.end} lines, and ${lines} are there`);
    },
    // A line is a whole thread, so skipping one would lose data in a merge and lower the cost in a check.
    onBrokenLine(lineNumber) {
      throw damaged(`${path}:${lineNumber}`, 'this line of the trace is damaged');
    },
    finish: requireEnded,
  };
}

/** `logs` are the kinds of log that a trace may have come from. */
export function exportedTrace(logs: readonly LogKind[]): RecordSource {
  return {
    title: 'compactsim traces',
    recognises: (record) => record.format === TRACE_FORMAT,
    open: (context) => open(context, logs),
  };
}
