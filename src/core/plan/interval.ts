import { quantile } from 'd3-array';
import { randomLcg } from 'd3-random';
import type { RediscoveryRange } from '../calibrate/rediscovery.js';
import { replaySessions } from '../replay/replay.js';
import { type ReplayRules, withRediscovery } from '../replay/rules.js';
import { type Workload, withThreads } from '../workload/workload.js';
import { LEVELS } from './curves.js';

const RESAMPLES = 1000;

const SEED = 0.5;
const TAIL_SHARE = 0.025;

/** Each session's cost at the low, likely and high level of re-discovery. */
export type SessionCosts = number[][];

export function sessionCosts(workload: Workload, rules: ReplayRules, levels: RediscoveryRange): SessionCosts {
  const likely: number[] = [];
  const compacting = new Map<number, number>();
  replaySessions(workload, withRediscovery(rules, levels.likely), (bill, session) => {
    if (bill.compactions > 0) compacting.set(session, likely.length);
    likely.push(bill.usd);
  });
  // A session that never compacts costs the same at every level.
  const affected = withThreads(workload, ({ session }) => compacting.has(session));
  return LEVELS.map((level) => {
    if (levels[level] === levels.likely) return likely;
    const costs = [...likely];
    replaySessions(affected, withRediscovery(rules, levels[level]), (bill, session) => {
      costs[compacting.get(session) ?? 0] = bill.usd;
    });
    return costs;
  });
}

/**
 * The 95% interval of the percentage saved. Sessions are resampled, and each resample draws its
 * re-discovery evenly from the range. Nothing is replayed per resample.
 */
export function savingInterval(old: SessionCosts, changed: SessionCosts, levels: RediscoveryRange): [number, number] {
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
