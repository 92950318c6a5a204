import { max, sum } from 'd3-array';
import { canonicalModel, tokenMultiple } from '../../pricing/model-id.js';
import { recordOf } from '../../support/collections.js';
import { LEVELS } from '../calibrate/rediscovery.js';
import { sightingsOf } from '../calibrate/triggers.js';
import type { Config } from '../config.js';
import { type Profile, triggerOf } from '../replay/profile.js';
import { contextAt, isConversation, type Trace } from '../trace/trace.js';
import { lowest, nearCheapest } from './choice/choose.js';
import { type Costs, sumOfCurves } from './choice/costs.js';
import { curveOf, percentSaved, smoothed } from './choice/curve.js';
import { differingSessions, type SessionCosts, savingInterval, sessionCostsAt } from './choice/interval.js';
import type { Plan, Search } from './choice/search.js';
import { totalAt } from './price-plan.js';
import type { Effects, Evidence } from './recommendation.js';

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

export function effectsOf(people: readonly Costs[], changes: Config, window?: number): Effects {
  const bills = people.map(
    (costs) => costs.table(changes).bills[costs.windows.indexOf(window ?? costs.situation.window)],
  );
  const total = (counter: 'compactions' | 'waitSeconds' | 'calls' | 'callsAbove200k'): number =>
    sum(bills, (bill) => bill[counter]);
  return {
    compactions: total('compactions'),
    waitSeconds: total('waitSeconds'),
    above200kPercent: (100 * total('callsAbove200k')) / total('calls') || 0,
  };
}

export function sessionCostsOf(people: readonly Costs[], changes: Config, window?: number): SessionCosts {
  const each = people.map((costs) => sessionCostsAt(costs.table(changes), window ?? costs.situation.window));
  return recordOf(LEVELS, (level) => each.flatMap((own) => own[level]));
}

/** The figures behind a plan, apart from those that only one person's history or only a team's can give. */
export function evidenceFor(
  { people, candidates, searchesWindow }: Search,
  plan: Plan,
  beforeUsd: number,
  largestTokens: number,
): Evidence {
  const { changes, window } = plan;
  const { work, window: current } = people[0].situation;
  const curve = sumOfCurves(people.map((costs) => costs.curve(changes)));
  const [low, high] = (['low', 'high'] as const).map((level) =>
    sumOfCurves(people.map((costs) => smoothed(curveOf(costs.table(changes), { level })))),
  );
  const [before, after] = [sessionCostsOf(people, {}), sessionCostsOf(people, changes, window)];
  const changesAnything = window !== undefined || Object.keys(changes).length > 0;
  return {
    best: plan.bestWindow,
    searchedWindow: searchesWindow,
    cheapest: lowest(curve, candidates),
    near: nearCheapest(curve, candidates),
    interval: savingInterval(before, after),
    // A new TTL changes every session, which must not vouch for a window that few of them reach.
    differingSessions: differingSessions(window === undefined ? before : sessionCostsOf(people, changes), after),
    before: effectsOf(people, {}),
    after: effectsOf(people, changes, window),
    curve: curve.windows
      .map((own, i) => ({
        window: own,
        usd: curve.usd[i],
        changePercent: -percentSaved(beforeUsd, curve.usd[i]) || 0,
        lowUsd: low.usd[i],
        highUsd: high.usd[i],
        compactions: effectsOf(people, changes, own).compactions,
        thrashes: curve.thrashes[i],
        extrapolated: isExtrapolated(own, work.rules.profile, largestTokens),
      }))
      .filter((row) => row.window === current || candidates.includes(row.window)),
    stressSavingPercent: changesAnything
      ? percentSaved(totalAt(people, {}, undefined, 'stressed'), totalAt(people, changes, window, 'stressed'))
      : undefined,
    calibration: work.calibration,
  };
}
