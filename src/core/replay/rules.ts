import type { Prices } from '../../pricing/billing.js';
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
  /** The window is set for this model alone, and any other keeps its default. */
  windowModel?: string;
}

export function withWindow(rules: ReplayRules, window: WindowSetting): ReplayRules {
  return { ...rules, policies: [...rules.policies, summarise({ window }, rules.windowModel)] };
}

export function withRediscovery(rules: ReplayRules, rediscovery: Rediscovery): ReplayRules {
  return { ...rules, assumptions: { ...rules.assumptions, rediscovery } };
}
