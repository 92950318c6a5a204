import { max, min, sum } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { ratesAt } from '../../pricing/model-price.js';
import { usdOf } from '../../pricing/tokens.js';
import { addTo } from '../../support/collections.js';
import { DAY_SECONDS } from '../../support/time.js';
import type { Ttl } from '../replay/cache.js';
import { sessionOffsets } from '../trace/clock.js';
import { contextAt, isBilled, PART, type Thread, type Trace, tokensAt } from '../trace/trace.js';

const RECENT_ACTIVE_DAYS = 7;

/** How much work a history holds, and when. Times are on the clock that exports use. */
export interface Activity {
  sessions: number;
  calls: number;
  /** From the first day to the last. Zero when the logs have no times. */
  days: number;
  activeDays: number;
  /** The first of the last seven active days, in seconds since 1970. */
  recentSeconds: number;
  offsetOf(thread: Thread): number;
}

export function activityOf(trace: Trace): Activity {
  const { calls, threads } = trace;
  const offsetOf = sessionOffsets(trace);
  const days = new Set<number>();
  let count = 0;
  for (const thread of threads) {
    const offset = offsetOf(thread);
    for (let row = thread.start, last = -1; row < thread.end; row++) {
      if (!isBilled(calls, row) || calls.flags[row] & PART) continue;
      count++;
      const day = Math.floor((calls.time[row] - offset) / DAY_SECONDS);
      if (day !== last && calls.time[row] > 0) days.add(day);
      last = day;
    }
  }
  const recent = [...days].sort((a, b) => b - a).slice(0, RECENT_ACTIVE_DAYS);
  return {
    sessions: new Set(threads.map(({ session }) => session)).size,
    calls: count,
    days: days.size > 0 ? (max(days) ?? 0) - (min(days) ?? 0) + 1 : 0,
    activeDays: days.size,
    recentSeconds: (recent.at(-1) ?? 0) * DAY_SECONDS,
    offsetOf,
  };
}

export interface RecentUse {
  /** By share of main-thread spend, largest first. With no priced model, by share of tokens. */
  models: { model: string; share: number }[];
  /** Undefined where nothing was written to a cache. */
  ttl: Ttl | undefined;
}

/** What main threads ran on in the last seven active days. */
export function recentUse(trace: Trace, activity: Activity, prices: Prices): RecentUse {
  const { calls, models } = trace;
  const listed = models.map((model) => prices.priceOf({ model }));
  const mainThreads = trace.threads.filter(({ kind }) => kind === 'main');
  const [usd, tokens] = [new Map<number, number>(), new Map<number, number>()];
  const writes = { '5m': 0, '1h': 0 };
  // Should only subagents have run lately, all of the history has to speak.
  for (const since of [activity.recentSeconds, 0]) {
    for (const thread of tokens.size > 0 ? [] : mainThreads.length > 0 ? mainThreads : trace.threads) {
      const from = since && since + activity.offsetOf(thread);
      for (let row = thread.start; row < thread.end; row++) {
        if (calls.time[row] < from || !isBilled(calls, row)) continue;
        const price = listed[calls.model[row]];
        addTo(tokens, calls.model[row], contextAt(calls, row) + 1);
        if (price) addTo(usd, calls.model[row], usdOf(tokensAt(calls, row), ratesAt(price, contextAt(calls, row))));
        if (calls.cacheWrite1h[row] > 0) writes['1h']++;
        else if (calls.cacheWrite5m[row] > 0) writes['5m']++;
      }
    }
  }
  // Advice for a side model would mislead someone whose main model has no price.
  const unpriced = [...tokens].filter(([model]) => !listed[model]);
  const weights =
    sum(unpriced, ([, count]) => count) > sum(tokens.values()) / 2 || sum(usd.values()) === 0 ? tokens : usd;
  const total = sum(weights.values());
  return {
    models: [...weights]
      .map(([model, weight]) => ({ model: models[model], share: weight / total }))
      .sort((a, b) => b.share - a.share || (a.model < b.model ? -1 : 1)),
    ttl: writes['1h'] > writes['5m'] ? '1h' : writes['5m'] > 0 ? '5m' : undefined,
  };
}
