import type { LoggedTokens } from '../../core/trace/trace.js';
import { type Service, STANDARD_TERMS, type Terms, termsIn } from '../../pricing/billing.js';
import type { Tokens } from '../../pricing/tokens.js';
import { entryOf } from '../../support/collections.js';
import { type JsonObject, objectOf } from '../../support/json.js';
import { BadRecord, tokenCount } from '../source.js';

/** Writes beyond the 1h ones are 5m writes. Where neither kind is counted, the TTL is inferred later. */
export function tokensOf(
  input: number,
  cacheRead: number,
  writes: number,
  write5m: number,
  write1h: number,
  output: number,
): LoggedTokens {
  const isTtlUnstated = writes > 0 && write5m + write1h === 0;
  return {
    input,
    cacheRead,
    cacheWrite5m: Math.max(write5m, writes - write1h),
    cacheWrite1h: write1h,
    output,
    isTtlUnstated,
  };
}

/** Anthropic's `usage` object, whose input leaves out the cached tokens. */
export function anthropicTokens(usage: JsonObject, most?: number): Tokens {
  if (usage.input_tokens === undefined && usage.output_tokens === undefined) throw new BadRecord();
  const byTtl = objectOf(usage.cache_creation);
  return tokensOf(
    tokenCount(usage.input_tokens, most),
    tokenCount(usage.cache_read_input_tokens, most),
    tokenCount(usage.cache_creation_input_tokens, most),
    tokenCount(byTtl.ephemeral_5m_input_tokens, most),
    tokenCount(byTtl.ephemeral_1h_input_tokens, most),
    tokenCount(usage.output_tokens, most),
  );
}

const SERVICE_NAMES: Record<string, Service> = { batch: 'batch', flex: 'flex', fast: 'fast' };
const knownTerms = new Map<string, Terms>();

/** Equal terms are one object, which the builder relies on for speed. */
export function termsOf(speed: unknown, region: unknown, tier: unknown, provider?: string): Terms {
  const named = typeof tier === 'string' && Object.hasOwn(SERVICE_NAMES, tier) ? SERVICE_NAMES[tier] : undefined;
  const service = speed === 'fast' ? speed : named;
  const usOnly = region === 'us';
  if (!service && !usOnly && !provider) return STANDARD_TERMS;
  return entryOf(knownTerms, `${service} ${usOnly} ${provider}`, () => termsIn({ service, usOnly, provider }));
}

/** OpenAI's priority tier is its fast mode. Anthropic's is reserved capacity, at the usual rates. */
export function tierOn(model: string, tier: unknown): unknown {
  return tier === 'priority' && !/claude/i.test(model) ? 'fast' : tier;
}

export function webSearchesOf(usage: JsonObject): number {
  return tokenCount(objectOf(usage.server_tool_use).web_search_requests);
}

/** Takes the cached tokens out of an input count that includes them, as OpenAI's does. */
export function withoutCachedInput(tokens: Tokens): Tokens {
  const input = tokens.input - tokens.cacheRead - tokens.cacheWrite5m - tokens.cacheWrite1h;
  if (input < 0) throw new BadRecord();
  return { ...tokens, input };
}

/**
 * The input of a client that subtracts the cached tokens itself. Some gateways have already left them out, and the
 * client then logs a negative count. Adding them back gives what the gateway reported.
 */
export function uncachedInput(logged: unknown, cachedTokens: number): number {
  return tokenCount(typeof logged === 'number' && logged < 0 ? logged + cachedTokens : logged);
}
