import { billingName, type Prices } from '../../pricing/billing.js';
import { type ModelPrice, ratesAt } from '../../pricing/model-price.js';
import { type Rates, type Tokens, usdOf } from '../../pricing/tokens.js';
import { addTo } from '../../support/collections.js';
import { DAY_SECONDS, utcDayOf } from '../../support/time.js';
import {
  BILLING_KEYS,
  billingAt,
  billingKey,
  contextAt,
  isBilled,
  type Thread,
  type Trace,
  tokensAt,
} from '../trace/trace.js';

export type RateFinder = (row: number) => Rates | undefined;

/** Gives the rates on the day of a call, or today's rates for every call. Each model and day is looked up once. */
export function rateFinder(trace: Trace, prices: Prices, today = false): RateFinder {
  const { calls } = trace;
  const known = new Map<number, ModelPrice | undefined>();
  let lastKey = -1;
  let price: ModelPrice | undefined;
  return (row) => {
    const day = today ? 0 : utcDayOf(calls.time[row]);
    const key = day * BILLING_KEYS + billingKey(calls, row);
    if (key !== lastKey) {
      if (!known.has(key)) known.set(key, prices.priceOf(billingAt(trace, row), day * DAY_SECONDS || undefined));
      price = known.get(key);
      lastKey = key;
    }
    return price && ratesAt(price, contextAt(calls, row));
  };
}

export interface PricedCall {
  row: number;
  tokens: Tokens;
  /** Missing for a model with no price. */
  rates: Rates | undefined;
  searchUsd: number;
  /** The tokens and the web searches together. */
  usd: number;
}

/** Visits each billed call of a thread with its recorded cost. Every total of recorded cost comes from this loop. */
export function priceCalls(
  { calls }: Trace,
  { start, end }: Pick<Thread, 'start' | 'end'>,
  ratesOf: RateFinder,
  usdPerSearch: number,
  visit: (call: PricedCall) => void,
): void {
  for (let row = start; row < end; row++) {
    if (!isBilled(calls, row)) continue;
    const tokens = tokensAt(calls, row);
    const rates = ratesOf(row);
    const searchUsd = calls.webSearches[row] * usdPerSearch;
    visit({ row, tokens, rates, searchUsd, usd: (rates ? usdOf(tokens, rates) : 0) + searchUsd });
  }
}

export interface UnpricedModel {
  model: string;
  /** The model's share of all the tokens in the history. */
  tokenPercent: number;
}

export function unpricedModels(trace: Trace, prices: Prices): UnpricedModel[] {
  const { calls } = trace;
  const ratesOf = rateFinder(trace, prices, true);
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
