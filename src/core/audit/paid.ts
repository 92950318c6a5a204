import { pricesAt } from '../../pricing/derived-prices.js';
import { noTokens, usdOf } from '../../pricing/tokens.js';
import { addTo } from '../../support/collections.js';
import { calibrate } from '../calibrate/calibrate.js';
import type { ReplayRules } from '../replay/rules.js';
import type { Trace } from '../trace/trace.js';
import { type Workload, withThreads } from '../workload/workload.js';
import { type CompactionRow, priceCompactions } from './compactions.js';
import { priceCalls, rateFinder } from './spend.js';

export interface Unlogged {
  usd: number;
  summaryUsd: number;
  outputUsd: number;
  outputTokens: number;
}

export interface Payment {
  recordedUsd: number;
  /** What was billed and not logged. */
  estimated: Unlogged;
  /** By model id, estimates included, so it adds up to `recordedUsd + estimated.usd`. */
  usdByModel: Map<string, number>;
  compactions: CompactionRow[];
}

/** What one client's history cost, at the prices of each call's day. `measuredOn` shows what a summary costs, where it is not logged. */
export function paidFor(
  trace: Trace,
  workload: Workload,
  { profile, prices }: Pick<ReplayRules, 'profile' | 'prices'>,
  measuredOn?: Workload,
): Payment {
  const { calls, models, threads } = trace;
  const ratesOf = rateFinder(trace, prices);
  const usdByModel = new Map<string, number>();
  let [recordedUsd, summaryUsd, outputUsd, outputTokens] = [0, 0, 0, 0];
  for (const thread of threads) {
    priceCalls(trace, thread, ratesOf, prices.webSearchUsd, ({ row, rates, usd }) => {
      // A summary's missing output is estimated with its compaction, from the length of its text.
      const output = thread.kind === 'summary' ? 0 : calls.unloggedOutput[row];
      const unloggedUsd = rates && output > 0 ? usdOf({ ...noTokens(), output }, rates) : 0;
      recordedUsd += usd;
      outputTokens += output;
      outputUsd += unloggedUsd;
      addTo(usdByModel, models[calls.model[row]], usd + unloggedUsd);
    });
  }
  const compactions = threads.some((thread) => thread.compactions.length > 0)
    ? priceCompactions({
        trace,
        workload,
        rules: { profile, prices, assumptions: calibrate(measuredOn ?? workOf(trace, workload), profile).assumptions },
        pricesOn: (seconds) => pricesAt(prices, seconds || undefined),
        ratesOf,
      })
    : [];
  for (const { row, modelIndex } of compactions) {
    summaryUsd += row.estimatedUsd;
    if (row.estimatedUsd > 0) addTo(usdByModel, models[modelIndex], row.estimatedUsd);
  }
  return {
    recordedUsd,
    estimated: { usd: summaryUsd + outputUsd, summaryUsd, outputUsd, outputTokens },
    usdByModel,
    compactions: compactions.map(({ row }) => row),
  };
}

/** The workload may hold other clients' threads too. */
function workOf(trace: Trace, workload: Workload): Workload {
  const threads = new Set(trace.threads);
  return withThreads(workload, ({ recorded }) => recorded !== undefined && threads.has(recorded));
}
