import { billingName, type Prices } from '../../pricing/billing.js';
import { type ModelPrice, ratesAt } from '../../pricing/model-price.js';
import { PRICE_DATE_SECONDS } from '../../pricing/supplement.js';
import { type Rates, usdOf } from '../../pricing/tokens.js';
import { addTo } from '../../support/collections.js';
import { DAY_SECONDS } from '../../support/time.js';
import { BILLING_KEYS, billingAt, billingKey, contextAt, isBilled, type Trace, tokensAt } from '../trace/trace.js';

export type RateFinder = (row: number) => Rates | undefined;

/** Gives a call's rates on its own day, or on one date for all. Each model and day is looked up once. */
export function rateFinder(trace: Trace, prices: Prices, atSeconds?: number): RateFinder {
  const { calls } = trace;
  const known = new Map<number, ModelPrice | undefined>();
  let lastKey = -1;
  let price: ModelPrice | undefined;
  return (row) => {
    const day = Math.floor((atSeconds ?? (calls.time[row] || PRICE_DATE_SECONDS)) / DAY_SECONDS);
    const key = day * BILLING_KEYS + billingKey(calls, row);
    if (key !== lastKey) {
      if (!known.has(key))
        known.set(key, prices.priceOf(billingAt(trace, row), atSeconds === undefined ? day * DAY_SECONDS : undefined));
      price = known.get(key);
      lastKey = key;
    }
    return price && ratesAt(price, contextAt(calls, row));
  };
}

export function recordedUsd(trace: Trace, prices: Prices, atSeconds?: number): number {
  const ratesOf = rateFinder(trace, prices, atSeconds);
  let usd = 0;
  for (const { start, end } of trace.threads) {
    for (let row = start; row < end; row++) {
      const rates = isBilled(trace.calls, row) ? ratesOf(row) : undefined;
      if (isBilled(trace.calls, row)) usd += trace.calls.webSearches[row] * prices.webSearchUsd;
      if (rates) usd += usdOf(tokensAt(trace.calls, row), rates);
    }
  }
  return usd;
}

export interface UnpricedModel {
  model: string;
  /** Of all the tokens in the history. */
  tokenPercent: number;
}

export function unpricedModels(trace: Trace, prices: Prices): UnpricedModel[] {
  const { calls } = trace;
  const ratesOf = rateFinder(trace, prices, PRICE_DATE_SECONDS);
  const unpriced = new Map<string, number>();
  let all = 0;
  for (const { start, end } of trace.threads) {
    for (let row = start; row < end; row++) {
      if (!isBilled(calls, row)) continue;
      const tokens = contextAt(calls, row) + calls.output[row];
      all += tokens;
      if (!ratesOf(row)) addTo(unpriced, billingName(billingAt(trace, row)), tokens);
    }
  }
  return [...unpriced.keys()]
    .sort()
    .map((model) => ({ model, tokenPercent: (100 * (unpriced.get(model) ?? 0)) / all || 0 }));
}
