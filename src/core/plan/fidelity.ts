import { PRICE_DATE_SECONDS } from '../../pricing/supplement.js';
import { recordedUsd } from '../audit/spend.js';
import type { Setup } from '../replay/engine.js';
import { asRecorded } from '../replay/policies/as-recorded.js';
import { replay } from '../replay/replay.js';
import type { Trace } from '../trace/trace.js';
import type { Workload } from '../workload/workload.js';

/**
 * By what percentage a replay with the recorded compactions differs from the recorded calls. Both sides
 * use one price list, and neither holds anything estimated.
 */
export function replayErrorPercent(trace: Trace, recorded: Workload, setup: Setup): number | undefined {
  const actual = recordedUsd(trace, setup.prices, PRICE_DATE_SECONDS);
  const replayed = replay(recorded, { ...setup, policies: [asRecorded('omit')], cache: undefined }).usd;
  return actual > 0 ? 100 * (replayed / actual - 1) : undefined;
}
