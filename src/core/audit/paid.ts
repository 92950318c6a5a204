import { sum } from 'd3-array';
import { pricesAt } from '../../pricing/derived-prices.js';
import { noTokens, usdOf } from '../../pricing/tokens.js';
import { calibrate } from '../calibrate/calibrate.js';
import type { ReplayRules } from '../replay/rules.js';
import { isBilled, type Trace, tokensAt } from '../trace/trace.js';
import { type Workload, withThreads } from '../workload/workload.js';
import { type CompactionRow, compactionRows } from './compactions.js';
import { rateFinder } from './spend.js';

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
  compactions: CompactionRow[];
}

/** What one client's history cost, at the prices of each call's day or else at today's. */
export function paidFor(
  trace: Trace,
  workload: Workload,
  { profile, prices }: Pick<ReplayRules, 'profile' | 'prices'>,
  today = false,
): Payment {
  const { calls } = trace;
  const ratesOf = rateFinder(trace, prices, today);
  let [recordedUsd, outputUsd, outputTokens] = [0, 0, 0];
  for (const { start, end, kind } of trace.threads) {
    for (let row = start; row < end; row++) {
      if (!isBilled(calls, row)) continue;
      const rates = ratesOf(row);
      // A summary's missing output is estimated with its compaction, from the length of its text.
      const output = kind === 'summary' ? 0 : calls.unloggedOutput[row];
      outputTokens += output;
      recordedUsd += calls.webSearches[row] * prices.webSearchUsd + (rates ? usdOf(tokensAt(calls, row), rates) : 0);
      if (rates && output > 0) outputUsd += usdOf({ ...noTokens(), output }, rates);
    }
  }
  const compacts = trace.threads.some((thread) => thread.compactions.length > 0);
  const own = new Set(trace.threads);
  const compactions = compacts
    ? compactionRows({
        trace,
        workload,
        rules: {
          profile,
          prices,
          assumptions: calibrate(
            withThreads(workload, ({ recorded }) => recorded !== undefined && own.has(recorded)),
            profile,
          ).assumptions,
        },
        pricesOn: (seconds) => pricesAt(prices, today ? undefined : seconds || undefined),
        ratesOf,
      })
    : [];
  const summaryUsd = sum(compactions, (row) => row.estimatedUsd);
  return { recordedUsd, estimated: { usd: summaryUsd + outputUsd, summaryUsd, outputUsd, outputTokens }, compactions };
}
