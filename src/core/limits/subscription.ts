import type { Prices } from '../../pricing/billing.js';
import type { Profile } from '../replay/profile.js';
import type { Trace } from '../trace/trace.js';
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

export function subscriptionOf(_trace: Trace, { profile }: { profile: Profile; prices: Prices }): Subscription {
  return { hasReadings: false, measured: false, weightings: profile.limitPrior, overageUsd: () => 0 };
}
