import { z } from 'zod';
import { modelNamed } from '../../clients/index.js';
import type { PriceOverrides } from '../../pricing/overrides.js';
import { PriceList } from '../../pricing/price-list.js';
import { validate } from './validate.js';
import { multiple, rate, share, tokens } from './values.js';
import { loadYaml } from './yaml-file.js';

const RATES = { input: rate, output: rate, cacheRead: rate, cacheWrite5m: rate, cacheWrite1h: rate };

const tier = z.strictObject(RATES).partial().extend({ above: tokens });

const ratesSchema = z
  .strictObject({
    ...RATES,
    limit: tokens,
    tiers: z.array(tier).max(20).describe('The rates of a whole request whose prompt is above a size'),
    fast: multiple.describe("What fast mode, or OpenAI's priority tier, multiplies every rate by"),
    batch: multiple,
    flex: multiple,
  })
  .partial();

export const RATE_KEYS = Object.keys(ratesSchema.shape);

export const pricesSchema = ratesSchema
  .extend({ discount: share.optional(), models: z.record(z.string(), ratesSchema).optional() })
  .describe('Dollars per million tokens, or multiples of the input rate');

/** Rates at the top are for `model`. With none named, they are for every model. */
export function overridesOf(
  { discount, models: byName, ...rates }: z.output<typeof pricesSchema> = {},
  model?: string,
): PriceOverrides {
  const models = byName && Object.fromEntries(Object.entries(byName).map(([name, own]) => [modelNamed(name), own]));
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
