import { quantile, range } from 'd3-array';
import type { Setup } from '../replay/engine.js';
import { MAX_WINDOW, maxWindow, type Profile, type Rediscovery } from '../replay/profiles.js';
import type { Bill } from '../replay/tally.js';
import { mapWindows } from '../replay/windows.js';
import type { Workload } from '../replay/workload.js';
import type { RediscoveryRange } from './rediscovery.js';
import { withRediscovery } from './study.js';

const STEP_TOKENS = 10_000;
/** Neighbours this far to each side are averaged in, since 3% between them is timing luck. */
const SMOOTHING_STEPS = 2;
const NEAR_CHEAPEST_SHARE = 0.03;
/** Costs this close are the same cost, summed in another order. */
const TIE_SHARE = 1e-9;

export const LEVELS = ['low', 'likely', 'high'] as const;
export type Level = (typeof LEVELS)[number];

/** Dollars by window, at each end and the middle of the re-discovery range. */
export interface Curves extends Record<Level, number[]> {
  thrashes: boolean[];
}

export interface Choice {
  /** The window whose worst overspend across the re-discovery range is least. */
  best: number;
  /** The raw minimum at the likely re-discovery. */
  cheapest: number;
  /** The windows around the minimum that are within 3% of it. */
  near: [number, number];
}

/** The client's whole range of windows for a model. */
export function windowGrid(profile: Profile, limitTokens: number): number[] {
  const largest = Math.min(maxWindow(profile, limitTokens), MAX_WINDOW);
  return [...range(profile.minWindow, largest, STEP_TOKENS), largest];
}

/** Below this window, a quarter of the long threads have next to no room to work between compactions. */
export function leastWorkableWindow(
  { threads }: Workload,
  { assumptions, profile }: Setup,
  rediscovery: Rediscovery,
): number {
  const longest = threads
    .toSorted((a, b) => b.end - b.start - (a.end - a.start))
    .slice(0, Math.ceil(threads.length / 4));
  const prefixTokens = quantile(longest, 0.75, (thread) => thread.prefixTokens) ?? 0;
  const landingTokens = assumptions.landingTokens ?? prefixTokens + assumptions.summaryTokens;
  return Math.ceil((landingTokens + rediscovery.tokens + profile.reserveTokens) / STEP_TOKENS + 1) * STEP_TOKENS;
}

export interface CurveOptions {
  costOf?(bill: Bill): number;
  /** Sees each bill at the likely level. Bills are not kept, since a large team has millions. */
  onBill?(bill: Bill, position: number): void;
}

export function curvesOf(
  workload: Workload,
  setup: Setup,
  windows: number[],
  levels: RediscoveryRange,
  options: CurveOptions = {},
): Curves {
  const { costOf = (bill) => bill.usd, onBill } = options;
  const thrashes = windows.map(() => false);
  const likely = mapWindows(workload, withRediscovery(setup, levels.likely), windows, (bill, position) => {
    thrashes[position] = bill.thrashes > 0;
    onBill?.(bill, position);
    return costOf(bill);
  });
  const at = (level: Level, own: number[]): number[] =>
    levels[level] === levels.likely ? likely : mapWindows(workload, withRediscovery(setup, levels[level]), own, costOf);
  // Thrashing is slow to replay, and the cost of the smallest window that escapes it already rules those out.
  const least = Math.min(leastWorkableWindow(workload, setup, levels.high), Math.max(...windows));
  return {
    low: at('low', windows),
    likely,
    high: at(
      'high',
      windows.map((window) => Math.max(window, least)),
    ),
    thrashes,
  };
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
