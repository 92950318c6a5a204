import { formatDay } from '../../support/format.js';
import { type Calendar, DAY_SECONDS, localCalendar, UTC_CALENDAR } from '../../support/time.js';
import type { Thread, ThreadInfo, Trace } from './trace.js';

/**
 * The days that a thread's times fall on. Logs follow this machine's time zone. An export already holds its
 * owner's dates, so it is read in UTC everywhere, and so is the demo. Ask once per thread, and not per call.
 */
export function calendarOf({ synthetic }: Trace, { exported }: ThreadInfo): Calendar {
  return synthetic || exported ? UTC_CALENDAR : localCalendar();
}

/** The date of one of a thread's times, as `2027-01-31`. */
export function dateOf(trace: Trace, thread: ThreadInfo, epochSeconds: number): string | undefined {
  return epochSeconds > 0 ? formatDay(calendarOf(trace, thread).dayOf(epochSeconds) * DAY_SECONDS) : undefined;
}

/**
 * Gives the seconds by which a thread's session began after midnight UTC of its date, which can be negative east
 * of Greenwich. Exports take this off every time, and so does all advice, which is why an export gives the same
 * answer as its logs.
 */
export function sessionOffsets(trace: Trace): (thread: Thread) => number {
  const { calls, threads } = trace;
  // Where a session is partly in an export and partly in logs, only the first part has been moved.
  const [exported, logged] = [new Map<number, number>(), new Map<number, number>()];
  const startsFor = (thread: Thread): Map<number, number> => (thread.exported ? exported : logged);
  for (const thread of threads) {
    let start = startsFor(thread).get(thread.session) ?? Infinity;
    for (let row = thread.start; row < thread.end; row++) start = Math.min(start, calls.time[row] || Infinity);
    for (const compaction of thread.compactions) start = Math.min(start, compaction.time || Infinity);
    if (start < Infinity) startsFor(thread).set(thread.session, start);
  }
  return (thread) => {
    const start = startsFor(thread).get(thread.session) ?? 0;
    return start - calendarOf(trace, thread).dayOf(start) * DAY_SECONDS;
  };
}
