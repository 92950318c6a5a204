import type { Service } from './billing.js';
import { completeRates, type ModelPrice } from './model-price.js';

/** The day on which these facts were checked. Replays use its prices, so they don't vary with the clock. */
export const PRICE_DATE = '2027-01-02';
export const PRICE_DATE_SECONDS = Date.parse(PRICE_DATE) / 1000;

function claude(input: number, cacheRead: number, output: number): ModelPrice {
  return { tiers: [{ aboveTokens: 0, rates: completeRates({ input, cacheRead, output }) }], limitTokens: 1_000_000 };
}

/** Writes cost 1.25 times input. A prompt over 272k doubles input and cache, and output costs half as much again. */
function gpt(input: number, cacheRead: number, output: number): ModelPrice {
  const tier = (aboveTokens: number, times: number, outputTimes: number): ModelPrice['tiers'][number] => ({
    aboveTokens,
    rates: completeRates({
      input: input * times,
      cacheRead: cacheRead * times,
      cacheWrite1h: input * times * 1.25,
      output: output * outputTimes,
    }),
  });
  return { tiers: [tier(0, 1, 1), tier(272_000, 2, 1.5)], limitTokens: 1_050_000 };
}

/**
 * Models that `@pydantic/genai-prices` lacks. Anthropic's match Claude Code's totals, and OpenAI's are
 * resellers' quotes of its price page.
 */
export const EXTRA_MODELS: Record<string, ModelPrice> = {
  'claude-opus-5-6': claude(4, 0.2, 20),
  'claude-sonnet-5-6': claude(2, 0.1, 10),
  'claude-fable-5-2': claude(8, 0.2, 40),
  'gpt-6.3-astra': gpt(8, 0.4, 40),
  'gpt-6.2-astra': gpt(8, 0.4, 40),
  'gpt-6.2-sol': gpt(2, 0.1, 10),
  'gpt-6.1-terra': gpt(1, 0.05, 5),
};

const FAST_MODE_MULTIPLES: Record<string, number> = {
  'claude-opus-4-6': 6,
  'claude-opus-4-7': 6,
  'claude-opus-4-8': 2,
  'claude-opus-5': 2,
  'claude-opus-5-5': 2,
  'claude-opus-5-6': 2,
  'claude-fable-5-2': 2,
};

/** What a service multiplies every rate by, where the library has no price for it. Any other is left unpriced. */
export function serviceMultiple(model: string, service: Service): number | undefined {
  if (model.startsWith('gpt-')) return service === 'fast' ? 2 : 0.5;
  if (service === 'batch') return model.startsWith('claude-') ? 0.5 : undefined;
  return service === 'fast' && Object.hasOwn(FAST_MODE_MULTIPLES, model) ? FAST_MODE_MULTIPLES[model] : undefined;
}

/** For US-only inference, and for Bedrock's regional profiles from the 4.5 models on. */
export const REGIONAL_MULTIPLE = 1.1;
export const WEB_SEARCH_USD = 0.01;

const PEAK_HOURS_FROM = Date.parse('2026-08-17') / 1000;
const QUIET_WEEKENDS_FROM = Date.parse('2026-08-23') / 1000;

/** The library says that it can't express these two limits on DeepSeek's peak hours, and would overcharge. */
export function followsClock(model: string, epochSeconds: number): boolean {
  if (!/^deepseek-(v4|flash)/.test(model)) return true;
  const isWeekend = new Date(epochSeconds * 1000).getUTCDay() % 6 === 0;
  return epochSeconds >= PEAK_HOURS_FROM && !(isWeekend && epochSeconds >= QUIET_WEEKENDS_FROM);
}
