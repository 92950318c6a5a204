import { assemble } from './assemble.js';
import { TraceBuilder } from './builder.js';
import { sessionOffsets } from './clock.js';
import { encodeHashes, NUMBER_COLUMNS, TRACE_FORMAT, TRACE_VERSION } from './export-format.js';
import { DERIVED, type Thread, type Trace } from './trace.js';

/** Moves each session to start at midnight UTC of its day, so that nobody's working hours are stored. */
function movedToMidnight(trace: Trace): Trace {
  const offsetOf = sessionOffsets(trace);
  const time = trace.calls.time.slice();
  const threads = trace.threads.map((thread) => {
    const offset = offsetOf(thread);
    for (let row = thread.start; row < thread.end; row++) time[row] &&= time[row] - offset;
    return {
      ...thread,
      compactions: thread.compactions.map((one) => ({ ...one, time: one.time && one.time - offset })),
    };
  });
  return { ...trace, calls: { ...trace.calls, time }, threads };
}

/** Derived calls are worked out again on reading. With no total to do that from, they become plain calls. */
function keepingDerivedCalls(trace: Trace): Trace {
  if (trace.totals.length > 0) return trace;
  return { ...trace, calls: { ...trace.calls, flags: trace.calls.flags.map((flags) => flags & ~DERIVED) } };
}

/** The history as it will be stored, merged with what a trace file already holds. */
export function prepareExport(trace: Trace, options: { person?: string; existing?: Trace } = {}): Trace {
  const moved = movedToMidnight(keepingDerivedCalls(trace));
  const builder = new TraceBuilder();
  builder.addTrace({
    ...moved,
    threads: moved.threads.map((one) => ({ ...one, person: one.person ?? options.person })),
  });
  if (options.existing) builder.addTrace(options.existing);
  return assemble(builder);
}

const isSet = (value: number): boolean => value !== 0;

/** Fields are listed one by one, so that nothing added to a thread later can leak into an export. */
function threadRecord({ calls, models }: Trace, thread: Thread): object {
  const part = <Column extends { subarray(start: number, end: number): Column }>(column: Column): Column =>
    column.subarray(thread.start, thread.end);
  const hashes = (column: Float64Array): string | undefined => (column.some(isSet) ? encodeHashes(column) : undefined);
  const used = [...new Set(part(calls.model))];
  const times = part(calls.time);
  const columns = NUMBER_COLUMNS.map((name) => [name, Array.from(part(calls[name]))] as const);
  return {
    session: encodeHashes([thread.session]),
    kind: thread.kind,
    client: thread.client,
    source: thread.source,
    person: thread.person,
    limitTokens: thread.limitTokens,
    models: used.map((index) => models[index]),
    model: used.length > 1 ? Array.from(part(calls.model), (index) => used.indexOf(index)) : undefined,
    seconds: Array.from(times, (time, i) => time - (times[i - 1] ?? 0)),
    ...Object.fromEntries(columns.filter(([, values]) => values.some(isSet))),
    reads: thread.reads.length > 0 ? thread.reads : undefined,
    compactions: thread.compactions.map((one) => ({
      id: encodeHashes([one.id]),
      position: one.position,
      time: one.time,
      manual: one.manual || undefined,
      preTokens: one.preTokens,
      durationSeconds: one.durationSeconds,
      summaryCharacters: one.summaryCharacters,
      charactersPerToken: one.charactersPerToken,
      version: one.version,
      inferred: one.inferred,
      unbilled: one.unbilled,
    })),
    ids: hashes(part(calls.id)),
    requestIds: hashes(part(calls.requestId)),
  };
}

/** The lines of a trace file, for a history that `prepareExport` returned. */
export function* traceLines(trace: Trace): Generator<string> {
  yield JSON.stringify({ format: TRACE_FORMAT, version: TRACE_VERSION, synthetic: trace.synthetic || undefined });
  for (const thread of trace.threads) {
    const isDerived = thread.end > thread.start && trace.calls.flags[thread.start] & DERIVED;
    if (!isDerived) yield JSON.stringify(threadRecord(trace, thread));
  }
  const totals = trace.totals.map(({ id, session, model, tokens, loggedPromptTokens, webSearches }) =>
    JSON.stringify({
      session: encodeHashes([session]),
      run: encodeHashes([id]),
      model,
      tokens,
      loggedPromptTokens,
      webSearches,
    }),
  );
  yield* new Set(totals.sort());
}
