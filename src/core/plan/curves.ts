import { quantile, range } from 'd3-array';
import type { RediscoveryRange } from '../calibrate/rediscovery.js';
import { MAX_WINDOW, maxWindow, type Profile, type Rediscovery } from '../replay/profile.js';
import { type ReplayRules, withRediscovery } from '../replay/rules.js';
import type { Bill } from '../replay/tally.js';
import { WindowReplay } from '../replay/windows.js';
import type { Workload, WorkThread } from '../workload/workload.js';

export const STEP_TOKENS = 10_000;

export const LEVELS = ['low', 'likely', 'high'] as const;
export type Level = (typeof LEVELS)[number];

/** Dollars by window, at each end and the middle of the re-discovery range. */
export interface Curves extends Record<Level, number[]> {
  thrashes: boolean[];
}

/** The client's whole range of windows for a model. */
export function windowGrid(profile: Profile, limitTokens: number): number[] {
  const largest = Math.min(maxWindow(profile, limitTokens), MAX_WINDOW);
  return [...range(profile.minWindow, largest, STEP_TOKENS), largest];
}

/** Below this window, a quarter of the long threads have next to no room to work between compactions. */
export function leastWorkableWindow(
  { threads }: Workload,
  { assumptions, profile }: ReplayRules,
  rediscovery: Rediscovery,
): number {
  const longest = threads
    .toSorted((a, b) => b.end - b.start - (a.end - a.start))
    .slice(0, Math.ceil(threads.length / 4));
  const prefixTokens = quantile(longest, 0.75, (thread) => thread.prefixTokens) ?? 0;
  const landingTokens = assumptions.landingTokens ?? prefixTokens + assumptions.summaryTokens;
  return Math.ceil((landingTokens + rediscovery.tokens + profile.reserveTokens) / STEP_TOKENS + 1) * STEP_TOKENS;
}

export interface CurveRequest {
  /** By default, all of them. */
  threads?: WorkThread[];
  costOf?(bill: Bill): number;
  /** Sees each bill at the likely level. Bills are not kept, since a large team has millions. */
  onBill?(bill: Bill, position: number): void;
}

export function curveMaker(
  workload: Workload,
  rules: ReplayRules,
  windows: number[],
  levels: RediscoveryRange,
): (request: CurveRequest) => Curves {
  // Thrashing is slow to replay, and the cost of the smallest window that escapes it already rules those out.
  const least = Math.min(leastWorkableWindow(workload, rules, levels.high), Math.max(...windows));
  const replayAt = (level: Level, own: number[]): WindowReplay =>
    new WindowReplay(workload, withRediscovery(rules, levels[level]), own);
  const workable = windows.map((window) => Math.max(window, least));
  const likely = replayAt('likely', windows);
  const low = levels.low === levels.likely ? undefined : replayAt('low', windows);
  const high = levels.high === levels.likely ? undefined : replayAt('high', workable);
  return ({ threads, costOf = (bill) => bill.usd, onBill }) => {
    const thrashes = windows.map(() => false);
    const keep = (bill: Bill, position: number): number => {
      thrashes[position] = bill.thrashes > 0;
      onBill?.(bill, position);
      return costOf(bill);
    };
    const middle = likely.map(keep, threads);
    return {
      low: low?.map(costOf, threads) ?? middle,
      likely: middle,
      high: high?.map(costOf, threads) ?? middle,
      thrashes,
    };
  };
}
