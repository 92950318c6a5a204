import { group, max, quantile } from 'd3-array';
import { canonicalModel } from '../../pricing/model-id.js';
import { recordOf } from '../../support/collections.js';
import { LEVELS, type Level, type RediscoveryRange } from '../calibrate/rediscovery.js';
import type { Work } from '../calibrate/work.js';
import type { Config } from '../config/config.js';
import type { Setup } from '../config/configure.js';
import { configure, limitUnder } from '../config/configure.js';
import { WindowReplay } from '../replay/engine/many-windows.js';
import { type Rediscovery, resolveWindow, windowForTrigger } from '../replay/profile.js';
import { withRediscovery } from '../replay/rules.js';
import type { Bill, CounterPrices } from '../replay/tally.js';
import { STEP_TOKENS } from './windows.js';

/** What some work costs: by level of re-discovery, then by session, then by window. */
export interface CostBySession {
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
  /** By default, only the config's window. */
  windows?: readonly number[];
  /** In place of the measured range of re-discovery. */
  levels?: RediscoveryRange;
  /** Gives one row for all the work, which is quicker. */
  asOne?: boolean;
  counterUsd?: CounterPrices;
}

/** Below this window, a quarter of the long threads have next to no room to work between compactions. */
function leastWorkableWindow({ workload: { threads }, rules }: Setup, rediscovery: Rediscovery): number {
  const { assumptions, profile } = rules;
  const leastLength = quantile(threads, 0.75, ({ start, end }) => end - start) ?? 0;
  const prefixTokens =
    quantile(threads, 0.75, (one) => (one.end - one.start >= leastLength ? one.prefixTokens : undefined)) ?? 0;
  const landingTokens =
    assumptions.landingTokens ?? prefixTokens + assumptions.summaryTokens + (assumptions.tail?.tokens ?? 0);
  return Math.ceil(windowForTrigger(profile, landingTokens + rediscovery.tokens) / STEP_TOKENS + 1) * STEP_TOKENS;
}

/** What work costs under a config, with each of some windows in the place of the config's. */
export function evaluate(work: Work, config: Config = {}, options: EvaluateOptions = {}): CostBySession {
  const setup = configure(work, config);
  const { rules, workload } = setup;
  const { levels = work.calibration.range, asOne, counterUsd } = options;
  const model = canonicalModel(config.model ?? work.mainModel);
  const { window = Infinity, trigger, profile } = rules;
  const windows = options.windows ?? [
    trigger === undefined
      ? resolveWindow(window, profile, limitUnder(work, setup), model)
      : windowForTrigger(profile, trigger),
  ];
  const rowOf = ({ session }: { session: number }): number => (asOne ? 0 : session);
  const sessions = [...new Set([...workload.threads.map(rowOf), ...workload.fixedCalls.map(rowOf)])];
  const costAt = (level: Level, at: readonly number[]): { usd: Float64Array; replay: WindowReplay } => {
    const replay = new WindowReplay(workload, withRediscovery(rules, levels[level]), at, counterUsd);
    const threads = group(replay.workload.threads, rowOf);
    const fixedCalls = group(replay.workload.fixedCalls, rowOf);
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
    const least = leastWorkableWindow(setup, levels.high);
    return windows.map((one) => Math.max(one, least));
  };
  return {
    windows,
    sessions,
    usd: { low: other('low', () => windows), likely: likely.usd, high: other('high', workable) },
    bills: likely.replay.bills(),
  };
}

/** The part of a table that is for some of its windows. */
export function atWindows(table: CostBySession, windows: readonly number[]): CostBySession {
  const columns = windows.map((window) => table.windows.indexOf(window));
  const usd = recordOf(LEVELS, (level) =>
    Float64Array.from(
      table.sessions.flatMap((_, row) =>
        columns.map((column) => table.usd[level][row * table.windows.length + column]),
      ),
    ),
  );
  return { ...table, windows, usd, bills: columns.map((column) => table.bills[column]) };
}

/** The windows that leave everyone room to work between compactions. The largest always counts. */
export function workableAmong(windows: readonly number[], people: readonly { work: Work; config: Config }[]): number[] {
  const least =
    max(people, ({ work, config }) => leastWorkableWindow(configure(work, config), work.calibration.range.likely)) ?? 0;
  return windows.filter((window, i) => window >= least || i === windows.length - 1);
}
