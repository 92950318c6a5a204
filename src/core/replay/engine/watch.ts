import type { Assumptions, Thresholds } from '../policy.js';
import type { ReplayRules } from '../rules.js';
import { allPolicies } from '../rules.js';
import type { RatedModel } from '../tally.js';

/** The thresholds of all policies for one model, and the lowest of each kind. */
export interface Watch {
  each: Thresholds[];
  tokens: number;
  turnEndTokens: number;
  /** No shorter pause concerns any of them. */
  pauseSeconds: number;
}

/** The context at which a client really fires, for a trigger. */
export function firingPoint(trigger: number, { firesEarly: { share, fromTokens } }: Assumptions): number {
  return Math.min(trigger, trigger * (1 - share) + share * fromTokens);
}

export function watchFor(rules: ReplayRules, { billing, limitTokens }: RatedModel): Watch {
  const { profile, assumptions } = rules;
  const each = Array.from(allPolicies(rules, billing), (policy): Thresholds => {
    const { tokens, turnEndTokens, idle, recorded, pauseSeconds } =
      policy.thresholds?.(limitTokens, profile, billing.model) ?? {};
    return { tokens: tokens && firingPoint(tokens, assumptions), turnEndTokens, idle, recorded, pauseSeconds };
  });
  const lowest = (pick: (one: Thresholds) => number | undefined): number =>
    each.reduce((least, one) => Math.min(least, pick(one) ?? Infinity), Infinity);
  return {
    each,
    tokens: lowest((one) => one.tokens),
    turnEndTokens: lowest((one) => one.turnEndTokens),
    pauseSeconds: lowest((one) => one.idle?.seconds ?? one.pauseSeconds),
  };
}
