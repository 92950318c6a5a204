import type { Prices } from '../../pricing/billing.js';
import type { ModelPrice } from '../../pricing/model-price.js';

/** One way that a subscription's meters might weigh tokens. Output always counts at the API's ratio to input. */
export interface Weighting {
  /** The chances of a set of weightings add up to one. */
  chance: number;
  /** A cached token as a share of a new one, with writes of either lifetime as new tokens. Without it, every ratio is the API's. */
  readWeight?: number;
}

/** Prices in which a dollar is a fixed part of a limit, if the meters weigh tokens this way. */
export function weightedPrices(prices: Prices, { readWeight }: Pick<Weighting, 'readWeight'>): Prices {
  const weighted = (price: ModelPrice): ModelPrice => ({
    ...price,
    tiers: price.tiers.map(({ aboveTokens, rates }) => {
      const { input, output } = rates;
      return {
        aboveTokens,
        rates:
          readWeight === undefined
            ? rates
            : { input, cacheRead: input * readWeight, cacheWrite5m: input, cacheWrite1h: input, output },
      };
    }),
  });
  return {
    webSearchUsd: 0,
    priceOf(billing, epochSeconds) {
      const price = prices.priceOf(billing, epochSeconds);
      return price && weighted(price);
    },
  };
}
