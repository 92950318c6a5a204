import { rollup, sort, sum } from 'd3-array';
import { DAY_SECONDS } from '../../../support/time.js';
import type { Work } from '../../calibrate/work.js';
import type { CallColumns } from '../../trace/trace.js';
import type { WorkThread } from '../../workload/workload.js';

/** This much work shows how someone works now. More would make the search grow with the history. */
const ENOUGH = { calls: 40_000, sessions: 50 };

export const callsIn = (threads: readonly WorkThread[]): number => sum(threads, ({ start, end }) => end - start);

/**
 * The sessions that were last used on the latest days, going back until there are enough, or undefined if that takes
 * them all. Days are taken whole, so that the order of the logs makes no difference.
 */
export function recentSessions(
  { workload, startDays }: Pick<Work, 'workload' | 'startDays'>,
  { time }: Pick<CallColumns, 'time'>,
): Set<number> | undefined {
  const sessions = rollup(
    workload.threads,
    (threads) => {
      const { session } = threads[0];
      // Counted from the session's start, since an export keeps the gaps and not the time of day.
      const times = sort(threads.flatMap(({ start, end }) => [time[start], time[end - 1]]).filter(Boolean));
      const days = Math.floor((times[times.length - 1] - times[0]) / DAY_SECONDS) || 0;
      return { session, calls: callsIn(threads), lastDay: (startDays?.get(session) ?? 0) + days };
    },
    ({ session }) => session,
  );
  const recent = new Set<number>();
  let [taken, day] = [0, Infinity];
  for (const { session, calls, lastDay } of sort(sessions.values(), (one) => -one.lastDay)) {
    if (lastDay < day && taken >= ENOUGH.calls && recent.size >= ENOUGH.sessions) return recent;
    recent.add(session);
    taken += calls;
    day = lastDay;
  }
  return undefined;
}
