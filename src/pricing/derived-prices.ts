import { sum } from 'd3-array';
import { recordOf } from '../support/collections.js';
import type { Prices } from './billing.js';
import type { TokenClass } from './tokens.js';
import { TOKEN_CLASSES } from './tokens.js';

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

/** The sum of some price lists, each times a factor. They must have the same tiers. */
export function blendedPrices(parts: readonly { prices: Prices; factor: number }[]): Prices {
  return {
    webSearchUsd: 0,
    priceOf(billing, epochSeconds) {
      const each = parts.map(({ prices }) => prices.priceOf(billing, epochSeconds));
      const rateOf = (tier: number, name: TokenClass): number =>
        sum(parts, ({ factor }, i) => factor * (each[i]?.tiers[tier].rates[name] ?? 0));
      const tiers = each[0]?.tiers.map(({ aboveTokens }, tier) => ({
        aboveTokens,
        rates: recordOf(TOKEN_CLASSES, (name) => rateOf(tier, name)),
      }));
      return tiers && { ...each[0], tiers };
    },
  };
}
