import { DAY_SECONDS } from '../support/time.js';
import { type Billing, type Prices, termsIn } from './billing.js';
import { predecessorOf, publishedPrice } from './catalogue.js';
import { canonicalModel, identify, pricedName } from './model-id.js';
import { type ModelPrice, scalePrice } from './model-price.js';
import { applyOverride, checkOverrides, type ModelOverride, type PriceOverrides } from './overrides.js';
import { PRICE_DATE_SECONDS, REGIONAL_MULTIPLE, serviceMultiple, WEB_SEARCH_USD } from './supplement.js';

/** A look-up takes 90 µs, so each is made once. */
const lookedUp = new Map<string, ModelPrice | undefined>();

function published(billing: Billing, epochSeconds: number): ModelPrice | undefined {
  const key = `${billing.model} ${billing.provider} ${billing.service} ${epochSeconds}`;
  if (!lookedUp.has(key)) lookedUp.set(key, publishedPrice(billing, epochSeconds));
  return lookedUp.get(key);
}

/** An override states the standard rates, and a service keeps its published proportion to them. */
function overridden(billing: Billing, override: ModelOverride, epochSeconds: number): ModelPrice | undefined {
  const { model, service } = billing;
  const standard = published({ ...billing, service: undefined }, epochSeconds);
  const price = applyOverride(model, override, standard);
  if (!service) return price;
  const listed = published(billing, epochSeconds);
  const proportion = listed && standard && listed.tiers[0].rates.input / standard.tiers[0].rates.input;
  const multiple = override[service] ?? (proportion || serviceMultiple(model, service));
  return multiple === undefined ? undefined : scalePrice(price, multiple);
}

/** Published prices with the user's overrides on top. */
export class PriceList implements Prices {
  readonly webSearchUsd: number;
  private readonly multiple: number;
  private readonly everyModel: ModelOverride | undefined;
  private readonly byModel: Map<string, ModelOverride>;

  constructor(overrides: PriceOverrides = {}) {
    checkOverrides(overrides);
    this.multiple = (1 - (overrides.discount ?? 0)) * (1 + (overrides.increase ?? 0));
    this.webSearchUsd = WEB_SEARCH_USD * this.multiple;
    this.everyModel = overrides.everyModel;
    this.byModel = new Map(Object.entries(overrides.models ?? {}).map(([id, override]) => [pricedName(id), override]));
  }

  standInFor(model: string): string | undefined {
    return this.priceOf({ model }) ? undefined : predecessorOf(canonicalModel(model));
  }

  /** The price on a date, by default that of the price list. */
  priceOf(given: Billing, epochSeconds?: number): ModelPrice | undefined {
    const billing = { ...identify(given.model), model: pricedName(given.model), ...termsIn(given) };
    const day = epochSeconds === undefined ? undefined : (billing.priceDay ?? Math.floor(epochSeconds / DAY_SECONDS));
    const time = (day === undefined ? PRICE_DATE_SECONDS : day * DAY_SECONDS) + (billing.periodSeconds ?? 0);
    const override = this.byModel.get(billing.model) ?? this.everyModel;
    const price = override ? overridden(billing, override, time) : published(billing, time);
    return price && scalePrice(price, (billing.usOnly ? REGIONAL_MULTIPLE : 1) * this.multiple);
  }
}
