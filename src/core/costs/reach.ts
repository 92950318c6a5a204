import { max } from 'd3-array';
import { canonicalModel, tokenMultiple } from '../../pricing/model-id.js';
import { sightingsOf } from '../calibrate/triggers.js';
import type { Profile } from '../replay/profile.js';
import { triggerOf } from '../replay/profile.js';
import type { Trace } from '../trace/trace.js';
import { contextAt, isConversation } from '../trace/trace.js';

/** A history that compacted at a window stops just short of its trigger. */
const REACH_SHARE = 1.05;

/** In the tokens of `model`, if the history is to be moved to one. */
export function largestContext(trace: Trace, model?: string): number {
  const { calls, models, threads } = trace;
  const multiples = models.map((recorded) => (model ? tokenMultiple(recorded, canonicalModel(model)) : 1));
  // A context that set off a compaction was never sent.
  let largest = max(sightingsOf(trace), (one) => one.firedTokens * multiples[models.indexOf(one.model)]) ?? 0;
  for (const { start, end } of threads.filter(isConversation)) {
    for (let row = start; row < end; row++)
      largest = Math.max(largest, contextAt(calls, row) * multiples[calls.model[row]]);
  }
  return Math.round(largest);
}

export function isExtrapolated(window: number, profile: Profile, largestTokens: number): boolean {
  return triggerOf(profile, window, Infinity) > largestTokens * (REACH_SHARE + profile.mostEarlyShare);
}
