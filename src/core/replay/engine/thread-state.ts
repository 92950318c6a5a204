import type { WorkThread } from '../../workload/workload.js';

/** Compactions this many calls apart or fewer count toward thrashing. */
export const THRASH_CALLS_APART = 2;

/** All that an engine knows of a thread between two steps. A copy of it carries on exactly as the original would. */
export interface ThreadState {
  thread: WorkThread;
  step: number;
  tokens: number;
  cachedTokens: number;
  firstStep: number;
  firstWholeStep: number;
  lastCompaction: number;
  closeCompactions: number;
}

export function startOf(thread: WorkThread): ThreadState {
  return {
    thread,
    step: thread.start,
    tokens: 0,
    cachedTokens: 0,
    firstStep: thread.start + 1,
    firstWholeStep: thread.start + 1,
    lastCompaction: -1 - THRASH_CALLS_APART,
    closeCompactions: 0,
  };
}
