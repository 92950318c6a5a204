import { sort, sum } from 'd3-array';
import { formatDay } from '../../support/format.js';
import { DAY_SECONDS, utcDayOf } from '../../support/time.js';
import { select } from '../trace/select.js';
import type { Trace } from '../trace/trace.js';
import { countCallsByDay, withoutStrays } from './activity.js';

const MONTH_DAYS = 30;
const MOST_DAYS = 90;
/** A period grows until it holds this many calls. */
const ENOUGH_CALLS = 2000;
/** Less than this says too little about a month. */
const LEAST_DAYS_FOR_A_MONTH = 7;

/** The days that a plan's dollars are for. */
export interface Period {
  /** The first and last, as `--since` and `--until` take them. Both have work. */
  from: string;
  to: string;
  days: number;
}

/**
 * The 30 days that end with the last call, or up to 90 where use is light. Where dates were asked for, it is all that
 * is left. Logs that mostly have no times have none.
 */
export function periodOf(trace: Trace): Period | undefined {
  const callsByDay = countCallsByDay(trace);
  const undated = callsByDay.get(0) ?? 0;
  callsByDay.delete(0);
  if (undated >= sum(callsByDay.values())) return undefined;
  const days = trace.isDated ? sort(callsByDay.keys()) : withoutStrays(callsByDay);
  const last = days[days.length - 1];
  let [first, calls] = [last, 0];
  for (const day of days.toReversed()) {
    if (!trace.isDated && last - day >= (calls < ENOUGH_CALLS ? MOST_DAYS : MONTH_DAYS)) break;
    first = day;
    calls += callsByDay.get(day) ?? 0;
  }
  return { from: formatDay(first * DAY_SECONDS), to: formatDay(last * DAY_SECONDS), days: last - first + 1 };
}

export const dayNumberOf = (date: string): number => utcDayOf(Date.parse(date) / 1000);

/** The part of a history that a period bills. It is the history itself if the period holds all of it. */
export function inPeriod(trace: Trace, period: Period | undefined): Trace {
  if (!period) return trace;
  const [first, last] = [period.from, period.to].map(dayNumberOf);
  if ([...countCallsByDay(trace).keys()].every((day) => day >= first && day <= last)) return trace;
  return select(trace, {
    sinceSeconds: { day: first, clockSeconds: 0 },
    untilSeconds: { day: last + 1, clockSeconds: 0 },
  });
}

/** What turns a period's dollars into a month's. */
export function monthlyShareOf(period: Period | undefined): number | undefined {
  return period && period.days >= LEAST_DAYS_FOR_A_MONTH ? MONTH_DAYS / period.days : undefined;
}
