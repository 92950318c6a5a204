import { greatest } from 'd3-array';
import { addTo } from '../../support/collections.js';
import { firedWhenIdle } from '../trace/idle.js';
import type { Thread, Trace } from '../trace/trace.js';
import { ENDS_TURN, isBilled } from '../trace/trace.js';
import type { Estimate } from './posterior.js';

/** How much the length of a turn drifts from one fortnight to the next with no change of settings. An assumption. */
const DRIFT_SHARE = 0.15;
/** Turns differ widely in length, so the variance of one is taken as twice its mean squared. */
const TURN_VARIANCE = 2;

/** How many calls and compactions some main threads' turns took. */
export interface Pace {
  /** The model with the most calls. */
  model: string;
  calls: number;
  turns: number;
  compactions: number;
}

export function paceOf({ calls, models }: Trace, threads: readonly Thread[]): Pace {
  const pace = { calls: 0, turns: 0, compactions: 0 };
  const callsByModel = new Map<number, number>();
  for (const thread of threads.filter(({ kind }) => kind === 'main')) {
    for (let row = thread.start; row < thread.end; row++) {
      if (!isBilled(calls, row)) continue;
      pace.calls++;
      if (calls.flags[row] & ENDS_TURN) pace.turns++;
    }
    addTo(callsByModel, calls.model[thread.end - 1], thread.end - thread.start);
    pace.compactions += thread.compactions.filter(
      (one) => !one.manual && !one.unbilled && !firedWhenIdle(calls, thread, one),
    ).length;
  }
  return { model: models[greatest(callsByModel, ([, count]) => count)?.[0] ?? 0], ...pace };
}

/** Under a smaller window a turn has more compactions, and each adds its lost calls to the turn. Another model would confound that. */
export function lostCallsBetween(before: Pace, after: Pace): Estimate | undefined {
  const moreCompactions = after.compactions / after.turns - before.compactions / before.turns;
  if (before.model !== after.model || !Number.isFinite(moreCompactions) || moreCompactions === 0) return undefined;
  const callsPerTurn = before.calls / before.turns;
  const spread = Math.sqrt(TURN_VARIANCE * (1 / before.turns + 1 / after.turns) + DRIFT_SHARE ** 2);
  return {
    mean: (after.calls / after.turns - callsPerTurn) / moreCompactions,
    error: (callsPerTurn * spread) / Math.abs(moreCompactions),
  };
}
