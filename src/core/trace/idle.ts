import type { CallColumns, Compaction, Thread } from './trace.js';

/** A summary that ended this long after the last call, and that no call followed at once, was made for the pause. */
const IDLE_SECONDS = { from: 3200, to: 3900, thenAtLeast: 120 };

/** Whether a pause set off a compaction. Telemetry and older exports don't say, and then its timing does. */
export function firedWhenIdle(
  calls: CallColumns,
  thread: Thread,
  { idle, manual, inferred, position, time }: Compaction,
): boolean {
  if (idle || manual || inferred || position === 0) return idle === true;
  const last = thread.start + position - 1;
  const waited = time - calls.time[last];
  const then = last + 1 < thread.end ? calls.time[last + 1] - time : Infinity;
  return waited >= IDLE_SECONDS.from && waited <= IDLE_SECONDS.to && then >= IDLE_SECONDS.thenAtLeast;
}
