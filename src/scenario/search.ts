import { range } from 'd3-array';
import type { RediscoveryRange } from '../core/calibrate/rediscovery.js';
import { type Choice, choose } from '../core/plan/choose.js';
import { curveMaker, STEP_TOKENS, windowGrid } from '../core/plan/curves.js';
import type { Setup } from '../core/replay/engine.js';
import type { Bill } from '../core/replay/tally.js';
import type { Workload } from '../core/workload/workload.js';
import { ValueError } from './language/expression.js';
import type { PolicyConfig } from './language/schema.js';

const MAX_CANDIDATES = 2000;

export interface Search {
  workload: Workload;
  setup: Setup;
  limitTokens: number;
  levels: RediscoveryRange;
  bounds: PolicyConfig['search'];
  /** Search triggers, which have no reserve and no cap, in place of windows. */
  bare: boolean;
  costOf(bill: Bill): number;
}

function candidatesOf({ setup, limitTokens, bounds = {} }: Pick<Search, 'setup' | 'limitTokens' | 'bounds'>): number[] {
  const grid = windowGrid(setup.profile, limitTokens);
  const { from = grid[0], to = grid[grid.length - 1], step = STEP_TOKENS } = bounds;
  if (from > to || step === 0 || (to - from) / step > MAX_CANDIDATES) {
    throw new ValueError(
      'a search runs upward from "from" to "to", in at most 2,000 steps. Change its ends or widen its step',
    );
  }
  return [...range(from, to, step), to];
}

export function search({ workload, levels, bare, costOf, ...rest }: Search): Choice {
  const { profile } = rest.setup;
  const setup = bare
    ? {
        ...rest.setup,
        profile: { ...profile, reserveTokens: 0, capShare: 1, minWindow: Math.min(profile.minWindow, 50_000) },
      }
    : rest.setup;
  const candidates = candidatesOf({ ...rest, setup });
  return choose(candidates, curveMaker(workload, setup, candidates, levels)({ costOf }));
}
