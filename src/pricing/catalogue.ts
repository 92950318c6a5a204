import { calcPrice, type ModelPrice as ListedPrice } from '@pydantic/genai-prices';
import { isClaude, modelVersion } from './model-id.js';
import { completeRates, type ModelPrice, type Tier } from './model-price.js';
import { EXTRA_MODEL_LIMIT_TOKENS, EXTRA_MODELS } from './supplement.js';

export interface PricePeriod {
  fromSeconds: number;
  price: ModelPrice;
}

const LISTED_KEYS = ['input_mtok', 'cache_read_mtok', 'cache_write_mtok', 'cache_write_1h_mtok', 'output_mtok'];

function tiersOf(listed: ListedPrice): Tier[] {
  const starts = LISTED_KEYS.map((key) => listed[key]).flatMap((price) =>
    typeof price === 'object' ? price.tiers.map((tier) => tier.start) : [],
  );
  return [...new Set([0, ...starts])]
    .sort((a, b) => a - b)
    .map((aboveTokens) => {
      const [input = 0, cacheRead, write, write1h, output = 0] = LISTED_KEYS.map((key) => {
        const price = listed[key];
        if (typeof price !== 'object') return price;
        return price.tiers.findLast((tier) => tier.start <= aboveTokens)?.price ?? price.base;
      });
      // A provider that lists no cache rate bills those tokens as plain input.
      const cacheWrite5m = write ?? input;
      const cacheWrite1h = write1h ?? cacheWrite5m;
      return { aboveTokens, rates: { input, cacheRead: cacheRead ?? input, cacheWrite5m, cacheWrite1h, output } };
    });
}

/** A model's published prices, oldest first. Empty when there are none. */
export function publishedPrices(model: string): PricePeriod[] {
  if (Object.hasOwn(EXTRA_MODELS, model)) {
    const tiers = [{ aboveTokens: 0, rates: completeRates(EXTRA_MODELS[model]) }];
    return [{ fromSeconds: 0, price: { tiers, limitTokens: EXTRA_MODEL_LIMIT_TOKENS } }];
  }
  const found = calcPrice({}, model, isClaude(model) ? { providerId: 'anthropic' } : {})?.model;
  // The library matches by prefix, which would give a future model the price of an older one.
  if (!found || (modelVersion(model) ?? modelVersion(found.id)) !== modelVersion(found.id)) return [];
  return (Array.isArray(found.prices) ? found.prices : [{ prices: found.prices }])
    .filter(({ constraint, prices }) => constraint?.type !== 'time_of_date' && prices.input_mtok !== undefined)
    .map(({ constraint, prices }) => ({
      fromSeconds: constraint?.type === 'start_date' ? Date.parse(constraint.start_date) / 1000 : 0,
      price: { tiers: tiersOf(prices), limitTokens: found.context_window },
    }));
}
