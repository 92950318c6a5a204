import type { Prices } from '../../pricing/billing.js';
import { priceCalls, rateFinder } from '../audit/spend.js';
import type { Profile } from '../replay/profile.js';
import { OVERAGE, type Trace } from '../trace/trace.js';
import { bestFit, fitReadings, storedFitsOf } from './fit.js';
import { pointsPerUsd } from './usage.js';
import type { Weighting } from './weighting.js';

/** What one person's logs from one client show of their subscription. */
export interface Subscription {
  /** The logs hold a reading of a meter, or a limit that was hit. */
  hasReadings: boolean;
  /** The weight of a read was fitted to those readings. Otherwise `weightings` is the client's prior. */
  measured: boolean;
  /** What the weight could be, as at most five cases. Where the weekly meter's size is known, each has the points of it that one dollar of its `weightedPrices` uses. */
  weightings: readonly (Weighting & { weekPercentPerUsd?: number })[];
  /** The fitted weight and its 95% interval. */
  readWeight?: number;
  interval?: [number, number];
  /** What the calls in a part of the history cost that were made past a limit, and so were paid for. */
  overageUsd(part: Trace): number;
}

function overageUsd(trace: Trace, prices: Prices): number {
  const { flags } = trace.calls;
  const ratesOf = rateFinder(trace, prices);
  let total = 0;
  for (const thread of trace.threads) {
    if (!flags.subarray(thread.start, thread.end).some((bits) => bits & OVERAGE)) continue;
    priceCalls(trace, thread, ratesOf, prices.webSearchUsd, ({ row, usd }) => {
      if (flags[row] & OVERAGE) total += usd;
    });
  }
  return total;
}

/** `trace` is one person's history from one client. Its dates select the readings, and other selections don't. */
export function subscriptionOf(trace: Trace, { profile, prices }: { profile: Profile; prices: Prices }): Subscription {
  const fit = bestFit([fitReadings(trace, prices) ?? [], storedFitsOf(trace)].flat());
  const { weight, week } = fit ?? {};
  const weightings =
    weight?.cases.map((readWeight) => ({ chance: 1 / weight.cases.length, readWeight })) ?? profile.limitPrior;
  return {
    hasReadings: fit !== undefined,
    measured: weight !== undefined,
    weightings: week
      ? weightings.map((one) => ({ ...one, weekPercentPerUsd: pointsPerUsd(week, one.readWeight) }))
      : weightings,
    readWeight: weight?.readWeight,
    interval: weight?.interval,
    overageUsd: (part) => overageUsd(part, prices),
  };
}
