import { DERIVED, type Thread, type Trace } from '../../core/trace/trace.js';
import { TOKEN_CLASSES } from '../../pricing/tokens.js';
import { recordOf } from '../../support/collections.js';
import { fitRecord } from './fits.js';
import { encodeHashes, NUMBER_COLUMNS, TRACE_FORMAT, TRACE_VERSION } from './format.js';

const isSet = (value: number): boolean => value !== 0;

/** Fields are listed one by one, so that nothing added to a thread later can leak into an export. */
function threadRecord({ calls, models, terms }: Trace, thread: Thread): object {
  const part = <Column extends { subarray(start: number, end: number): Column }>(column: Column): Column =>
    column.subarray(thread.start, thread.end);
  const hashes = (column: Float64Array): string | undefined => (column.some(isSet) ? encodeHashes(column) : undefined);
  const used = [...new Set(part(calls.model))];
  const usedTerms = [...new Set(part(calls.terms))];
  const times = part(calls.time);
  const columns = NUMBER_COLUMNS.map((name) => [name, Array.from(part(calls[name]))] as const);
  return {
    session: encodeHashes([thread.session]),
    kind: thread.kind,
    client: thread.log.client,
    source: thread.log.name,
    project: thread.project,
    lineage: thread.lineage?.map((id) => encodeHashes([id])),
    person: thread.person,
    limitTokens: thread.limitTokens,
    version: thread.version,
    agentType: thread.agentType,
    headless: thread.headless,
    openSeconds: thread.openSeconds,
    loaded: thread.loaded,
    used: thread.used,
    sources: thread.inputs?.sources,
    inputs: thread.inputs?.entries,
    models: used.map((index) => models[index]),
    model: used.length > 1 ? Array.from(part(calls.model), (index) => used.indexOf(index)) : undefined,
    termsList: usedTerms.some(isSet) ? usedTerms.map((index) => terms[index]) : undefined,
    terms: usedTerms.length > 1 ? Array.from(part(calls.terms), (index) => usedTerms.indexOf(index)) : undefined,
    seconds: Array.from(times, (time, i) => time - (times[i - 1] ?? 0)),
    ...Object.fromEntries(columns.filter(([, values]) => values.some(isSet))),
    reads: thread.reads.length > 0 ? thread.reads : undefined,
    marks: thread.marks?.map(({ position, kind, name }) => ({ position, kind, name })),
    compactions: thread.compactions.map((one) => ({
      id: encodeHashes([one.id]),
      position: one.position,
      time: one.time,
      manual: one.manual || undefined,
      idle: one.idle,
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

function* bodyLines(trace: Trace): Generator<string> {
  for (const thread of trace.threads) {
    const isDerived = thread.end > thread.start && trace.calls.flags[thread.start] & DERIVED;
    if (!isDerived) yield JSON.stringify(threadRecord(trace, thread));
  }
  const totals = trace.totals.map(({ id, log, session, model, tokens, loggedPromptTokens, webSearches }) =>
    JSON.stringify({
      session: encodeHashes([session]),
      run: encodeHashes([id]),
      source: log.name,
      model,
      tokens: recordOf(TOKEN_CLASSES, (name) => tokens[name]),
      loggedPromptTokens,
      webSearches,
    }),
  );
  yield* new Set(totals.sort());
  yield* trace.limitFits.map((fit) => JSON.stringify(fitRecord(fit))).sort();
}

/** A trace file, for a history that `prepareExport` returned. It is bytes, since a team's is longer than a string can be. */
export function traceBytes(trace: Trace): Buffer {
  const header = JSON.stringify({
    format: TRACE_FORMAT,
    version: TRACE_VERSION,
    synthetic: trace.synthetic || undefined,
  });
  const body = Array.from(bodyLines(trace), (line) => Buffer.from(`${line}\n`));
  return Buffer.concat([Buffer.from(`${header}\n`), ...body, Buffer.from(`${JSON.stringify({ end: body.length })}\n`)]);
}
