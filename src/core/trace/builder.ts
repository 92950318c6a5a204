import { STANDARD_TERMS, type Terms, termsIn } from '../../pricing/billing.js';
import { identify } from '../../pricing/model-id.js';
import { entryOf } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import type { LimitFit, MeterLog } from './meters.js';
import {
  type Call,
  type CallColumns,
  type RunTotal,
  type Skipped,
  type Thread,
  type ThreadInfo,
  type Trace,
  UNSTATED_TTL,
} from './trace.js';

export const MAX_CALLS = 50_000_000;
const MAX_MODELS = 1000;
const MAX_MODEL_NAME_LENGTH = 200;
const MAX_TERMS = 0xffff;

function columnsFor(capacity: number): CallColumns {
  return {
    id: new Float64Array(capacity),
    requestId: new Float64Array(capacity),
    time: new Uint32Array(capacity),
    input: new Uint32Array(capacity),
    cacheRead: new Uint32Array(capacity),
    cacheWrite5m: new Uint32Array(capacity),
    cacheWrite1h: new Uint32Array(capacity),
    output: new Uint32Array(capacity),
    unloggedOutput: new Uint16Array(capacity),
    model: new Uint16Array(capacity),
    terms: new Uint16Array(capacity),
    webSearches: new Uint8Array(capacity),
    flags: new Uint8Array(capacity),
    tools: new Uint8Array(capacity),
    missReason: new Uint8Array(capacity),
  };
}

const COLUMN_NAMES = Object.keys(columnsFor(0)) as (keyof CallColumns)[];

/** Some rows, as views and not copies. */
export function sliceColumns(calls: CallColumns, start: number, end: number): CallColumns {
  const sliced = { ...calls };
  for (const name of COLUMN_NAMES) Object.assign(sliced, { [name]: calls[name].subarray(start, end) });
  return sliced;
}

/** Every thread gets the same keys in the same order, which keeps the loops over them fast. */
function threadAt(info: ThreadInfo, start: number, end: number): Thread {
  return {
    start,
    end,
    session: info.session,
    kind: info.kind,
    log: info.log,
    compactions: info.compactions,
    reads: info.reads,
    marks: info.marks,
    sessionName: info.sessionName,
    project: info.project,
    folder: info.folder,
    person: info.person,
    address: info.address,
    group: info.group,
    exported: info.exported,
    lineage: info.lineage,
    beginsWithCopy: info.beginsWithCopy,
    version: info.version,
    agentType: info.agentType,
    openSeconds: info.openSeconds,
    loaded: info.loaded,
    used: info.used,
    inputs: info.inputs,
    settingNames: info.settingNames,
    headless: info.headless,
    limitTokens: info.limitTokens,
  };
}

/** Packs threads into columns as readers finish them. */
export class TraceBuilder {
  totals: RunTotal[] = [];
  meterLogs: MeterLog[] = [];
  limitFits: LimitFit[] = [];
  skipped: Skipped = { brokenLines: 0, unreadableFiles: [], unknownFiles: [] };
  readonly newerFormats = new Set<string>();
  calls: CallColumns = columnsFor(0);
  models: string[] = [];
  terms: Terms[] = [STANDARD_TERMS];
  threads: Thread[] = [];
  length = 0;
  synthetic = false;
  private readonly knownModels = new Map<string, { index: number; provider?: string }>();
  private readonly termIndexes = new Map<string, number>([['{}', 0]]);

  addThread(info: ThreadInfo, calls: readonly Call[]): void {
    if (calls.length === 0 && info.compactions.length === 0) return;
    const start = this.reserve(calls.length);
    const columns = this.calls;
    // A call with no time takes that of its neighbour.
    let time = calls.find((call) => call.time > 0)?.time ?? 0;
    let [model, terms] = [0, 0];
    for (let i = 0, row = start; i < calls.length; i++, row++) {
      const call = calls[i];
      if (i === 0 || call.model !== calls[i - 1].model || call.terms !== calls[i - 1].terms) {
        const { index, provider } = this.knownModel(call.model);
        model = index;
        terms = this.termsIndex(provider ? { ...call.terms, provider } : call.terms);
      }
      time = call.time || time;
      columns.id[row] = call.id;
      columns.requestId[row] = call.requestId;
      columns.time[row] = time;
      columns.input[row] = call.input;
      columns.cacheRead[row] = call.cacheRead;
      columns.cacheWrite5m[row] = call.cacheWrite5m;
      columns.cacheWrite1h[row] = call.cacheWrite1h;
      columns.output[row] = call.output;
      columns.unloggedOutput[row] = Math.min(call.unloggedOutput, 0xffff);
      columns.model[row] = model;
      columns.terms[row] = terms;
      columns.webSearches[row] = Math.min(call.webSearches, 0xff);
      columns.flags[row] = call.isTtlUnstated ? call.flags | UNSTATED_TTL : call.flags;
      columns.tools[row] = Math.min(call.tools, 0xff);
      columns.missReason[row] = call.missReason;
    }
    this.threads.push(threadAt(info, start, this.length));
  }

