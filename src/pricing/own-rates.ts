import type { Prices } from './billing.js';
import { canonicalModel } from './model-id.js';
import { applyOverride, checkOverrides, type ModelOverride } from './overrides.js';

/** Prices for these models and no others. It prices no web search, and no service such as batch. */
export function pricesFromRates(models: Record<string, ModelOverride>): Prices {
  checkOverrides({ models });
  const prices = new Map(Object.entries(models).map(([id, rates]) => [canonicalModel(id), applyOverride(id, rates)]));
  return {
    priceOf: ({ model, service }) => (service ? undefined : prices.get(canonicalModel(model))),
    webSearchUsd: 0,
  };
}
