import { bisectLeft, cumsum, greatest, range, sort, sum } from 'd3-array';
import { ratesAt } from '../../pricing/model-price.js';
import { noTokens, TOKEN_CLASSES, usdOf } from '../../pricing/tokens.js';
import type { Work } from '../calibrate/work.js';
import type { Config } from '../config/config.js';
import { configure } from '../config/configure.js';
import { priceCompaction } from '../outlook/one-compaction.js';
import { NO_CACHE, recordedRule } from '../replay/cache.js';
import { MAX_WINDOW, maxWindow, type Profile, TYPICAL_WORK, windowForTrigger } from '../replay/profile.js';
import { type CounterPrices, WRITE_CLASS } from '../replay/tally.js';
import type { WorkThread } from '../workload/workload.js';

export const STEP_TOKENS = 10_000;
/** Sessions end before a late compaction pays back, which puts the best window this much above that of an endless one. */
const FINITE_SESSIONS_FACTOR = 1.4;
/** The share of calls that miss the cache, and write the whole context. */
const MISS_SHARE = 0.01;
/** The conversation that a typical compaction summarises. */
const SUMMARISED_TOKENS = 100_000;

/** The latest days that hold this share of the calls stand for the fixed context as it is now. */
const RECENT_SHARE = 0.1;

/** The item at which a list, in its order, has had a share of its calls. */
function atShareOfCalls(threads: readonly WorkThread[], share: number): WorkThread {
  const calls = cumsum(threads, ({ start, end }) => end - start);
  return threads[bisectLeft(calls, share * calls[calls.length - 1])];
}

/** A fixed context grows as instructions and skills are added, and the advice is for the work to come. */
function recentPrefix(threads: readonly WorkThread[], startDays: Work['startDays']): number {
  const dayOfThread = ({ session }: WorkThread): number => startDays?.get(session) ?? 0;
  const since = dayOfThread(
    atShareOfCalls(
      sort(threads, (thread) => -dayOfThread(thread)),
      RECENT_SHARE,
    ),
  );
  return atShareOfCalls(
    sort(
      threads.filter((thread) => dayOfThread(thread) >= since),
      ({ prefixTokens }) => prefixTokens,
    ),
    0.5,
  ).prefixTokens;
}

export function largestWindow(profile: Profile, limitTokens: number): number {
  return Math.min(maxWindow(profile, limitTokens), MAX_WINDOW);
}

/** The client's whole range of windows. Steps widen with the window, since the curve is smoothed by ratio. */
export function windowGrid(profile: Profile, limitTokens: number): number[] {
  const largest = largestWindow(profile, limitTokens);
  const all = [
    ...range(profile.minWindow, 300_000, STEP_TOKENS),
    ...range(300_000, 500_000, 20_000),
    ...range(500_000, MAX_WINDOW, 50_000),
  ];
  return [...all.filter((window) => window < largest), largest];
}

/** From this many calls on, timing luck has averaged out, and a window needs no neighbours to stand for it. */
const LARGE_CALLS = 10_000;
const COARSE_WINDOWS = [
  30, 40, 50, 60, 70, 80, 90, 100, 120, 140, 160, 180, 200, 220, 250, 300, 360, 400, 500, 700,
].map((thousands) => thousands * 1000);

export function isLarge({ workload }: Pick<Work, 'workload'>): boolean {
  return sum(workload.threads, ({ start, end }) => end - start) >= LARGE_CALLS;
}

/** The part of a grid that is enough for a large history. It stays fine on either side of the typical windows, which draw the choice. */
export function coarse(grid: readonly number[], typical: readonly number[]): number[] {
  const near = typical.map((window) => bisectLeft(grid, window)).flatMap((above) => [above - 1, above]);
  return grid.filter((window, i) => COARSE_WINDOWS.includes(window) || near.includes(i) || i === grid.length - 1);
}

/** The best window for work that grows at the typical rate, from this work's landing and price of a compaction. */
export function typicalWindow(work: Work, config: Config = {}, counterUsd: CounterPrices = {}): number {
  const { workload, rules } = configure(work, config);
  const { steps, models, threads } = workload;
  const main = threads.filter(({ subagent }) => !subagent);
  const sample = main.length > 0 ? main : threads;
  const longest = greatest(sample, ({ start, end }) => end - start) ?? sample[0];
  const prefixTokens = recentPrefix(sample, work.startDays);
  const billing = models[steps.model[longest.end - 1]];
  const cache = rules.cache?.main ?? recordedRule(steps.flags[longest.end - 1]);
  const { growth } = TYPICAL_WORK.main;
  const moment = {
    billing,
    contextTokens: prefixTokens + SUMMARISED_TOKENS,
    roundTokens: growth,
    prefixTokens,
    writes: cache.writes,
    warm: true,
  };
  const { kept, compacted, landingTokens } = priceCompaction(moment, rules);
  const price = rules.prices.priceOf(billing);
  const extrasUsd = (counterUsd.compactions ?? 0) + (counterUsd.waitSeconds ?? 0) * compacted.waitSeconds;
  const carried = { ...noTokens(), [cache === NO_CACHE ? 'input' : 'cacheRead']: 1 };
  carried[TOKEN_CLASSES[WRITE_CLASS[cache.writes]]] += MISS_SHARE;
  const carryUsd = price ? usdOf(carried, ratesAt(price, landingTokens)) : 0;
  const compactionUsd = compacted.usd - compacted.byCause.reads + extrasUsd - kept.byCause.newTokens;
  const room = FINITE_SESSIONS_FACTOR * Math.sqrt((2 * growth * compactionUsd) / carryUsd);
  return Math.min(MAX_WINDOW, windowForTrigger(rules.profile, landingTokens + (room >= 0 ? room : Infinity)));
}