  addTrace(part: Trace): void {
    const start = this.reserve(part.calls.time.length);
    for (const name of COLUMN_NAMES) this.calls[name].set(part.calls[name], start);
    // A part can list models that none of its calls use, and those are left behind.
    const [models, terms]: number[][] = [[], []];
    const { model: modelAt, terms: termsAt } = this.calls;
    for (let row = start; row < this.length; row++) {
      const [model, termsInPart] = [modelAt[row], termsAt[row]];
      models[model] ??= this.modelIndex(part.models[model]);
      terms[termsInPart] ??= this.termsIndex(part.terms[termsInPart]);
      modelAt[row] = models[model];
      termsAt[row] = terms[termsInPart];
    }
    for (const thread of part.threads) {
      this.threads.push(threadAt(thread, thread.start + start, thread.end + start));
    }
    this.synthetic ||= part.synthetic;
    for (const client of part.newerFormats ?? []) this.newerFormats.add(client);
    for (const total of part.totals) this.totals.push(total);
    for (const log of part.meterLogs) this.meterLogs.push(log);
    for (const fit of part.limitFits) this.limitFits.push(fit);
    this.skipped.brokenLines += part.skipped.brokenLines;
    for (const path of part.skipped.unreadableFiles) this.skipped.unreadableFiles.push(path);
    for (const path of part.skipped.unknownFiles) this.skipped.unknownFiles.push(path);
  }

  /** The trace so far. Its columns are views, not copies. */
  snapshot(): Trace {
    const { calls, models, terms, threads, totals, meterLogs, limitFits, skipped, synthetic } = this;
    return {
      calls: sliceColumns(calls, 0, this.length),
      models,
      terms,
      threads,
      totals,
      meterLogs,
      limitFits,
      skipped,
      ...(this.newerFormats.size > 0 && { newerFormats: [...this.newerFormats] }),
      synthetic,
    };
  }

  modelIndex(model: string): number {
    return this.knownModel(model).index;
  }

  termsIndex(given: Terms): number {
    if (given === STANDARD_TERMS) return 0;
    const terms = termsIn(given);
    return entryOf(this.termIndexes, JSON.stringify(terms), () => {
      if (this.terms.length > MAX_TERMS)
        throw new InputError('The logs hold too many kinds of price. Read fewer at once.');
      return this.terms.push(terms) - 1;
    });
  }

  remove(threads: Iterable<Thread>): void {
    const removed = new Set(threads);
    if (removed.size > 0) this.threads = this.threads.filter((thread) => !removed.has(thread));
  }

  private knownModel(logged: string): { index: number; provider?: string } {
    return entryOf(this.knownModels, logged, () => {
      const { model, provider } = identify(logged.slice(0, MAX_MODEL_NAME_LENGTH));
      const known = this.models.indexOf(model);
      const index = known < 0 ? this.models.push(model) - 1 : known;
      if (index >= MAX_MODELS) throw new InputError(`The logs name over ${MAX_MODELS} models. Check the model field.`);
      return { index, provider };
    });
  }

  private reserve(count: number): number {
    const start = this.length;
    this.length += count;
    if (this.length > MAX_CALLS) throw new InputError('The logs hold over 50 million calls. Read fewer files at once.');
    if (this.length > this.calls.id.length) {
      // Memory that is never written costs nothing, so growing in leaps saves copies for free.
      const leap = start > 500_000 ? Math.max(start * 4, 12_000_000) : Math.max(start * 4, 1024);
      const larger = columnsFor(Math.min(Math.max(this.length, leap), MAX_CALLS));
      for (const name of COLUMN_NAMES) larger[name].set(this.calls[name].subarray(0, start));
      this.calls = larger;
    }
    return start;
  }
}
