import { PRICE_DATE_SECONDS } from '../../pricing/supplement.js';
import { recordedUsd } from '../audit/spend.js';
import { asRecorded } from '../replay/policies/as-recorded.js';
import { replay } from '../replay/replay.js';
import type { ReplayRules } from '../replay/rules.js';
import type { Trace } from '../trace/trace.js';
import type { Workload } from '../workload/workload.js';

/**
 * By what percentage a replay with the recorded compactions differs from the recorded calls. Both sides
 * use one price list, and neither holds anything estimated.
 */
export function replayErrorPercent(trace: Trace, recorded: Workload, rules: ReplayRules): number | undefined {
  const actual = recordedUsd(trace, rules.prices, PRICE_DATE_SECONDS);
  const replayed = replay(recorded, { ...rules, policies: [asRecorded('omit')], cache: undefined }).usd;
  return actual > 0 ? 100 * (replayed / actual - 1) : undefined;
}
