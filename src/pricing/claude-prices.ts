// The build replaces this file with its value, so that the status line seldom has to load the price library.
import { modelsOf } from './catalogue.js';
import type { ModelPrice } from './model-price.js';
import { PriceList } from './price-list.js';

/** Today's standard price of each Claude model. */
export const CLAUDE_PRICES: [model: string, price: ModelPrice | undefined][] = modelsOf('anthropic').map((model) => [
  model,
  new PriceList().priceOf({ model }),
]);
