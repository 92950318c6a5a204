import { sort } from 'd3-array';
import { DAY_SECONDS } from '../../support/time.js';
import { isAtLeast } from '../../support/version.js';
import type { Profile } from '../replay/profile.js';
import type { Workload, WorkThread } from './workload.js';
import { workThread } from './workload.js';

/** The interactive sessions whose client was too old to log whether they were closed. */
export function threadsThatMayBeOpen({ threads }: Workload, { idle }: Profile): WorkThread[] {
  return threads.filter(
    ({ afterEnd, recorded }) =>
      idle &&
      afterEnd?.openSeconds === 0 &&
      recorded?.headless !== true &&
      !isAtLeast(recorded?.version, idle.logsExitsSince),
  );
}

/** Leaves every second one of those open. They are taken in order of length, so that the two halves are alike. */
export function withHalfLeftOpen(workload: Workload, profile: Profile): Workload {
  const longestFirst = sort(threadsThatMayBeOpen(workload, profile), ({ start, end }) => start - end);
  const open = new Set(longestFirst.filter((_, i) => i % 2 === 1));
  const threads = workload.threads.map((thread) =>
    open.has(thread) && thread.afterEnd
      ? workThread({ ...thread, afterEnd: { ...thread.afterEnd, openSeconds: DAY_SECONDS } })
      : thread,
  );
  return { ...workload, threads };
}
