import type { Prices } from './billing.js';
import type { ModelPrice } from './model-price.js';

/** The prices of one day, for callers that ask for today's. */
export function pricesAt(prices: Prices, epochSeconds: number | undefined): Prices {
  return { webSearchUsd: prices.webSearchUsd, priceOf: (billing) => prices.priceOf(billing, epochSeconds) };
}

/** Gives a model that is newer than the list its predecessor's price. Only ratios of what follows mean anything. */
export function withStandIns(prices: Prices): Prices {
  return {
    webSearchUsd: prices.webSearchUsd,
    priceOf: (billing, epochSeconds) =>
      prices.priceOf(billing, epochSeconds) ??
      prices.priceOf({ ...billing, model: prices.standInFor?.(billing.model) ?? billing.model }, epochSeconds),
  };
}

/**
 * What a read counts against a subscription's limits, by one fit that its authors call unsettled
 * (jonathanavis96/claude-usage-tracker, November 2026).
 */
const PLAN_READ_TIMES_INPUT = 0.011;

export function planWeighted(prices: Prices): Prices {
  const weighted = (price: ModelPrice): ModelPrice => ({
    ...price,
    tiers: price.tiers.map(({ aboveTokens, rates: { input, output } }) => ({
      aboveTokens,
      rates: {
        input,
        cacheRead: input * PLAN_READ_TIMES_INPUT,
        cacheWrite5m: input,
        cacheWrite1h: input,
        output,
      },
    })),
  });
  return {
    webSearchUsd: 0,
    priceOf(billing, epochSeconds) {
      const price = prices.priceOf(billing, epochSeconds);
      return price && weighted(price);
    },
  };
}
