import type { Prices } from '../../pricing/billing.js';
import type { WorkModel } from '../workload/workload.js';
import type { CacheRule } from './cache.js';
import { summarise } from './policies/summarise.js';
import type { Assumptions, Policy } from './policy.js';
import type { Profile, Rediscovery, WindowSetting } from './profile.js';

/** Everything about a replay apart from the work itself. */
export interface ReplayRules {
  profile: Profile;
  prices: Prices;
  assumptions: Assumptions;
  policies: readonly Policy[];
  /** A thread with no rule keeps the cache behaviour that was recorded. */
  cache?: { main?: CacheRule; subagent?: CacheRule; missRate?: number };
  /** With neither a window nor a trigger, only the policies compact. */
  window?: WindowSetting;
  trigger?: number;
}

/** All that the engine asks, in order. The window comes last, since any other policy may make it needless. */
export function allPolicies({ policies, window, trigger }: ReplayRules, model?: WorkModel): readonly Policy[] {
  if (trigger !== undefined) return [...policies, summarise({ trigger })];
  return window === undefined ? policies : [...policies, summarise({ window: model?.window ?? window })];
}

export function withWindow(rules: ReplayRules, window: WindowSetting): ReplayRules {
  return { ...rules, window, trigger: undefined };
}

export function withRediscovery(rules: ReplayRules, rediscovery: Rediscovery): ReplayRules {
  return { ...rules, assumptions: { ...rules.assumptions, rediscovery } };
}
