import { recordOf } from '../support/collections.js';
import { InputError, requireWithin } from '../support/errors.js';
import { completeRates, type ModelPrice } from './model-price.js';
import { type Rates, TOKEN_CLASSES, type TokenClass } from './tokens.js';

/** Dollars per million tokens, or a multiple of the input rate. */
export type RateOverride = number | { timesInput: number };
type RateOverrides = Partial<Record<TokenClass, RateOverride>>;

export interface ModelOverride extends RateOverrides {
  limit?: number;
  /** The rates of a whole request whose prompt is over a size. They replace the published tiers. */
  tiers?: (RateOverrides & { above: number })[];
  /** What a service multiplies every rate by. */
  fast?: number;
  batch?: number;
  flex?: number;
}

export interface PriceOverrides {
  /** A share taken off every rate: 0.2 is 20% off. */
  discount?: number;
  /** A share added to every rate: 0.2 is 20% more. */
  increase?: number;
  models?: Record<string, ModelOverride>;
  /** Applies to any model that `models` does not name. */
  everyModel?: ModelOverride;
}

export function checkOverrides({ discount = 0, increase = 0, models, everyModel }: PriceOverrides): void {
  requireWithin('discount', discount, 1, 'Write 20% off as 0.2');
  requireWithin('increase', increase, 100, 'Write 20% more as 0.2');
  const check = (name: string, value: unknown): void => {
    if (typeof value === 'object' && value !== null)
      for (const [key, inner] of Object.entries(value)) check(`${name}.${key}`, inner);
    else if (value !== undefined) requireWithin(name, value, 1e9);
  };
  check('models', models);
  check('everyModel', everyModel);
}

/** Cache rates that an override leaves out keep their proportion to the input rate. */
function overrideRates(override: RateOverrides, listed: Rates): Rates {
  const resolve = (rate: RateOverride | undefined, input: number): number | undefined =>
    typeof rate === 'object' ? rate.timesInput * input : rate;
  const input = resolve(override.input, listed.input) ?? listed.input;
  const inputChange = listed.input > 0 ? input / listed.input : 1;
  return recordOf(TOKEN_CLASSES, (name) =>
    name === 'input' ? input : (resolve(override[name], input) ?? listed[name] * (name === 'output' ? 1 : inputChange)),
  );
}

export function applyOverride(model: string, override: ModelOverride, listed?: ModelPrice): ModelPrice {
  const { input, output, limit, tiers: stated } = override;
  if (!listed && (typeof input !== 'number' || output === undefined))
    throw new InputError(`${model} has no published price, so give it both "input" and "output" rates.`);
  const [first] = listed?.tiers ?? [{ rates: completeRates({ input: Number(input), output: 0 }) }];
  const rates = overrideRates(override, first.rates);
  const above =
    stated?.map((tier) => ({ aboveTokens: tier.above, rates: overrideRates(tier, rates) })) ??
    // Published tiers keep their proportion to the first.
    (listed?.tiers.slice(1) ?? []).map(({ aboveTokens, rates: tierRates }) => ({
      aboveTokens,
      rates: recordOf(
        TOKEN_CLASSES,
        (name) => rates[name] * (first.rates[name] > 0 ? tierRates[name] / first.rates[name] : 1),
      ),
    }));
  return {
    tiers: [{ aboveTokens: 0, rates }, ...above.sort((a, b) => a.aboveTokens - b.aboveTokens)],
    limitTokens: limit ?? listed?.limitTokens,
  };
}
