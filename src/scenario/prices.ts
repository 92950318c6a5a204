import { z } from 'zod';
import { PriceList, type PriceOverrides } from '../pricing/price-list.js';
import { validate } from './validate.js';
import { rate, share, tokens } from './values.js';
import { loadYaml } from './yaml-file.js';

const ratesSchema = z
  .strictObject({ input: rate, output: rate, cacheRead: rate, cacheWrite5m: rate, cacheWrite1h: rate, limit: tokens })
  .partial();

export const pricesSchema = ratesSchema
  .extend({ discount: share.optional(), models: z.record(z.string(), ratesSchema).optional() })
  .describe('Dollars per million tokens, or multiples of the input rate');

/** Rates at the top are for `model`. With none named, they are for every model. */
export function overridesOf(
  { discount, models, ...rates }: z.output<typeof pricesSchema> = {},
  model?: string,
): PriceOverrides {
  if (Object.keys(rates).length === 0) return { discount, models };
  return model === undefined
    ? { discount, models, everyModel: rates }
    : { discount, models: { [model]: rates, ...models } };
}

/** A YAML or JSON file with what a scenario has under `prices`. */
export function readPriceFile(path: string): PriceList {
  const file = loadYaml(path);
  return new PriceList(overridesOf(validate(pricesSchema, file.value, file.placeOf)));
}
