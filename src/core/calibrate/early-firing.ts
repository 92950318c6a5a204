import { mean } from 'd3-array';
import type { Assumptions } from '../replay/policy.js';
import { type Profile, triggerOf } from '../replay/profile.js';
import {
  HAS_EVENT,
  MAX_ROUND_TOKENS,
  type RecordedCompaction,
  STARTS_TURN,
  type Workload,
  type WorkThread,
} from '../workload/workload.js';

/** One that fired earlier than this had a limit of its own. Real ones under the default go down to 0.81, after a large round. */
const LEAST_SHARE_OF_CAP = 0.8;

export interface Sample extends RecordedCompaction {
  step: number;
  thread: WorkThread;
}

/** How much of a context, on average, came in during the turn that is under way. */
function turnInProgress({ steps, threads }: Workload): number {
  let [total, weighted] = [0, 0];
  for (const { start, end } of threads) {
    for (let step = start + 1, sinceTurn = 0; step < end; step++) {
      if (steps.flags[step] & (STARTS_TURN | HAS_EVENT)) sinceTurn = 0;
      const added = Math.min(Math.max(0, steps.growth[step]), MAX_ROUND_TOKENS);
      sinceTurn += added;
      total += added;
      weighted += added * sinceTurn;
    }
  }
  return weighted / total || 0;
}

/**
 * A client that counts the reasoning of earlier turns fires early, and more so the more of them a context holds.
 * It is judged where the trigger is known: at the cap of a session's own window.
 */
export function earlyFiring(
  samples: readonly Sample[],
  workload: Workload,
  profile: Profile,
): Assumptions['firesEarly'] {
  const atCap = (profile.mostEarlyShare > 0 ? samples : []).flatMap(
    ({ manual, beforeTokens, landingTokens, step, thread }) => {
      const trigger = triggerOf(profile, Infinity, thread.recorded?.limitTokens ?? Infinity);
      // The trigger lay somewhere within the round that crossed it.
      const firedAt = beforeTokens + workload.steps.growth[step] / 2;
      return !manual && firedAt >= LEAST_SHARE_OF_CAP * trigger ? [{ trigger, firedAt, landingTokens }] : [];
    },
  );
  if (atCap.length === 0) return { share: 0, fromTokens: 0 };
  const [trigger = 0, firedAt = 0, landing = 0] = (['trigger', 'firedAt', 'landingTokens'] as const).map((key) =>
    mean(atCap, (one) => one[key]),
  );
  const fromTokens = Math.min(landing + turnInProgress(workload), trigger / 2);
  return { share: Math.max(0, (trigger - firedAt) / (trigger - fromTokens)), fromTokens };
}
