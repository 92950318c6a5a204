import type { Prices } from '../../pricing/billing.js';
import { noTokens, promptTokens, type Rates, usdOf } from '../../pricing/tokens.js';
import { rereadFinder } from '../calibrate/rereads.js';
import { paybackCalls, priceCompaction } from '../outlook/one-compaction.js';
import type { ReplayRules } from '../replay/rules.js';
import { dateOf } from '../trace/clock.js';
import { firedWhenIdle } from '../trace/idle.js';
import {
  billingAt,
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
import { freshUsd, lossAt } from './losses.js';
import type { RateFinder } from './spend.js';

export interface CompactionRow {
  session: string;
  epochSeconds: number;
  day?: string;
  startedBy: 'auto' | 'idle' | 'manual' | 'inferred';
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

interface CompactionInputs {
  trace: Trace;
  workload: Workload;
  rules: Omit<ReplayRules, 'policies'>;
  /** The prices that apply at a time. */
  pricesOn(epochSeconds: number): Prices;
  ratesOf: RateFinder;
  thread: Thread;
  rereadsIn: ReturnType<typeof rereadFinder>;
}

const callBefore = (thread: Thread, { position }: Compaction): number => thread.start + Math.max(0, position - 1);

/** The summary request's dollars as logged, and those that have to be estimated. */
function summaryOf(
  inputs: CompactionInputs,
  compaction: Compaction,
  rates: Rates | undefined,
): { loggedUsd: number; estimatedUsd: number; warm: boolean } {
  const { trace, workload, rules, thread } = inputs;
  const { calls } = trace;
  const next = thread.start + compaction.position;
  const event = next < thread.end ? compactionAt(workload, next) : undefined;
  const summaryOutput = event?.summaryOutput ?? rules.assumptions.summaryOutput;
  const { summaryCall } = compaction;
  if (summaryCall !== undefined) {
    const logged = tokensAt(calls, summaryCall);
    const output = calls.flags[summaryCall] & PLACEHOLDER_OUTPUT ? Math.max(0, summaryOutput - logged.output) : 0;
    const [loggedUsd, estimatedUsd] = [logged, { ...noTokens(), output }].map((tokens) =>
      rates ? usdOf(tokens, rates) : 0,
    );
    return { loggedUsd, estimatedUsd, warm: logged.cacheRead > promptTokens(logged) / 2 };
  }
  const last = callBefore(thread, compaction);
  const warm = !event || event.idleSeconds !== undefined || (workload.steps.flags[next] & (EXPIRED | MISSED)) === 0;
  if (!rates) return { loggedUsd: 0, estimatedUsd: 0, warm };
  const contextTokens = compaction.position > 0 ? contextAt(calls, last) : (compaction.preTokens ?? 0);
  const { compacted } = priceCompaction(
    {
      billing: billingAt(trace, last),
      contextTokens,
      roundTokens: event ? workload.steps.growth[next] : 0,
      prefixTokens: 0,
      writes: workload.steps.flags[last] & WRITE_BITS,
      warm,
    },
    { ...rules, prices: inputs.pricesOn(calls.time[last]), assumptions: { ...rules.assumptions, summaryOutput } },
  );
  return { loggedUsd: 0, estimatedUsd: compacted.byCause.summaries, warm };
}

function rowFor(inputs: CompactionInputs, compaction: Compaction, cycleEnd: number): CompactionRow {
  const { trace, workload, ratesOf, thread } = inputs;
  const { calls } = trace;
  const next = thread.start + compaction.position;
  const last = callBefore(thread, compaction);
  const rates = thread.end > thread.start ? ratesOf(compaction.summaryCall ?? last) : undefined;
  const { loggedUsd, estimatedUsd, warm } = summaryOf(inputs, compaction, rates);
  const row: CompactionRow = {
    session: sessionNameOf(thread),
    epochSeconds: compaction.time,
    day: dateOf(trace, thread, compaction.time),
    startedBy: compaction.inferred
      ? 'inferred'
      : firedWhenIdle(calls, thread, compaction)
        ? 'idle'
        : compaction.manual
          ? 'manual'
          : 'auto',
    beforeTokens: compaction.preTokens ?? (compaction.position > 0 ? contextAt(calls, last) : 0),
    warm,
    usd: rates && loggedUsd + estimatedUsd,
    estimatedUsd,
  };
  if (next >= thread.end) return row;

  const rereads = inputs.rereadsIn(next, Math.min(next + STRETCH_CALLS, cycleEnd));
  row.afterTokens = contextAt(calls, next);
  row.filesReadAgain = thread.reads.length > 0 ? rereads.files : undefined;
  const laterRates = ratesOf(next);
  if (row.usd === undefined || !laterRates) return row;
  const rewrittenTokens = lossAt(trace, workload, thread, next)?.tokens ?? 0;
  row.usd += freshUsd(tokensAt(calls, next), laterRates, rewrittenTokens + rereads.tokens);
  row.paybackCalls = paybackCalls(row.usd, row.beforeTokens - row.afterTokens - rereads.tokens, laterRates);
  row.paidBack = thread.end - next >= (row.paybackCalls ?? Infinity);
  return row;
}

/** Prices each compaction in a history, oldest first. `modelIndex` is that of the model that wrote the summary. */
export function priceCompactions(
  history: Omit<CompactionInputs, 'thread' | 'rereadsIn'>,
): { row: CompactionRow; modelIndex: number }[] {
  const { trace, workload } = history;
  const priced = trace.threads
    .filter(({ compactions }) => compactions.length > 0)
    .flatMap((thread) => {
      const inputs = { ...history, thread, rereadsIn: rereadFinder(workload.steps, trace.calls.tools, thread) };
      return thread.compactions.flatMap((compaction, i) => {
        if (compaction.unbilled) return [];
        const cycleEnd = thread.start + (thread.compactions[i + 1]?.position ?? thread.end - thread.start);
        const modelIndex = trace.calls.model[compaction.summaryCall ?? callBefore(thread, compaction)];
        return [{ row: rowFor(inputs, compaction, cycleEnd), modelIndex }];
      });
    });
  return priced.sort((a, b) => a.row.epochSeconds - b.row.epochSeconds);
}
