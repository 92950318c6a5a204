import { WRITE_BITS, WRITES_1H, WRITES_5M } from '../workload/workload.js';

export interface CacheRule {
  /** `WRITES_5M`, `WRITES_1H`, or 0 where new tokens are billed as plain input. */
  writes: number;
  /** The share of calls that still hit, by the longest gap for which it holds. Beyond the last, none do. */
  survival: readonly { upToSeconds: number; share: number }[];
}

export const TTL_SECONDS = { '5m': 300, '1h': 3600 } as const;
export type Ttl = keyof typeof TTL_SECONDS;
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

export function survivingShare(rule: CacheRule, gapSeconds: number): number {
  for (const { upToSeconds, share } of rule.survival) if (gapSeconds <= upToSeconds) return share;
  return 0;
}

/** The longest gap that the cache is expected to outlast. */
export function lifetimeSeconds(rule: CacheRule): number {
  return rule.survival[0].upToSeconds;
}
