import { max, quantile, sort, sum } from 'd3-array';
import type { Config } from '../core/config/config.js';
import { billFor, configure } from '../core/config/configure.js';
import { replaySessions } from '../core/replay/replay.js';
import type { Bill, BillLine } from '../core/replay/tally.js';
import { CAUSES } from '../core/replay/tally.js';
import { addTokens, noTokens } from '../pricing/tokens.js';
import { recordOf } from '../support/collections.js';
import type { Measurement } from './result.js';
import type { Variant } from './variant.js';

/** What a variant costs, as it is or with some values of its config replaced. */
export function measure(variant: Variant, changes?: Config): { measurement: Measurement; lines(): BillLine[] } {
  const { work, config, counterUsd } = variant;
  const changed = { ...config, ...changes };
  const { workload, rules } = changes ? configure(work, changed) : variant;
  const { compactions = 0, droppedShares = 0, waitSeconds = 0 } = counterUsd;
  const extrasOf = (bill: Bill): { penalty: number; waiting: number } => ({
    penalty: bill.compactions * compactions + bill.droppedShares * droppedShares,
    waiting: bill.waitSeconds * waitSeconds,
  });
  const month = work.recorded?.month;
  const costOf = (bill: Bill): number => {
    const { penalty, waiting } = extrasOf(bill);
    return bill.usd + penalty + waiting;
  };
  const draws = new Array<number>(work.draws).fill(0);
  let [dearestSessionUsd, mostCompactionsInASession] = [0, 0];
  const { ledger, total } = replaySessions(workload, rules, (bill, session) => {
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
      usdPerMonth: month && month.share * costOf(month.work ? billFor(month.work, changed) : bill),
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

/** What several people's work comes to together. */
export function addMeasurements(parts: readonly Measurement[]): Measurement {
  const total = (pick: (part: Measurement) => number | undefined): number => sum(parts, pick);
  const problem = parts.find((part) => part.problem)?.problem;
  const counts = ['usd', 'calls', 'compactions', 'edits', 'webSearches', 'waitSeconds'] as const;
  const causes = [...CAUSES, 'penalty', 'waiting'] as const;
  return {
    ...recordOf(counts, (name) => total((part) => part[name])),
    byCause: recordOf(causes, (cause) => total((part) => part.byCause[cause])),
    usdPerMonth: parts[0].usdPerMonth && total((part) => part.usdPerMonth),
    tokens: parts.reduce((tokens, part) => addTokens(tokens, part.tokens), noTokens()),
    above200kPercent: total((part) => part.above200kPercent * part.calls) / total((part) => part.calls) || 0,
    feasible: problem === undefined,
    problem,
    dearestSessionUsd: max(parts, (part) => part.dearestSessionUsd) ?? 0,
    mostCompactionsInASession: max(parts, (part) => part.mostCompactionsInASession) ?? 0,
    unpriced: sort(new Set(parts.flatMap((part) => part.unpriced))),
  };
}
