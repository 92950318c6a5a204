import type { Rates } from './tokens.js';

/** The day on which these facts were checked. Replays use its prices, so they don't vary with the clock. */
export const PRICE_DATE = '2027-01-02';

/** Models that `@pydantic/genai-prices` lacks. The rates match Claude Code 2.1.358's own totals. */
export const EXTRA_MODELS: Record<string, Pick<Rates, 'input' | 'cacheRead' | 'output'>> = {
  'claude-opus-5-6': { input: 4, cacheRead: 0.2, output: 20 },
  'claude-sonnet-5-6': { input: 2, cacheRead: 0.1, output: 10 },
  'claude-fable-5-2': { input: 8, cacheRead: 0.2, output: 40 },
};
export const EXTRA_MODEL_LIMIT_TOKENS = 1_000_000;

/** What fast mode multiplies every rate by. A fast call on any other model is left unpriced. */
export const FAST_MULTIPLES: Record<string, number> = {
  'claude-opus-4-6': 6,
  'claude-opus-4-7': 6,
  'claude-opus-4-8': 2,
  'claude-opus-5': 2,
  'claude-opus-5-5': 2,
  'claude-opus-5-6': 2,
  'claude-fable-5-2': 2,
};

export const US_ONLY_MULTIPLE = 1.1;
export const WEB_SEARCH_USD = 0.01;

/** Claude Code gives these 200k unless they are chosen with `[1m]`, which logs never show. */
export const OPT_IN_LONG_CONTEXT = ['claude-opus-4-6', 'claude-sonnet-4-6'];

/** The same text is this many times as many tokens from Opus 4.7 on. */
export const NEW_TOKENIZER_MULTIPLE = 1.35;
