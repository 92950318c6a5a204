import { type Curve, percentSaved, usdAt } from '../../costs/curve.js';

/** How hard the choice is drawn down toward the typical window. A short history lacks the long sessions that are still to come. */
const PENALTY = 0.2;
/** A change has to beat what is in force by this much. */
export const KEEP_SHARE = 0.002;

/** What a choice is drawn toward. `pullUp` is how hard from below, and windows above `largest` are all the same. */
export interface Typical {
  window: number;
  pullUp?: number;
  largest?: number;
}

/** A smoothed curve as the choice sees it: dearer with distance from the typical window. */
export function scored(curve: Curve, { window: typical, pullUp = PENALTY, largest = Infinity }: Typical): Curve {
  const penalty = (window: number): number =>
    (window < typical ? pullUp : PENALTY) * Math.log(Math.min(window, largest) / Math.min(typical, largest)) ** 2;
  return { ...curve, usd: curve.usd.map((usd, i) => usd * (1 + penalty(curve.windows[i]))) };
}

/** The first of the lowest candidates that don't thrash, or the largest if all do. */
export function lowest(curve: Curve, candidates: readonly number[]): number {
  const calm = candidates.filter((window) => !curve.thrashes[curve.windows.indexOf(window)]);
  if (calm.length === 0) return candidates[candidates.length - 1];
  return calm.reduce((best, window) => (percentSaved(usdAt(curve, best), usdAt(curve, window)) > 0 ? window : best));
}

export function isWorthChanging(currentScore: number, otherScore: number): boolean {
  return currentScore > otherScore * (1 + KEEP_SHARE);
}

/** The best window by a score, unless the current one is as good. */
export function chooseWindow(scores: Curve, candidates: readonly number[], current?: number): number {
  const best = lowest(scores, candidates);
  if (current === undefined || scores.thrashes[scores.windows.indexOf(current)]) return best;
  return isWorthChanging(usdAt(scores, current), usdAt(scores, best)) ? best : current;
}
