import type { Tokens } from '../../pricing/tokens.js';
import { type JsonObject, objectOf } from '../../support/json.js';
import { FAST, US_ONLY } from '../trace.js';
import { BadRecord, tokenCount } from './format.js';

/** Writes whose TTL is not stated are 5m writes. */
export function splitWrites(
  total: number,
  write5m: number,
  write1h: number,
): Pick<Tokens, 'cacheWrite5m' | 'cacheWrite1h'> {
  return { cacheWrite5m: Math.max(write5m, total - write1h), cacheWrite1h: write1h };
}

/** Anthropic's `usage` object, whose input leaves out the cached tokens. */
export function anthropicTokens(usage: JsonObject): Tokens {
  if (usage.input_tokens === undefined && usage.output_tokens === undefined) throw new BadRecord();
  const byTtl = objectOf(usage.cache_creation);
  const { cacheWrite5m, cacheWrite1h } = splitWrites(
    tokenCount(usage.cache_creation_input_tokens),
    tokenCount(byTtl.ephemeral_5m_input_tokens),
    tokenCount(byTtl.ephemeral_1h_input_tokens),
  );
  return {
    input: tokenCount(usage.input_tokens),
    cacheRead: tokenCount(usage.cache_read_input_tokens),
    cacheWrite5m,
    cacheWrite1h,
    output: tokenCount(usage.output_tokens),
  };
}

export function billingFlags(usage: JsonObject): number {
  return (usage.speed === 'fast' ? FAST : 0) | (usage.inference_geo === 'us' ? US_ONLY : 0);
}

/** Takes the cached tokens out of an input count that includes them, as OpenAI's does. */
export function withoutCachedInput(tokens: Tokens): Tokens {
  const input = tokens.input - tokens.cacheRead - tokens.cacheWrite5m - tokens.cacheWrite1h;
  if (input < 0) throw new BadRecord();
  return { ...tokens, input };
}
