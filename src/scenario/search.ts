import { range } from 'd3-array';
import type { RediscoveryRange } from '../core/calibrate/rediscovery.js';
import { type Choice, choose } from '../core/plan/choose.js';
import { curveMaker, STEP_TOKENS, windowGrid } from '../core/plan/curves.js';
import type { ReplayRules } from '../core/replay/rules.js';
import type { Bill } from '../core/replay/tally.js';
import type { Workload } from '../core/workload/workload.js';
import { ValueError } from './language/expression.js';
import type { PolicyKeys } from './language/schema.js';

const MAX_CANDIDATES = 2000;

export interface Search {
  workload: Workload;
  rules: ReplayRules;
  limitTokens: number;
  levels: RediscoveryRange;
  bounds: PolicyKeys['search'];
  /** Search triggers, which have no reserve and no cap, in place of windows. */
  bare: boolean;
  costOf(bill: Bill): number;
}

function candidatesOf({ rules, limitTokens, bounds = {} }: Pick<Search, 'rules' | 'limitTokens' | 'bounds'>): number[] {
  const grid = windowGrid(rules.profile, limitTokens);
  const { from = grid[0], to = grid[grid.length - 1], step = STEP_TOKENS } = bounds;
  if (from > to || step === 0 || (to - from) / step > MAX_CANDIDATES) {
    throw new ValueError(
      'a search runs upward from "from" to "to", in at most 2,000 steps. Change its ends or widen its step',
    );
  }
  return [...range(from, to, step), to];
}

export function search({ workload, levels, bare, costOf, ...rest }: Search): Choice {
  const { profile } = rest.rules;
  const rules = bare
    ? {
        ...rest.rules,
        profile: { ...profile, reserveTokens: 0, capShare: 1, minWindow: Math.min(profile.minWindow, 50_000) },
      }
    : rest.rules;
  const candidates = candidatesOf({ ...rest, rules });
  return choose(candidates, curveMaker(workload, rules, candidates, levels)({ costOf }));
}
