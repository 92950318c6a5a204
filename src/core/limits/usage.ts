import type { Prices } from '../../pricing/billing.js';
import { usdOf } from '../../pricing/tokens.js';
import { rateFinder } from '../audit/spend.js';
import type { MeterSize, Usage } from '../trace/meters.js';
import { OVERAGE, type Trace, tokensAt } from '../trace/trace.js';
import { type Weighting, weightedPrices } from './weighting.js';

export const noUsage = (): Usage => ({ newUsd: 0, cachedUsd: 0, apiUsd: 0 });

export function addUsage(total: Usage, more: Usage, times = 1): Usage {
  total.newUsd += more.newUsd * times;
  total.cachedUsd += more.cachedUsd * times;
  total.apiUsd += more.apiUsd * times;
  return total;
}

/** What some usage costs at a weighting's `weightedPrices`. */
export function weightedUsd({ newUsd, cachedUsd, apiUsd }: Usage, readWeight: Weighting['readWeight']): number {
  return readWeight === undefined ? apiUsd : newUsd + readWeight * cachedUsd;
}

export function pointsPerUsd(size: MeterSize, readWeight: Weighting['readWeight']): number {
  return size.points / weightedUsd(size, readWeight);
}

/** Gives nothing for a call that is overage or has no price. */
export type UsageFinder = (row: number) => Usage | undefined;

/** Prices are today's, as they are in a plan. */
export function usageFinder(trace: Trace, prices: Prices): UsageFinder {
  const apiRatesOf = rateFinder(trace, prices, true);
  const newRatesOf = rateFinder(trace, weightedPrices(prices, { readWeight: 0 }), true);
  return (row) => {
    const [apiRates, newRates] = [apiRatesOf(row), newRatesOf(row)];
    if (!apiRates || !newRates || trace.calls.flags[row] & OVERAGE) return undefined;
    const tokens = tokensAt(trace.calls, row);
    tokens.output += trace.calls.unloggedOutput[row];
    return {
      newUsd: usdOf(tokens, newRates),
      cachedUsd: (tokens.cacheRead * apiRates.input) / 1e6,
      apiUsd: usdOf(tokens, apiRates),
    };
  };
}
