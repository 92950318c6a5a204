import { quantile } from 'd3-array';
import { replaySessions } from '../core/replay/replay.js';
import type { ReplayRules } from '../core/replay/rules.js';
import type { Bill, BillLine, Cause } from '../core/replay/tally.js';
import type { Tokens } from '../pricing/tokens.js';
import type { Variant } from './variant.js';

/** What a variant costs. For a random workload, each figure is the mean of its draws. */
export interface Measurement {
  /** Tokens and extras together. */
  usd: number;
  byCause: Record<Cause | 'penalty' | 'waiting', number>;
  /** By the last 30 days of the traces. Missing for synthetic work, and for under a week. */
  usdPerMonth?: number;
  tokens: Tokens;
  calls: number;
  compactions: number;
  /** Changes to the context that need no summary, such as clearing tool results. */
  edits: number;
  webSearches: number;
  waitSeconds: number;
  above200kPercent: number;
  /** False when a context overflows the model, or the client would thrash. */
  feasible: boolean;
  problem?: 'overflows' | 'thrashes';
  /** The tenth and ninetieth percentile of a random workload's draws. */
  spread?: [number, number];
  dearestSessionUsd: number;
  mostCompactionsInASession: number;
  unpriced: string[];
}

export function measure(
  { work, workload, counterUsd, ...variant }: Variant,
  rules: ReplayRules = variant.rules,
): { measurement: Measurement; lines(): BillLine[] } {
  const { compactions = 0, droppedShares = 0, waitSeconds = 0 } = counterUsd;
  const extrasOf = (bill: Bill): { penalty: number; waiting: number } => ({
    penalty: bill.compactions * compactions + bill.droppedShares * droppedShares,
    waiting: bill.waitSeconds * waitSeconds,
  });
  const weights = work.recorded?.monthlyWeights;
  let usdPerMonth = 0;
  const costOf = (bill: Bill): number => {
    const { penalty, waiting } = extrasOf(bill);
    return bill.usd + penalty + waiting;
  };
  const draws = new Array<number>(work.draws).fill(0);
  let [dearestSessionUsd, mostCompactionsInASession] = [0, 0];
  const { ledger, total } = replaySessions(workload, rules, (bill, session) => {
    usdPerMonth += costOf(bill) * (weights?.get(session) ?? 0);
    draws[work.draws > 1 ? Math.floor(session / work.sessions) : 0] += costOf(bill);
    dearestSessionUsd = Math.max(dearestSessionUsd, costOf(bill));
    mostCompactionsInASession = Math.max(mostCompactionsInASession, bill.compactions);
  });
  const mean = total.map((value) => value / work.draws);
  const bill = ledger.bill(mean);
  const problem = bill.overflows > 0 ? 'overflows' : bill.thrashes > 0 ? 'thrashes' : undefined;
  return {
    measurement: {
      usd: costOf(bill),
      byCause: { ...bill.byCause, ...extrasOf(bill) },
      usdPerMonth: weights && usdPerMonth,
      tokens: bill.tokens,
      calls: bill.calls,
      compactions: bill.compactions,
      edits: bill.edits,
      webSearches: bill.webSearches,
      waitSeconds: bill.waitSeconds,
      above200kPercent: (100 * bill.callsAbove200k) / bill.calls || 0,
      feasible: problem === undefined,
      problem,
      spread: work.draws > 1 ? [quantile(draws, 0.1) ?? 0, quantile(draws, 0.9) ?? 0] : undefined,
      dearestSessionUsd,
      mostCompactionsInASession,
      unpriced: bill.unpriced,
    },
    lines: () => ledger.lines(mean),
  };
}
