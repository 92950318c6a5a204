import { z } from 'zod';
import { modelNamed } from '../../clients/index.js';
import type { ModelOverride, PriceOverrides, RateOverride } from '../../pricing/overrides.js';
import { PriceList } from '../../pricing/price-list.js';
import { validate } from './validate.js';
import { increase, multiple, rate, share, tokens } from './values.js';
import { loadYaml } from './yaml-file.js';

/**
 * The keys of one model's price. The caller says how each kind of value is read, since a scenario has text such as
 * `0.1x` and `200k` where a baseline has the values that came of it.
 */
export function modelPriceSchema(
  rate: z.ZodType<RateOverride>,
  tokens: z.ZodType<number>,
  multiple: z.ZodType<number>,
) {
  const rates = { input: rate, output: rate, cacheRead: rate, cacheWrite5m: rate, cacheWrite1h: rate };
  const tier = z.strictObject(rates).partial().extend({ above: tokens });
  return z
    .strictObject({
      ...rates,
      limit: tokens,
      tiers: z.array(tier).max(20).describe('The rates of a whole request whose prompt is above a size'),
      fast: multiple.describe("What fast mode, or OpenAI's priority tier, multiplies every rate by"),
      batch: multiple,
      flex: multiple,
    } satisfies Record<keyof ModelOverride, z.ZodType>)
    .partial();
}

const ratesSchema = modelPriceSchema(rate, tokens, multiple);

export const RATE_KEYS = Object.keys(ratesSchema.shape);

export const pricesSchema = ratesSchema
  .extend({
    discount: share.describe('A share taken off every price').optional(),
    increase: increase.describe('A share added to every price').optional(),
    models: z.record(z.string(), ratesSchema).optional(),
  })
  .describe('Dollars per million tokens, or multiples of the input rate');

/** Top-level rates apply to `model`, or to every model if none is named. */
export function overridesOf(
  { discount, increase, models: byName, ...rates }: z.output<typeof pricesSchema> = {},
  model?: string,
): PriceOverrides {
  const models = byName && Object.fromEntries(Object.entries(byName).map(([name, price]) => [modelNamed(name), price]));
  if (Object.keys(rates).length === 0) return { discount, increase, models };
  return model === undefined
    ? { discount, increase, models, everyModel: rates }
    : { discount, increase, models: { [model]: rates, ...models } };
}

/** Reads a YAML or JSON file that has the same keys as a scenario's `prices`. */
export function readPriceFile(path: string): PriceList {
  const file = loadYaml(path);
  return new PriceList(overridesOf(validate(pricesSchema, file.value, file.placeOf)));
}
