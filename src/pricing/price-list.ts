import { entryOf, recordOf } from '../support/collections.js';
import { InputError } from '../support/errors.js';
import { type PricePeriod, publishedPrices } from './catalogue.js';
import { canonicalModel } from './model-id.js';
import { completeRates, type ModelPrice, scalePrice } from './model-price.js';
import { FAST_MULTIPLES, PRICE_DATE, US_ONLY_MULTIPLE } from './supplement.js';
import { type Rates, TOKEN_CLASSES, type TokenClass } from './tokens.js';

/** Dollars per million tokens, or a multiple of the input rate. */
export type RateOverride = number | { timesInput: number };
export type ModelOverride = Partial<Record<TokenClass, RateOverride>> & { limit?: number };

export interface PriceOverrides {
  /** A share taken off every rate: 0.2 is 20% off. */
  discount?: number;
  models?: Record<string, ModelOverride>;
  /** Applies to any model that `models` does not name. */
  everyModel?: ModelOverride;
}

/** Everything about a call that decides its rates, apart from its date and size. */
export interface Billing {
  model: string;
  fast?: boolean;
  usOnly?: boolean;
}

export const PRICE_DATE_SECONDS = Date.parse(PRICE_DATE) / 1000;
const published = new Map<string, PricePeriod[]>();

/** Cache rates that an override leaves out keep their proportion to the input rate. */
function overrideRates(override: ModelOverride, listed: Rates): Rates {
  const resolve = (rate: RateOverride | undefined, input: number): number | undefined =>
    typeof rate === 'object' ? rate.timesInput * input : rate;
  const input = resolve(override.input, listed.input) ?? listed.input;
  const inputChange = listed.input > 0 ? input / listed.input : 1;
  return recordOf(TOKEN_CLASSES, (name) =>
    name === 'input' ? input : (resolve(override[name], input) ?? listed[name] * (name === 'output' ? 1 : inputChange)),
  );
}

function applyOverride(model: string, override: ModelOverride, listed?: ModelPrice): ModelPrice {
  const limitTokens = override.limit ?? listed?.limitTokens;
  if (!listed) {
    if (typeof override.input !== 'number' || override.output === undefined) {
      throw new InputError(`${model} has no published price, so give it both "input" and "output" rates.`);
    }
    const rates = overrideRates(override, completeRates({ input: override.input, output: 0 }));
    return { tiers: [{ aboveTokens: 0, rates }], limitTokens };
  }
  // Higher tiers keep their proportion to the first.
  const first = listed.tiers[0].rates;
  const rates = overrideRates(override, first);
  const tiers = listed.tiers.map((tier) => ({
    ...tier,
    rates: recordOf(TOKEN_CLASSES, (name) => rates[name] * (first[name] > 0 ? tier.rates[name] / first[name] : 1)),
  }));
  return { tiers, limitTokens };
}

/** Published prices with the user's overrides on top. */
export class PriceList {
  private readonly overrides: PriceOverrides;
  private readonly byModel: Map<string, ModelOverride>;

  constructor(overrides: PriceOverrides = {}) {
    this.overrides = overrides;
    this.byModel = new Map(Object.entries(overrides.models ?? {}).map(([id, own]) => [canonicalModel(id), own]));
  }

  /** The price on a date, by default that of the price list. Undefined means unpriced, never free. */
  priceOf(billing: Billing, epochSeconds = PRICE_DATE_SECONDS): ModelPrice | undefined {
    const model = canonicalModel(billing.model);
    const periods = entryOf(published, model, () => publishedPrices(model));
    const listed = (periods.findLast((period) => period.fromSeconds <= epochSeconds) ?? periods[0])?.price;
    const override = this.byModel.get(model) ?? this.overrides.everyModel;
    const price = override ? applyOverride(model, override, listed) : listed;
    const speed = billing.fast ? FAST_MULTIPLES[model] : 1;
    if (!price || typeof speed !== 'number') return undefined;
    return scalePrice(price, speed * (billing.usOnly ? US_ONLY_MULTIPLE : 1) * (1 - (this.overrides.discount ?? 0)));
  }
}

export function billingName({ model, fast }: Billing): string {
  return fast ? `${model} (fast)` : model;
}
