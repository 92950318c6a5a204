import type { Policy, Thresholds } from './policy.js';
import type { Profile } from './profiles.js';

/** The thresholds of all policies for one model, and the lowest of each kind. */
export interface Watch {
  each: Thresholds[];
  tokens: number;
  turnEndTokens: number;
  idleSeconds: number;
}

export function watchFor(policies: readonly Policy[], profile: Profile, limitTokens: number): Watch {
  const each = policies.map((policy) => policy.thresholds?.(limitTokens, profile) ?? {});
  const lowest = (pick: (own: Thresholds) => number | undefined): number =>
    each.reduce((least, own) => Math.min(least, pick(own) ?? Infinity), Infinity);
  return {
    each,
    tokens: lowest((own) => own.tokens),
    turnEndTokens: lowest((own) => own.turnEndTokens),
    idleSeconds: lowest((own) => own.idle?.seconds),
  };
}
