import type { Explanation } from './miss-causes.js';
import { EXPIRED, MISSED, type Workload, withCopies } from './workload.js';

/** The same work without some causes of misses. A miss goes only if nothing else explains it, and an expiry stays. */
export function withoutMisses(original: Workload, isAvoided: (one: Explanation, step: number) => boolean): Workload {
  let workload = original;
  for (const [step, explanations] of original.explanations) {
    const left = explanations.filter((one) => !isAvoided(one, step));
    if (left.length === explanations.length) continue;
    if (workload === original)
      workload = { ...withCopies(original, 'flags', 'cacheMark'), explanations: new Map(original.explanations) };
    workload.explanations.set(step, left);
    if (left.length > 0) continue;
    const { flags, cacheMark } = workload.steps;
    flags[step] &= ~MISSED;
    if (!(flags[step] & EXPIRED)) cacheMark[step] = 0;
  }
  return workload;
}
