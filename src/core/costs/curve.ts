import { bisectLeft, sum } from 'd3-array';
import { LEVEL_WEIGHTS, LEVELS, type Level } from '../calibrate/rediscovery.js';
import type { CostBySession } from './evaluate.js';

/** Dollars by window. Where a window thrashes, they mean little. */
export interface Curve {
  windows: readonly number[];
  usd: number[];
  thrashes: readonly boolean[];
  /** The model's limit makes every window from this one on the same. */
  largest?: number;
}

/** Neighbours differ by up to 3% through timing luck, so each is averaged with those within about this much of it, in log window. */
const KERNEL_WIDTH = 0.08;
const KERNEL_REACH = 3 * KERNEL_WIDTH;

/** The cost of some sessions, or of all, at one level of re-discovery or in expectation over them. */
export function curveOf(table: CostBySession, only: { level?: Level; sessions?: ReadonlySet<number> } = {}): Curve {
  const { windows, sessions, bills, largest } = table;
  const usd = windows.map(() => 0);
  for (const level of only.level ? [only.level] : LEVELS) {
    const [weight, costs] = [only.level ? 1 : LEVEL_WEIGHTS[level], table.usd[level]];
    for (let row = 0; row < sessions.length; row++) {
      if (only.sessions && !only.sessions.has(sessions[row])) continue;
      for (let i = 0; i < usd.length; i++) usd[i] += weight * costs[row * usd.length + i];
    }
  }
  return { windows, usd, thrashes: bills.map(({ thrashes }) => thrashes > 0), largest };
}

/**
 * What each window's cost counts for in the smoothed cost of one. It fits a line and not a level, which would
 * tilt the ends of the curve. A window that thrashes takes no part, and stands alone.
 */
function smoothingWeights({ windows, thrashes, largest = Infinity }: Omit<Curve, 'usd'>, wanted: number): number[] {
  const last = bisectLeft(windows, largest);
  const at = Math.min(wanted, last);
  const distances = windows.map((window, i) => (i === at ? 0 : Math.log(window / windows[at])));
  const kernel = distances.map((distance, i) =>
    i === at || (i <= last && !thrashes[i] && !thrashes[at] && Math.abs(distance) <= KERNEL_REACH)
      ? Math.exp(-((distance / KERNEL_WIDTH) ** 2) / 2)
      : 0,
  );
  const [total, first, second] = [0, 1, 2].map((power) =>
    sum(kernel, (weight, i) => weight && weight * distances[i] ** power),
  );
  const spread = total * second - first ** 2;
  return kernel.map((weight, i) =>
    weight && spread > 1e-12 ? (weight * (second - first * distances[i])) / spread : weight / total,
  );
}

export function smoothed(curve: Curve): Curve {
  return {
    ...curve,
    usd: curve.usd.map((_, at) => sum(smoothingWeights(curve, at), (weight, i) => weight * curve.usd[i])),
  };
}

export function usdAt({ windows, usd }: Curve, window: number): number {
  return usd[windows.indexOf(window)];
}

export function percentSaved(beforeUsd: number, afterUsd: number): number {
  const percent = beforeUsd > 0 ? 100 * (1 - afterUsd / beforeUsd) : 0;
  // Equal costs that were summed in another order.
  return Math.abs(percent) < 1e-7 ? 0 : percent;
}
