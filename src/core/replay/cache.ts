import { makerOf, modelVersion } from '../../pricing/model-id.js';
import { EXPIRED, WRITE_BITS, WRITES_1H, WRITES_5M } from '../workload/workload.js';

export interface CacheRule {
  /** `WRITES_5M`, `WRITES_1H`, or 0 where new tokens are billed as plain input. */
  writes: number;
  /** The share of calls that still hit, by the longest gap for which it holds. Beyond the last, none do. */
  survival: readonly { upToSeconds: number; share: number }[];
}

export const TTL_SECONDS = { '5m': 300, '1h': 3600 } as const;
export type Ttl = keyof typeof TTL_SECONDS;
export const TTL_WORDS = { '5m': '5-minute', '1h': '1-hour' };
export const TTLS = Object.keys(TTL_SECONDS) as Ttl[];

/** A cache that is whole until its TTL and gone after. Past five minutes, writes are priced as 1h writes. */
export function ttlCache(seconds: number, writes = seconds > TTL_SECONDS['5m'] ? WRITES_1H : WRITES_5M): CacheRule {
  return { writes, survival: [{ upToSeconds: seconds, share: 1 }] };
}

/** OpenAI's cache before GPT-5.6, as measured on public Codex histories. */
export const FADING_CACHE: CacheRule = {
  writes: 0,
  survival: [
    { upToSeconds: 60, share: 0.97 },
    { upToSeconds: 300, share: 0.8 },
    { upToSeconds: 600, share: 0.47 },
    { upToSeconds: 3600, share: 0.19 },
    { upToSeconds: Infinity, share: 0.02 },
  ],
};

export const NO_CACHE: CacheRule = { writes: 0, survival: [{ upToSeconds: Infinity, share: 0 }] };

const BY_WRITES = [FADING_CACHE, ttlCache(TTL_SECONDS['5m']), ttlCache(TTL_SECONDS['1h'])];

/** The rule that a recorded step was under, judging by how it wrote. */
export function recordedRule(flags: number): CacheRule {
  return BY_WRITES[flags & WRITE_BITS];
}

export function survivingShare({ survival }: CacheRule, gapSeconds: number): number {
  for (let i = 0; i < survival.length; i++) if (gapSeconds <= survival[i].upToSeconds) return survival[i].share;
  return 0;
}

/** The longest gap that the cache is expected to outlast. */
export function lifetimeSeconds(rule: CacheRule): number {
  return rule.survival[0].upToSeconds;
}

/** The chance that a step finds its cache alive. With no rule, that is what was recorded. */
export function aliveShare(rule: CacheRule | undefined, flags: number, gapSeconds: number): number {
  return rule ? survivingShare(rule, gapSeconds) : flags & EXPIRED ? 0 : 1;
}

/** The longest gap after which the cache is as likely to be alive as after no gap at all. */
export function steadySeconds(rule: CacheRule | undefined): number {
  return rule ? lifetimeSeconds(rule) : Infinity;
}

export type CacheMaker = 'anthropic' | 'openai' | 'google';
const CACHE_MAKERS: readonly CacheMaker[] = ['anthropic', 'openai', 'google'];
const GPT_CACHE_SECONDS = 1800;

export function cacheMakerOf(model: string): CacheMaker | undefined {
  return CACHE_MAKERS.find((maker) => maker === makerOf(model)?.provider);
}

/** A provider's cache, for work that has none recorded or that moves to another provider. */
export function providerCache(model: string, usual: CacheMaker): CacheRule {
  const maker = cacheMakerOf(model) ?? usual;
  if (maker === 'openai')
    return (modelVersion(model) ?? 0) >= 5.6 ? ttlCache(GPT_CACHE_SECONDS, WRITES_5M) : FADING_CACHE;
  // Google publishes no lifetime for its implicit cache, so five minutes is an assumption.
  return ttlCache(TTL_SECONDS['5m'], maker === 'google' ? 0 : WRITES_5M);
}
