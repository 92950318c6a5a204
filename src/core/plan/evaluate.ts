import { group, max, quantile } from 'd3-array';
import type { Level, RediscoveryRange } from '../calibrate/rediscovery.js';
import { type CalibratedWork, mainLimit } from '../calibrate/work.js';
import type { Config } from '../config.js';
import { type Rediscovery, resolveWindow } from '../replay/profile.js';
import { withRediscovery } from '../replay/rules.js';
import type { Bill, CounterPrices } from '../replay/tally.js';
import { WindowReplay } from '../replay/windows.js';
import { STEP_TOKENS } from './choice/windows.js';
import { configure } from './configure.js';

/** What some work costs: by level of re-discovery, then by session, then by window. */
export interface CostBySession {
  /** Ascending. */
  windows: readonly number[];
  sessions: readonly number[];
  /** A session's row starts at its position times the number of windows. */
  usd: Record<Level, Float64Array>;
  /** The whole bill at each window, at the likely level. */
  bills: Bill[];
  /** The model's limit makes every window from this one on the same. */
  largest?: number;
}

export interface EvaluateOptions {
  /** By default the config's own, alone. */
  windows?: readonly number[];
  /** In place of the work's own range. */
  levels?: RediscoveryRange;
  /** Gives one row for all the work, which is quicker. */
  asOne?: boolean;
  counterUsd?: CounterPrices;
}

/** Below this window, a quarter of the long threads have next to no room to work between compactions. */
function leastWorkableWindow({ workload: { threads }, rules }: CalibratedWork, rediscovery: Rediscovery): number {
  const { assumptions, profile } = rules;
  const leastLength = quantile(threads, 0.75, ({ start, end }) => end - start) ?? 0;
  const prefixTokens =
    quantile(threads, 0.75, ({ start, end, prefixTokens: own }) => (end - start >= leastLength ? own : undefined)) ?? 0;
  const landingTokens =
    assumptions.landingTokens ?? prefixTokens + assumptions.summaryTokens + (assumptions.tail?.tokens ?? 0);
  const trigger = landingTokens + rediscovery.tokens;
  const { triggerCap: cap } = profile;
  const window = Math.max(trigger + profile.reserveTokens, cap ? trigger / cap.share + cap.outputTokens : 0);
  return Math.ceil(window / STEP_TOKENS + 1) * STEP_TOKENS;
}

/** The one way from work and a config to dollars. */
export function evaluate(original: CalibratedWork, config: Config = {}, options: EvaluateOptions = {}): CostBySession {
  const work = configure(original, config);
  const { rules, workload } = work;
  const own =
    config.window === 'none'
      ? Infinity
      : resolveWindow(config.window ?? 'auto', rules.profile, mainLimit(work), work.model ?? '');
  const { windows = [own], levels = work.calibration.range, asOne, counterUsd } = options;
  const rowOf = ({ session }: { session: number }): number => (asOne ? 0 : session);
  const sessions = [...new Set([...workload.threads.map(rowOf), ...workload.fixedCalls.map(rowOf)])];
  const fixedCalls = group(workload.fixedCalls, rowOf);
  const costAt = (level: Level, at: readonly number[]): { usd: Float64Array; replay: WindowReplay } => {
    const replay = new WindowReplay(workload, withRediscovery(rules, levels[level]), at, counterUsd);
    const threads = group(replay.workload.threads, rowOf);
    const usd = new Float64Array(sessions.length * at.length);
    for (const [row, session] of sessions.entries())
      replay.add(threads.get(session) ?? [], fixedCalls.get(session) ?? [], usd, row * at.length);
    return { usd, replay };
  };
  const likely = costAt('likely', windows);
  const other = (level: Level, at: () => readonly number[]): Float64Array =>
    levels[level] === levels.likely ? likely.usd : costAt(level, at()).usd;
  // Thrashing is slow to replay, and the cost of the smallest window that escapes it already rules those out.
  const workable = (): number[] => {
    const least = leastWorkableWindow(work, levels.high);
    return windows.map((window) => Math.max(window, least));
  };
  return {
    windows,
    sessions,
    usd: { low: other('low', () => windows), likely: likely.usd, high: other('high', workable) },
    bills: likely.replay.bills(),
  };
}

/** The windows that leave every one of some works room to get on. The largest always counts. */
export function workableAmong(windows: readonly number[], works: readonly CalibratedWork[]): number[] {
  const least = max(works, (work) => leastWorkableWindow(work, work.calibration.range.likely)) ?? 0;
  return windows.filter((window, i) => window >= least || i === windows.length - 1);
}
