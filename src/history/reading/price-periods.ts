import type { TraceBuilder } from '../../core/trace/builder.js';
import { billingAt, billingKey } from '../../core/trace/trace.js';
import { dailyPriceChanges } from '../../pricing/catalogue.js';
import { followsClock } from '../../pricing/supplement.js';
import { entryOf } from '../../support/collections.js';
import { DAY_SECONDS } from '../../support/time.js';

/** Gives each call on a model whose price follows the clock the period that it was made in. An export has done so already. */
export function markPricePeriods(builder: TraceBuilder): void {
  const trace = builder.snapshot();
  const { calls } = trace;
  const changesByBilling = new Map<number, number[]>();
  for (const { start, end, exported } of builder.threads) {
    let [key, changes]: [number, number[]] = [-1, []];
    for (let row = start; row < end && exported === undefined; row++) {
      if (key !== billingKey(calls, row)) {
        key = billingKey(calls, row);
        changes = entryOf(changesByBilling, key, () => dailyPriceChanges(billingAt(trace, row)));
      }
      if (changes.length === 0 || !followsClock(trace.models[calls.model[row]], calls.time[row])) continue;
      const periodSeconds = changes.findLast((seconds) => seconds <= calls.time[row] % DAY_SECONDS);
      calls.terms[row] = builder.termsIndex({ ...trace.terms[calls.terms[row]], periodSeconds });
    }
  }
}
