import { quantile } from 'd3-array';
import { randomLcg } from 'd3-random';
import type { Setup } from '../replay/engine.js';
import { replaySessions } from '../replay/replay.js';
import type { Workload } from '../replay/workload.js';
import { LEVELS } from './choose.js';
import type { RediscoveryRange } from './rediscovery.js';
import { withRediscovery } from './study.js';

const RESAMPLES = 1000;
const SEED = 0.5;
const TAIL_SHARE = 0.025;

export function sessionCosts(workload: Workload, setup: Setup): number[] {
  const costs: number[] = [];
  replaySessions(workload, setup, (bill) => costs.push(bill.usd));
  return costs;
}

/**
 * The 95% interval of the percentage saved. Sessions are resampled, and each resample draws its
 * re-discovery evenly from the range. Nothing is replayed per resample.
 */
export function savingInterval(
  workload: Workload,
  before: Setup,
  after: Setup,
  levels: RediscoveryRange,
): [number, number] {
  const costsOf = (setup: Setup): number[][] =>
    LEVELS.map((level) => sessionCosts(workload, withRediscovery(setup, levels[level])));
  const [old, changed] = [costsOf(before), costsOf(after)];
  const sessions = old[0].length;
  const likelyAt = (levels.likely.tokens - levels.low.tokens) / (levels.high.tokens - levels.low.tokens) || 0;
  const random = randomLcg(SEED);
  const savings = Array.from({ length: RESAMPLES }, () => {
    const drawn = random();
    const [from, toward] = drawn < likelyAt ? [0, drawn / likelyAt] : [1, (drawn - likelyAt) / (1 - likelyAt)];
    const [oldFrom, oldTo, changedFrom, changedTo] = [old[from], old[from + 1], changed[from], changed[from + 1]];
    let oldUsd = 0;
    let changedUsd = 0;
    for (let i = 0; i < sessions; i++) {
      const session = Math.floor(random() * sessions);
      oldUsd += oldFrom[session] + toward * (oldTo[session] - oldFrom[session]);
      changedUsd += changedFrom[session] + toward * (changedTo[session] - changedFrom[session]);
    }
    return percentSaved(oldUsd, changedUsd);
  });
  return [quantile(savings, TAIL_SHARE) ?? 0, quantile(savings, 1 - TAIL_SHARE) ?? 0];
}

export function percentSaved(beforeUsd: number, afterUsd: number): number {
  return beforeUsd > 0 ? 100 * (1 - afterUsd / beforeUsd) : 0;
}
