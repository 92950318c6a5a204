import type { Tokens } from '../../pricing/tokens.js';
import { type JsonObject, objectOf } from '../../support/json.js';
import { FAST, US_ONLY } from '../trace.js';
import { BadRecord, tokenCount } from './format.js';

/** Of all the writes, those whose TTL is not stated are 5m writes. */
export function tokensOf(
  input: number,
  cacheRead: number,
  writes: number,
  write5m: number,
  write1h: number,
  output: number,
): Tokens {
  return { input, cacheRead, cacheWrite5m: Math.max(write5m, writes - write1h), cacheWrite1h: write1h, output };
}

/** Anthropic's `usage` object, whose input leaves out the cached tokens. */
export function anthropicTokens(usage: JsonObject): Tokens {
  if (usage.input_tokens === undefined && usage.output_tokens === undefined) throw new BadRecord();
  const byTtl = objectOf(usage.cache_creation);
  return tokensOf(
    tokenCount(usage.input_tokens),
    tokenCount(usage.cache_read_input_tokens),
    tokenCount(usage.cache_creation_input_tokens),
    tokenCount(byTtl.ephemeral_5m_input_tokens),
    tokenCount(byTtl.ephemeral_1h_input_tokens),
    tokenCount(usage.output_tokens),
  );
}

export function billingFlags(speed: unknown, region: unknown): number {
  return (speed === 'fast' ? FAST : 0) | (region === 'us' ? US_ONLY : 0);
}

/** Takes the cached tokens out of an input count that includes them, as OpenAI's does. */
export function withoutCachedInput(tokens: Tokens): Tokens {
  const input = tokens.input - tokens.cacheRead - tokens.cacheWrite5m - tokens.cacheWrite1h;
  if (input < 0) throw new BadRecord();
  return { ...tokens, input };
}
