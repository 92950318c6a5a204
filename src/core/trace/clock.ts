import { DAY_SECONDS } from '../../support/time.js';
import type { Thread, Trace } from './trace.js';

/**
 * Gives the seconds by which a thread's session began after midnight UTC. Exports take this off every
 * time, and so does all advice, which is why an export gives the same answer as its logs.
 */
export function sessionOffsets({ calls, threads }: Trace): (thread: Thread) => number {
  const starts = new Map<number, number>();
  for (const thread of threads) {
    let start = starts.get(thread.session) ?? Infinity;
    for (let row = thread.start; row < thread.end; row++) start = Math.min(start, calls.time[row] || Infinity);
    for (const compaction of thread.compactions) start = Math.min(start, compaction.time || Infinity);
    starts.set(thread.session, start);
  }
  return (thread) => (starts.get(thread.session) ?? 0) % DAY_SECONDS || 0;
}
