import type { Prices, Terms } from '../../pricing/billing.js';
import { canonicalModel } from '../../pricing/model-id.js';
import { type ModelPrice, ratesAt } from '../../pricing/model-price.js';
import { promptTokens, type Tokens } from '../../pricing/tokens.js';
import { InputError } from '../../support/errors.js';
import { cacheMakerOf, providerCache, survivingShare, TTL_SECONDS, type Ttl, ttlCache } from '../replay/cache.js';
import { type Profile, type Rediscovery, TYPICAL_WORK } from '../replay/profile.js';
import { limitOf } from '../replay/tally.js';
import { paybackCalls } from './one-compaction.js';
import { nextCallCosts } from './outlook.js';

/** What an agent may know of its conversation, beside the last call. */
export interface Expectations {
  /** Until the next call. By default, no time. */
  pauseSeconds?: number;
  /** How many more calls the conversation will make. By default, it has no end. */
  callsLeft?: number;
  /** By default, as the last call wrote to the cache. */
  ttl?: Ttl;
  /** The system prompt and tools, which a compaction leaves. */
  prefixTokens?: number;
  /** What each call adds to the context. */
  growthTokens?: number;
  rediscovery?: Rediscovery;
}

export interface Decision {
  compact: boolean;
  /** How many calls after the next it takes to earn the cost back. It is 0 for at once, and undefined for never. */
  paybackCalls?: number;
  contextTokens: number;
  /** The next call's input as things are. */
  keepUsd: number;
  /** The same after compacting now, with the summary and the re-discovery. */
  compactUsd: number;
}

/** Past this share of the model's limit, one large tool result could overflow it. */
const NEARLY_FULL = 0.9;

function withoutCaching(price: ModelPrice): ModelPrice {
  const tiers = price.tiers.map(({ aboveTokens, rates: { input, output } }) => ({
    aboveTokens,
    rates: { input, cacheRead: input, cacheWrite5m: input, cacheWrite1h: input, output },
  }));
  return { ...price, tiers };
}

/** Whether to compact straight after a call, while its cache is still warm. */
export function decide(
  call: Tokens & { model: string; terms: Terms },
  { profile, prices, ...expected }: Expectations & { profile: Profile; prices: Prices },
): Decision {
  const { pauseSeconds = 0, callsLeft = Infinity, growthTokens = TYPICAL_WORK.main.growth, ttl } = expected;
  const model = canonicalModel(call.model);
  const listed = prices.priceOf({ model: call.model, ...call.terms });
  if (!listed) throw new InputError(`${model} has no price. Check its name, or give its rates in the prices option.`);
  const hasTtls = (cacheMakerOf(model) ?? profile.usualCache) === 'anthropic';
  if (ttl && !hasTtls) throw new InputError(`The cache of ${model} has no TTL to choose. Leave out ttl.`);
  const stated = ttl ?? (call.cacheWrite1h > 0 ? '1h' : undefined);
  const cache = stated ? ttlCache(TTL_SECONDS[stated]) : providerCache(model, profile.usualCache);
  // Anthropic caches only on request, so a call that neither read nor wrote shows an agent that doesn't ask.
  const price = hasTtls && !ttl && promptTokens(call) === call.input ? withoutCaching(listed) : listed;
  const session = { ...expected, promptTokens: promptTokens(call), outputTokens: call.output, warm: true };
  const { now, expired = now, droppedTokens } = nextCallCosts(session, price, cache.writes, profile);
  const alive = survivingShare(cache, pauseSeconds);
  const keepUsd = alive * now.keepUsd + (1 - alive) * expired.keepUsd;
  const compactUsd = alive * now.compactUsd + (1 - alive) * expired.compactUsd;
  const contextTokens = session.promptTokens + call.output;
  const payback = paybackCalls(compactUsd - keepUsd, droppedTokens, ratesAt(price, contextTokens));
  // Compacting whenever it would pay back compacts far too often. The cost per call is lowest when the payback takes
  // half as many calls as the context needs to grow back.
  const pays = payback !== undefined && payback < callsLeft && payback <= droppedTokens / growthTokens / 2;
  const isNearlyFull = callsLeft > 0 && contextTokens >= NEARLY_FULL * limitOf({ model }, prices, profile);
  return { compact: pays || isNearlyFull, paybackCalls: payback, contextTokens, keepUsd, compactUsd };
}
