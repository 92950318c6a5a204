import type { Rediscovery } from '../replay/profile.js';
import { compactionAt, compactionFinder, isPlainHit, REMOVED, type Workload, withCopies } from './workload.js';

/** Re-discovery is measured over this many calls after a landing. */
export const STRETCH_CALLS = 25;
/** Some of the growth after a compaction is always real work. */
const MIN_KEPT_GROWTH_SHARE = 0.1;

/** Takes the re-discovery that followed each automatic compaction out of the work, so that it is not paid twice. */
export function removeRediscovery(original: Workload, amount: Rediscovery): Workload {
  if (amount.tokens + amount.calls === 0 || original.events.size === 0) return original;
  const workload = withCopies(original, 'growth', 'flags');
  const { steps } = workload;
  const longest = Math.max(STRETCH_CALLS, Math.ceil(2 * amount.calls));
  const compactionsIn = compactionFinder(original);
  for (const thread of workload.threads) {
    let callsOwed = 0.5;
    for (const [landing, { manual }] of compactionsIn(thread)) {
      if (manual) continue;
      const stretch: number[] = [];
      for (let step = landing + 1; step < thread.end && stretch.length < longest; step++) {
        if (compactionAt(original, step)) break;
        if (steps.growth[step] > 0) stretch.push(step);
      }
      const growthOf = (some: number[]): number => some.reduce((total, step) => total + steps.growth[step], 0);
      // A session that ends soon afterwards never did all of it.
      const done = Math.min(1, (thread.end - landing - 1) / STRETCH_CALLS);
      const before = growthOf(stretch);
      callsOwed += amount.calls * done;
      const removable = stretch.slice(0, -1).filter((step) => isPlainHit(steps, step));
      for (const step of removable.slice(0, Math.floor(callsOwed))) {
        steps.flags[step] |= REMOVED;
        steps.growth[step] = 0;
      }
      callsOwed %= 1;
      const scale = Math.max(before - amount.tokens * done, before * MIN_KEPT_GROWTH_SHARE) / growthOf(stretch);
      for (const step of stretch) steps.growth[step] = Math.round(steps.growth[step] * scale);
    }
  }
  return workload;
}
