import { addTokens, noTokens, type Rates } from './tokens.js';

/** Rates for a whole request whose prompt, cached tokens included, is over `aboveTokens`. */
export interface Tier {
  aboveTokens: number;
  rates: Rates;
}

export interface ModelPrice {
  /** Ascending, and the first applies from zero. */
  tiers: Tier[];
  limitTokens?: number;
}

/** Multiples of the input rate, for a model that gives no cache rates. */
const CACHE_MULTIPLES = { cacheRead: 0.1, cacheWrite5m: 1.25, cacheWrite1h: 2 } as const;

export function completeRates(given: Partial<Rates> & Pick<Rates, 'input' | 'output'>): Rates {
  return {
    input: given.input,
    cacheRead: given.cacheRead ?? given.input * CACHE_MULTIPLES.cacheRead,
    cacheWrite5m: given.cacheWrite5m ?? given.input * CACHE_MULTIPLES.cacheWrite5m,
    cacheWrite1h: given.cacheWrite1h ?? given.input * CACHE_MULTIPLES.cacheWrite1h,
    output: given.output,
  };
}

export function tierIndex(tiers: readonly Pick<Tier, 'aboveTokens'>[], promptTokens: number): number {
  let index = tiers.length - 1;
  while (index > 0 && promptTokens <= tiers[index].aboveTokens) index--;
  return index;
}

export function ratesAt(price: ModelPrice, promptTokens: number): Rates {
  return price.tiers[tierIndex(price.tiers, promptTokens)].rates;
}

export function scalePrice(price: ModelPrice, factor: number): ModelPrice {
  const tiers = price.tiers.map((tier) => ({ ...tier, rates: addTokens(noTokens(), tier.rates, factor) }));
  return { ...price, tiers };
}
