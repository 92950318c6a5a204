import { noTokens, promptTokens, type Tokens, usdOf } from '../../pricing/tokens.js';
import { rereadFinder } from '../calibrate/rereads.js';
import type { Assumptions } from '../replay/policy.js';
import {
  type Compaction,
  contextAt,
  PLACEHOLDER_OUTPUT,
  sessionNameOf,
  type Thread,
  type Trace,
  tokensAt,
} from '../trace/trace.js';
import { STRETCH_CALLS } from '../workload/remove-rediscovery.js';
import { compactionAt, EXPIRED, MISSED, type Workload, WRITE_BITS } from '../workload/workload.js';
import { freshUsd, lossAt } from './breakdown.js';
import { paybackCalls } from './payback.js';
import type { RateFinder } from './spend.js';

export interface CompactionRow {
  session: string;
  epochSeconds: number;
  trigger: 'auto' | 'manual' | 'inferred';
  beforeTokens: number;
  /** Missing when the session ended there. */
  afterTokens?: number;
  warm: boolean;
  /** The summary, the rewrite and the files read again. Missing for a model with no price. */
  usd?: number;
  /** The part of the summary's cost that the logs don't hold. */
  estimatedUsd: number;
  filesReadAgain?: number;
  paybackCalls?: number;
  /** Whether the session went on for that many calls. */
  paidBack?: boolean;
}

interface Place {
  trace: Trace;
  workload: Workload;
  assumptions: Assumptions;
  ratesOf: RateFinder;
  thread: Thread;
  rereadsIn: ReturnType<typeof rereadFinder>;
}

/** The summary request as logged, and whatever of it has to be estimated. */
function summaryOf(
  { trace: { calls }, workload, assumptions, thread }: Place,
  compaction: Compaction,
): { logged: Tokens; estimated: Tokens } {
  const next = thread.start + compaction.position;
  const event = next < thread.end ? compactionAt(workload, next) : undefined;
  const output = event?.summaryOutput ?? assumptions.summaryOutput;
  const { summaryCall } = compaction;
  if (summaryCall !== undefined) {
    const logged = tokensAt(calls, summaryCall);
    const missing = calls.flags[summaryCall] & PLACEHOLDER_OUTPUT ? Math.max(0, output - logged.output) : 0;
    return { logged, estimated: { ...noTokens(), output: missing } };
  }
  const history = compaction.position > 0 ? contextAt(calls, next - 1) : (compaction.preTokens ?? 0);
  const { flags } = workload.steps;
  const isCold = event !== undefined && (flags[next] & (EXPIRED | MISSED)) !== 0;
  const historyClass = !isCold ? 'cacheRead' : flags[next] & WRITE_BITS ? 'cacheWrite5m' : 'input';
  const estimated = { ...noTokens(), input: assumptions.instructionTokens, output };
  estimated[historyClass] += history;
  return { logged: noTokens(), estimated };
}

function rowFor(place: Place, compaction: Compaction, cycleEnd: number): CompactionRow {
  const { trace, workload, ratesOf, thread } = place;
  const { calls } = trace;
  const next = thread.start + compaction.position;
  const last = Math.max(thread.start, next - 1);
  const { logged, estimated } = summaryOf(place, compaction);
  const request = compaction.summaryCall === undefined ? estimated : logged;
  const rates = thread.end > thread.start ? ratesOf(compaction.summaryCall ?? last) : undefined;
  const estimatedUsd = rates ? usdOf(estimated, rates) : 0;
  const row: CompactionRow = {
    session: sessionNameOf(thread),
    epochSeconds: compaction.time,
    trigger: compaction.inferred ? 'inferred' : compaction.manual ? 'manual' : 'auto',
    beforeTokens: compaction.preTokens ?? (compaction.position > 0 ? contextAt(calls, last) : 0),
    warm: request.cacheRead > promptTokens(request) / 2,
    usd: rates && usdOf(logged, rates) + estimatedUsd,
    estimatedUsd,
  };
  if (next >= thread.end) return row;

  const rereads = place.rereadsIn(next, Math.min(next + STRETCH_CALLS, cycleEnd));
  row.afterTokens = contextAt(calls, next);
  row.filesReadAgain = thread.reads.length > 0 ? rereads.files : undefined;
  const laterRates = ratesOf(next);
  if (row.usd === undefined || !laterRates) return row;
  row.usd += freshUsd(
    tokensAt(calls, next),
    laterRates,
    (lossAt(trace, workload, thread, next)?.tokens ?? 0) + rereads.tokens,
  );
  row.paybackCalls = paybackCalls(row.usd, row.beforeTokens - row.afterTokens - rereads.tokens, laterRates);
  row.paidBack = thread.end - next >= (row.paybackCalls ?? Infinity);
  return row;
}

/** Each compaction in a history, oldest first. */
export function compactionRows(
  trace: Trace,
  workload: Workload,
  assumptions: Assumptions,
  ratesOf: RateFinder,
): CompactionRow[] {
  const rows = trace.threads
    .filter(({ compactions }) => compactions.length > 0)
    .flatMap((thread) => {
      const place = {
        trace,
        workload,
        assumptions,
        ratesOf,
        thread,
        rereadsIn: rereadFinder(workload.steps, trace.calls.tools, thread),
      };
      return thread.compactions.flatMap((compaction, i) => {
        const cycleEnd = thread.start + (thread.compactions[i + 1]?.position ?? thread.end - thread.start);
        return compaction.unbilled ? [] : [rowFor(place, compaction, cycleEnd)];
      });
    });
  return rows.sort((a, b) => a.epochSeconds - b.epochSeconds);
}
