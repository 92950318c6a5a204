import { range } from 'd3-array';
import { type Curves, LEVELS, type Level } from './curves.js';

/** Neighbours this far to each side are averaged in, since 3% between them is timing luck. */
const SMOOTHING_STEPS = 2;
const NEAR_CHEAPEST_SHARE = 0.03;
/** Costs this close are the same cost, summed in another order. */
const TIE_SHARE = 1e-9;

export interface Choice {
  /** The window whose worst overspend across the re-discovery range is least. */
  best: number;
  /** The raw minimum at the likely re-discovery. */
  cheapest: number;
  /** The windows around the minimum that are within 3% of it. */
  near: [number, number];
}

function smooth(curve: readonly number[]): number[] {
  return curve.map((_, centre) => {
    const reach = Math.min(SMOOTHING_STEPS, centre, curve.length - 1 - centre);
    let [total, weights] = [0, 0];
    for (let offset = -reach; offset <= reach; offset++) {
      const weight = SMOOTHING_STEPS + 1 - Math.abs(offset);
      total += weight * curve[centre + offset];
      weights += weight;
    }
    return total / weights;
  });
}

/** The first of the lowest, so that among windows which are never reached the smallest wins. */
function lowest(values: readonly number[], allowed: readonly number[]): number {
  return allowed.reduce((best, i) => (values[i] < values[best] * (1 - TIE_SHARE) ? i : best));
}

/** `windows` ascend. Curves may go on past them, with windows that are priced but not candidates. */
export function choose(windows: readonly number[], curves: Curves): Choice {
  const calm = range(windows.length).filter((i) => !curves.thrashes[i]);
  const allowed = calm.length > 0 ? calm : [windows.length - 1];
  const smoothed = LEVELS.map((level) => smooth(curves[level].slice(0, windows.length)));
  const floors = smoothed.map((curve) => curve[lowest(curve, allowed)]);
  const worstRatio = windows.map((_, i) => Math.max(...smoothed.map((curve, level) => curve[i] / floors[level] || 1)));

  const [, likely] = smoothed;
  const isNear = (i: number): boolean => calm.includes(i) && likely[i] <= floors[1] * (1 + NEAR_CHEAPEST_SHARE);
  let first = lowest(likely, allowed);
  let last = first;
  while (isNear(first - 1)) first--;
  while (isNear(last + 1)) last++;
  return {
    best: windows[lowest(worstRatio, allowed)],
    cheapest: windows[lowest(curves.likely, allowed)],
    near: [windows[first], windows[last]],
  };
}

/** The best window if re-discovery were known to be at one level. */
export function bestAtLevel(windows: readonly number[], curves: Curves, level: Level): number {
  const curve = curves[level];
  return choose(windows, { ...curves, low: curve, likely: curve, high: curve }).best;
}
