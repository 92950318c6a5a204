import type { Prices } from './billing.js';
import { pricedName } from './model-id.js';
import { scalePrice } from './model-price.js';
import { applyOverride, type ModelOverride } from './overrides.js';
import { REGIONAL_MULTIPLE } from './supplement.js';

/** Prices for these models and no others. It prices no web search, and a service such as batch only at a stated multiple. */
export function pricesFromRates(models: Record<string, ModelOverride>): Prices {
  const byModel = new Map(
    Object.entries(models).map(([id, rates]) => [pricedName(id), { rates, price: applyOverride(id, rates) }]),
  );
  return {
    priceOf({ model, service, usOnly }) {
      const known = byModel.get(pricedName(model));
      const multiple = service ? known?.rates[service] : 1;
      if (!known || multiple === undefined) return undefined;
      return scalePrice(known.price, multiple * (usOnly ? REGIONAL_MULTIPLE : 1));
    },
    webSearchUsd: 0,
  };
}
