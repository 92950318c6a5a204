import { sum } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { type ModelPrice, ratesAt } from '../../pricing/model-price.js';
import { usdOf } from '../../pricing/tokens.js';
import { addTo } from '../../support/collections.js';
import { DAY_SECONDS, UTC_CALENDAR } from '../../support/time.js';
import type { Ttl } from '../replay/cache.js';
import { calendarOf, sessionOffsets } from '../trace/clock.js';
import type { CallColumns } from '../trace/trace.js';
import { contextAt, isBilled, PART, type Thread, type Trace, tokensAt, UNBILLED } from '../trace/trace.js';

const RECENT_ACTIVE_DAYS = 7;
/** Days at either end are strays if they are this far from the rest, and hold next to none of the calls. */
const STRAY = { daysApart: 7, share: 0.02, leastCalls: 10, mostCalls: 100 };

/** How much work a history holds, and when. Times are on the clock that exports use. */
export interface Activity {
  sessions: number;
  calls: number;
  /** The last date of main-thread work, strays aside, as its midnight in UTC. Zero when the logs have no times. */
  lastSeconds: number;
  /** The first of the last seven active days, in seconds since 1970. */
  recentSeconds: number;
  offsetOf(thread: Thread): number;
}

/** The days that hold the work, in order. */
export function withoutStrays(callsByDay: ReadonlyMap<number, number>): number[] {
  const spells: number[][] = [];
  for (const day of [...callsByDay.keys()].sort((a, b) => a - b)) {
    if (day - (spells.at(-1)?.at(-1) ?? -Infinity) > STRAY.daysApart) spells.push([]);
    spells[spells.length - 1].push(day);
  }
  const least = Math.min(STRAY.mostCalls, Math.max(STRAY.leastCalls, STRAY.share * sum(callsByDay.values())));
  const isReal = (spell: number[]): boolean => sum(spell, (day) => callsByDay.get(day)) > least;
  return spells.some(isReal)
    ? spells.slice(spells.findIndex(isReal), spells.findLastIndex(isReal) + 1).flat()
    : spells.flat();
}

function mainThreadsOf({ threads }: Trace): Thread[] {
  const main = threads.filter(({ kind }) => kind === 'main');
  return main.length > 0 ? main : threads;
}

const isCall = ({ flags }: CallColumns, row: number): boolean => (flags[row] & (UNBILLED | PART)) === 0;

/** Calls with no time are on day 0. With `offsetOf`, days are on the clock that exports use. */
export function countCallsByDay(trace: Trace, offsetOf?: (thread: Thread) => number): Map<number, number> {
  const { calls } = trace;
  const callsByDay = new Map<number, number>();
  for (const thread of trace.threads) {
    const offset = offsetOf?.(thread) ?? 0;
    const { dayOf, startOf } = offsetOf ? UTC_CALENDAR : calendarOf(trace, thread);
    for (let row = thread.start; row < thread.end; ) {
      const day = dayOf(calls.time[row] - offset);
      const from = Math.min(calls.time[row], startOf(day) + offset);
      const until = startOf(day + 1) + offset;
      let count = Number(isCall(calls, row++));
      for (; row < thread.end && calls.time[row] >= from && calls.time[row] < until; row++)
        if (isCall(calls, row)) count++;
      if (count > 0) addTo(callsByDay, Math.max(0, day), count);
    }
  }
  return callsByDay;
}

export function activityOf(trace: Trace): Activity {
  const offsetOf = sessionOffsets(trace);
  const { calls, threads } = trace;
  const callsByDay = countCallsByDay({ ...trace, threads: mainThreadsOf(trace) }, offsetOf);
  callsByDay.delete(0);
  let count = 0;
  for (const { start, end } of threads) for (let row = start; row < end; row++) if (isCall(calls, row)) count++;
  const days = withoutStrays(callsByDay);
  return {
    sessions: new Set(threads.map(({ session }) => session)).size,
    calls: count,
    lastSeconds: (days.at(-1) ?? 0) * DAY_SECONDS,
    recentSeconds: (days.slice(-RECENT_ACTIVE_DAYS)[0] ?? 0) * DAY_SECONDS,
    offsetOf,
  };
}

export interface RecentUse {
  /** By share of main-thread spend, largest first. With no priced model, by share of tokens. */
  models: { model: string; share: number }[];
  /** Undefined where nothing was written to a cache. */
  ttl: Ttl | undefined;
  subagentTtl: Ttl | undefined;
}

/** What some threads used: by model, and in calls that wrote at each TTL. */
interface Use {
  usd: Float64Array;
  tokens: Float64Array;
  writes: Record<Ttl, number>;
}

function useBy(
  threads: readonly Thread[],
  { calls, models }: Trace,
  activity: Activity | undefined,
  listed: readonly (ModelPrice | undefined)[],
): Use {
  const [usd, tokens] = [new Float64Array(models.length), new Float64Array(models.length)];
  const writes = { '5m': 0, '1h': 0 };
  for (const thread of threads) {
    const from = activity?.lastSeconds ? activity.recentSeconds + activity.offsetOf(thread) : 0;
    const to = activity?.lastSeconds ? activity.lastSeconds + DAY_SECONDS + activity.offsetOf(thread) : Infinity;
    for (let row = thread.start; row < thread.end; row++) {
      if (calls.time[row] < from || calls.time[row] >= to || !isBilled(calls, row)) continue;
      const model = calls.model[row];
      const price = listed[model];
      const context = contextAt(calls, row);
      tokens[model] += context + 1;
      if (price) usd[model] += usdOf(tokensAt(calls, row), ratesAt(price, context));
      if (calls.cacheWrite1h[row] > 0) writes['1h']++;
      else if (calls.cacheWrite5m[row] > 0) writes['5m']++;
    }
  }
  return { usd, tokens, writes };
}

const ttlOf = ({ writes }: Use): Ttl | undefined =>
  writes['1h'] > writes['5m'] ? '1h' : writes['5m'] > 0 ? '5m' : undefined;

/** What main threads ran on in the last seven active days, or with no `activity` at any time. */
export function recentUse(trace: Trace, activity: Activity | undefined, prices: Prices): RecentUse {
  const listed = trace.models.map((model) => prices.priceOf({ model }));
  const main = useBy(mainThreadsOf(trace), trace, activity, listed);
  const subagents = trace.threads.filter(({ kind }) => kind === 'subagent');
  // Advice for a side model would mislead someone whose main model has no price.
  const isMostlyUnpriced = sum(main.tokens, (count, i) => (listed[i] ? 0 : count)) > sum(main.tokens) / 2;
  const isByTokens = isMostlyUnpriced || sum(main.usd) === 0;
  const weights = isByTokens ? main.tokens : main.usd;
  const total = sum(weights);
  return {
    models: trace.models
      .flatMap((model, i) =>
        main.tokens[i] > 0 && (isByTokens || listed[i]) ? { model, share: weights[i] / total } : [],
      )
      .sort((a, b) => b.share - a.share || (a.model < b.model ? -1 : 1)),
    ttl: ttlOf(main),
    subagentTtl: ttlOf(useBy(subagents, trace, activity, [])),
  };
}
