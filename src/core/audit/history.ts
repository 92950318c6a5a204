import { extent, sum } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { FLAT_RATE } from '../../pricing/model-id.js';
import { InputError } from '../../support/errors.js';
import { DAY_SECONDS } from '../../support/time.js';
import { sessionOffsets } from '../trace/clock.js';
import { contextAt, isBilled, isConversation, PART, type Skipped, type Trace, UNSTATED_TTL } from '../trace/trace.js';
import { countCallsByDay } from './activity.js';
import { type UnpricedModel, unpricedModels } from './spend.js';

/** What every report says about the history behind it. */
export interface HistoryFacts {
  sessions: number;
  calls: number;
  /** The first and last date of any call, each as its midnight in UTC, and the days from one to the other. Zero when the logs have no times. */
  firstSeconds: number;
  lastSeconds: number;
  days: number;
  activeDays: number;
  synthetic: boolean;
  /** Some calls went through a host that sells a subscription. */
  hasFlatRate: boolean;
  unpriced: UnpricedModel[];
  /** Calls that logged no usage, so that no total holds them. */
  callsWithoutUsage: number;
  /** Calls whose cache writes had no stated TTL, and how many of them were inferred to be 1h. */
  inferredTtl?: { calls: number; hourCalls: number };
  /** The clients whose latest work is in a format that is not known, so that it may be missing. */
  newerFormats?: string[];
  /** Counts only, since reports carry no paths. */
  skipped: Record<keyof Skipped, number>;
}

/** With `byCalendar`, each call counts on the day that it was made. Otherwise days are on the clock that exports use. */
export function historyFacts(trace: Trace, prices: Prices, { byCalendar = false } = {}): HistoryFacts {
  const callsByDay = countCallsByDay(trace, byCalendar ? undefined : sessionOffsets(trace));
  const days = [...callsByDay.keys()].filter(Boolean);
  const [first = 0, last = 0] = extent(days);
  const { brokenLines, unreadableFiles, unknownFiles } = trace.skipped;
  return {
    sessions: new Set(trace.threads.map(({ session }) => session)).size,
    calls: sum(callsByDay.values()),
    firstSeconds: first * DAY_SECONDS,
    lastSeconds: last * DAY_SECONDS,
    days: days.length > 0 ? last - first + 1 : 0,
    activeDays: days.length,
    synthetic: trace.synthetic,
    hasFlatRate: trace.threads.some(
      ({ start, end }) => end > start && trace.terms[trace.calls.terms[end - 1]].provider === FLAT_RATE,
    ),
    unpriced: unpricedModels(trace, prices),
    callsWithoutUsage: callsWithoutUsage(trace),
    inferredTtl: inferredTtl(trace),
    ...(trace.newerFormats && { newerFormats: trace.newerFormats }),
    skipped: { brokenLines, unreadableFiles: unreadableFiles.length, unknownFiles: unknownFiles.length },
  };
}

function inferredTtl({ calls, threads }: Trace): HistoryFacts['inferredTtl'] {
  const counts = { calls: 0, hourCalls: 0 };
  for (const { start, end } of threads) {
    for (let row = start; row < end; row++) {
      if (!(calls.flags[row] & UNSTATED_TTL) || !isBilled(calls, row)) continue;
      counts.calls++;
      if (calls.cacheWrite1h[row] > 0) counts.hourCalls++;
    }
  }
  return counts.calls > 0 ? counts : undefined;
}

/** Some gateways log no input per call, and a replay of the few that have it would describe other work. */
export function hasOnlyTotals({ calls, threads }: Trace): boolean {
  let [sized, unsized] = [0, 0];
  for (const { start, end } of threads.filter(isConversation)) {
    for (let row = start; row < end; row++) {
      if (contextAt(calls, row) > 0) sized++;
      else unsized++;
    }
  }
  return unsized >= sized;
}

export function requireReplayable(trace: Trace): void {
  if (hasOnlyTotals(trace)) {
    throw new InputError(
      'Most calls in these logs record no input tokens, so they cannot be replayed. `compactsim audit` gives their totals.',
    );
  }
}

/** Sessions with a reported total are left out, since the total covers their calls. */
function callsWithoutUsage({ calls, threads, totals }: Trace): number {
  const totalled = new Set(totals.map(({ session }) => session));
  let count = 0;
  for (const { start, end, session } of threads) {
    for (let row = start; row < end && !totalled.has(session); row++)
      if (contextAt(calls, row) === 0 && isBilled(calls, row) && !(calls.flags[row] & PART)) count++;
  }
  return count;
}
