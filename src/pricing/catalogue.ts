import {
  calcPrice,
  findProvider,
  type ModelPrice as ListedPrice,
  type PriceCalculation,
  type PriceContext,
  type PriceOptions,
} from '@pydantic/genai-prices';
import { greatest } from 'd3-array';
import type { Billing, Service } from './billing.js';
import { canonicalModel, FLAT_RATE, familyOf, isClaude, makerOf, modelVersion, REGIONAL_BEDROCK } from './model-id.js';
import { completeRates, type ModelPrice, scalePrice, type Tier } from './model-price.js';
import { EXTRA_MODELS, PRICE_DATE_SECONDS, REGIONAL_MULTIPLE, serviceMultiple } from './supplement.js';

const PRICE_CONTEXTS: Record<Service, PriceContext> = {
  fast: { service_tier: 'priority' },
  flex: { service_tier: 'flex' },
  batch: { processing: 'batch' },
};

const LISTED_KEYS = ['input_mtok', 'cache_read_mtok', 'cache_write_mtok', 'cache_write_1h_mtok', 'output_mtok'];

function tiersOf(listed: ListedPrice, model: string): Tier[] {
  const starts = LISTED_KEYS.map((key) => listed[key]).flatMap((price) =>
    typeof price === 'object' ? price.tiers.map((tier) => tier.start) : [],
  );
  return [...new Set([0, ...starts])]
    .sort((a, b) => a - b)
    .map((aboveTokens) => {
      const [input = 0, cacheRead, write, write1h, output = 0] = LISTED_KEYS.map((key) => {
        const price = listed[key];
        if (typeof price !== 'object') return price;
        return price.tiers.findLast((tier) => tier.start <= aboveTokens)?.price ?? price.base;
      });
      // A provider that lists no cache rate bills those tokens as plain input.
      const cacheWrite5m = write ?? input;
      const cacheWrite1h = write1h ?? (isClaude(model) ? completeRates({ input, output }).cacheWrite1h : cacheWrite5m);
      return { aboveTokens, rates: { input, cacheRead: cacheRead ?? input, cacheWrite5m, cacheWrite1h, output } };
    });
}

function lookUp(model: string, name: string, options: PriceOptions): PriceCalculation | undefined {
  const found = calcPrice({}, name, options);
  if (found?.model_price.input_mtok === undefined) return undefined;
  // The library matches by prefix, which would give a future model the price of an older one.
  const version = modelVersion(canonicalModel(found.model.id));
  return (modelVersion(model) ?? version) === version ? found : undefined;
}

function atHost({ model, provider: providerId }: Billing, options: PriceOptions): PriceCalculation | undefined {
  if (providerId === undefined || providerId === FLAT_RATE) return undefined;
  const prefix = makerOf(model)?.prefix;
  const onBedrock = prefix ? [`us.${prefix}.${model}`, `${prefix}.${model}`] : [model];
  const names = providerId === REGIONAL_BEDROCK ? onBedrock : [model, `${prefix}/${model}`];
  return names.map((name) => lookUp(model, name, { ...options, providerId })).find(Boolean);
}

/** An id that is still `maker/model` has no maker who sells it, and that spelling is OpenRouter's. */
function atMaker(model: string, options: PriceOptions): PriceCalculation | undefined {
  const direct = lookUp(model, model, { ...options, providerId: makerOf(model)?.provider });
  return direct ?? (model.includes('/') ? lookUp(model, model, { ...options, providerId: 'openrouter' }) : undefined);
}

function listedPrice(billing: Billing, options: PriceOptions): ModelPrice | undefined {
  const { model, provider } = billing;
  const priced = (found: PriceCalculation | undefined): ModelPrice | undefined =>
    found && { tiers: tiersOf(found.model_price, model), limitTokens: found.model.context_window };
  const undated = model.replace(/-\d{4}-?\d\d-?\d\d$/, '');
  const hosted = priced(atHost(billing, options));
  if (hosted) return hosted;
  const makersPrice = Object.hasOwn(EXTRA_MODELS, undated) ? EXTRA_MODELS[undated] : priced(atMaker(model, options));
  const isRegional = provider === REGIONAL_BEDROCK && (modelVersion(model) ?? 0) >= 4.5;
  return makersPrice && isRegional ? scalePrice(makersPrice, REGIONAL_MULTIPLE) : makersPrice;
}

/** A model's published price at a time, under its provider and service. */
export function publishedPrice(billing: Billing, epochSeconds: number): ModelPrice | undefined {
  const { model, service } = billing;
  const timestamp = new Date(epochSeconds * 1000);
  const standard = listedPrice(billing, { timestamp });
  if (!standard || !service) return standard;
  // Where the library has no price for a service, it answers with the standard one.
  const forService = listedPrice(billing, { timestamp, priceContext: PRICE_CONTEXTS[service] });
  if (forService && forService.tiers[0].rates.input !== standard.tiers[0].rates.input) return forService;
  // It dates a service's price from the day that it checked it, so earlier calls take today's proportion.
  const [served, plain] =
    epochSeconds < PRICE_DATE_SECONDS
      ? [service, undefined].map((service) => publishedPrice({ ...billing, service }, PRICE_DATE_SECONDS))
      : [];
  const multiple =
    served && plain ? served.tiers[0].rates.input / plain.tiers[0].rates.input : serviceMultiple(model, service);
  return multiple === undefined ? undefined : scalePrice(standard, multiple);
}

/** The seconds after midnight UTC at which a model's price changes each day, ascending. Most have none. */
export function dailyPriceChanges(billing: Billing): number[] {
  const { prices } = (atHost(billing, {}) ?? atMaker(billing.model, {}))?.model ?? {};
  const clocks = (Array.isArray(prices) ? prices : []).flatMap(({ constraint }) =>
    constraint?.type === 'time_of_date' ? [constraint.start_time, constraint.end_time] : [],
  );
  return clocks.map((clock) => Date.parse(`1970-01-01T${clock}`) / 1000).sort((a, b) => a - b);
}

/** The models that a provider lists, and those that the library lacks. */
export function modelsOf(providerId: string): string[] {
  const extra = Object.keys(EXTRA_MODELS).filter((model) => makerOf(model)?.provider === providerId);
  return [...extra, ...(findProvider({ providerId })?.models ?? []).map(({ id }) => canonicalModel(id))];
}

/** The newest priced model of a family, if the given one is newer still. */
export function predecessorOf(model: string): string | undefined {
  const newest = greatest(
    modelsOf(makerOf(model)?.provider ?? '').filter((id) => familyOf(id) === familyOf(model)),
    (id) => modelVersion(id) ?? 0,
  );
  return newest && (modelVersion(model) ?? 0) > (modelVersion(newest) ?? Infinity) ? newest : undefined;
}
