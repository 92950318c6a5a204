import { range } from 'd3-array';
import { fixedRange } from '../core/calibrate/rediscovery.js';
import type { Work } from '../core/calibrate/work.js';
import type { Config } from '../core/config/config.js';
import { curveOf, smoothed } from '../core/costs/curve.js';
import { evaluate, workableAmong } from '../core/costs/evaluate.js';
import { STEP_TOKENS, typicalWindow, windowGrid } from '../core/costs/windows.js';
import { lowest, scored } from '../core/plan/choice/choose.js';
import type { CounterPrices } from '../core/replay/tally.js';
import { ValueError } from './language/expression.js';
import type { PolicyKeys } from './language/schema.js';

const MAX_CANDIDATES = 2000;

interface SearchScope {
  isTrigger: boolean;
  limitTokens: number;
  bounds: PolicyKeys['search'];
  counterUsd: CounterPrices;
}

/** Searches windows, or with `isTrigger` bare triggers, which have no reserve and no cap. */
export function searchSize(
  original: Work,
  given: Config,
  goal: 'best' | 'cheapest',
  { isTrigger, limitTokens, bounds, counterUsd }: SearchScope,
): number {
  const bare = { reserveTokens: 0, triggerCap: undefined };
  const minWindow = Math.min(original.profile.minWindow, 50_000);
  const work = isTrigger
    ? { ...original, profile: { ...original.profile, ...bare, capShare: 1, minWindow } }
    : original;
  const config = isTrigger ? { ...given, ...bare } : given;
  const grid = windowGrid(work.profile, limitTokens);
  const { from = grid[0], to = grid[grid.length - 1], step = STEP_TOKENS } = bounds ?? {};
  if (from > to || step === 0 || (to - from) / step > MAX_CANDIDATES)
    throw new ValueError(
      'a search runs upward from "from" to "to", in at most 2,000 steps. Change its ends or widen its step',
    );
  const windows =
    bounds || goal === 'cheapest' ? [...range(from, to, step), to] : workableAmong(grid, [{ work, config }]);
  const { range: measured } = work.calibration;
  const levels = goal === 'cheapest' ? fixedRange(measured.likely) : measured;
  const curve = curveOf(evaluate(work, config, { windows, levels, asOne: true, counterUsd }));
  if (goal === 'cheapest') return lowest(curve, windows);
  const typical = { window: typicalWindow(work, config, counterUsd), pullUp: work.profile.pullUp, largest: to };
  return lowest(scored(smoothed(curve), typical), windows);
}
