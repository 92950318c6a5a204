import { quantile } from 'd3-array';
import { randomLcg } from 'd3-random';
import { LEVEL_WEIGHTS, type Level } from '../calibrate/rediscovery.js';
import { percentSaved } from '../costs/curve.js';

const RESAMPLES = 1000;
/** A large history's interval is narrow, and this many draws in all fix it well enough. */
const MOST_DRAWS = 2e7;
const SEED = 0.5;
const TAIL_SHARE = 0.025;
export const MIN_SESSIONS = 3;
const Z_95 = 1.96;

/** Each session's cost at each level of re-discovery. */
export type SessionCosts = Record<Level, number[]>;

export function differingSessions(before: SessionCosts, after: SessionCosts): number {
  return before.likely.filter((usd, i) => percentSaved(usd, after.likely[i]) !== 0).length;
}

/** Resampling understates the spread of a few sessions. This is Student's correction, to two terms. */
function thinness(sessions: number): number {
  const freedom = sessions - 1;
  const t = Z_95 + 2.372 / freedom + 2.823 / freedom ** 2;
  return (t / Z_95) * Math.sqrt(sessions / freedom);
}

/**
 * The 95% interval of the percentage saved. Sessions are resampled, and each resample draws a level of
 * re-discovery. Undefined where too few sessions differ to say.
 */
export function savingInterval(before: SessionCosts, after: SessionCosts): [number, number] | undefined {
  const differing = differingSessions(before, after);
  if (differing < MIN_SESSIONS) return undefined;
  const sessions = before.likely.length;
  const random = randomLcg(SEED);
  const savings = Array.from({ length: Math.min(RESAMPLES, Math.ceil(MOST_DRAWS / sessions)) }, () => {
    const drawn = random();
    const level = drawn < LEVEL_WEIGHTS.low ? 'low' : drawn < 1 - LEVEL_WEIGHTS.high ? 'likely' : 'high';
    const [old, changed] = [before[level], after[level]];
    let oldUsd = 0;
    let changedUsd = 0;
    for (let i = 0; i < sessions; i++) {
      const session = Math.floor(random() * sessions);
      oldUsd += old[session];
      changedUsd += changed[session];
    }
    return percentSaved(oldUsd, changedUsd);
  });
  const [low = 0, middle = 0, high = 0] = [TAIL_SHARE, 0.5, 1 - TAIL_SHARE].map((share) => quantile(savings, share));
  return [middle + (low - middle) * thinness(differing), Math.min(100, middle + (high - middle) * thinness(differing))];
}
