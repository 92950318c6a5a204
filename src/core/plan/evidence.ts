import { max, sum } from 'd3-array';
import { recordOf } from '../../support/collections.js';
import { monthlyWeights } from '../audit/activity.js';
import type { Level } from '../calibrate/rediscovery.js';
import { LEVEL_WEIGHTS, LEVELS } from '../calibrate/rediscovery.js';
import { profileUnder } from '../config/config.js';
import { curveOf, percentSaved, smoothed } from '../costs/curve.js';
import { isExtrapolated, largestContext } from '../costs/reach.js';
import { lowest, nearCheapest } from './choice/choose.js';
import type { Costs, Measure, Plan } from './choice/costs.js';
import { sumOfCurves, totalAt } from './choice/costs.js';
import type { SessionCosts } from './choice/interval.js';
import { differingSessions, savingInterval, sessionCostsAt } from './choice/interval.js';
import type { Search } from './choice/search.js';
import { bestWindow, without } from './choice/search.js';
import type { Effects, Evidence } from './recommendation.js';

export function effectsOf(costsByPerson: readonly Costs[], plan: Plan): Effects {
  const bills = costsByPerson.map((costs) => costs.table(plan).bills[costs.windows.indexOf(costs.windowIn(plan))]);
  const total = (counter: 'compactions' | 'waitSeconds' | 'calls' | 'callsAbove200k'): number =>
    sum(bills, (bill) => bill[counter]);
  return {
    compactions: total('compactions'),
    waitSeconds: total('waitSeconds'),
    above200kPercent: (100 * total('callsAbove200k')) / total('calls') || 0,
  };
}

function sessionCostsOf(costsByPerson: readonly Costs[], plan: Plan): SessionCosts {
  const each = costsByPerson.map((costs) => sessionCostsAt(costs.table(plan), costs.windowIn(plan)));
  return recordOf(LEVELS, (level) => each.flatMap((costs) => costs[level]));
}

/** What the last 30 days cost under a plan. Undefined if anyone has under a week. */
export function lastMonthUsd(costsByPerson: readonly Costs[], plan: Plan): number | undefined {
  const months = costsByPerson.map((costs) => {
    const weights = monthlyWeights(costs.person.trace, costs.person.activity);
    const [{ sessions }, usd] = [costs.table({}), sessionCostsOf([costs], plan)];
    const at = (level: Level): number => sum(sessions, (one, row) => usd[level][row] * (weights?.get(one) ?? 0));
    return weights && sum(LEVELS, (level) => LEVEL_WEIGHTS[level] * at(level));
  });
  return months.includes(undefined) ? undefined : sum(months);
}

/** The figures behind a plan, apart from those that only one person's history or only a team's can give. */
export function evidenceFor(search: Search, plan: Plan): Evidence {
  const { costsByPerson, candidates, searchesWindow, hasLimits } = search;
  const { work, config } = costsByPerson[0].person;
  const largestTokens = max(costsByPerson, ({ person }) => largestContext(person.trace, person.work.model)) ?? 0;
  const curve = sumOfCurves(costsByPerson.map((costs) => costs.curve(plan)));
  const [low, high] = (['low', 'high'] as const).map((level) =>
    sumOfCurves(costsByPerson.map((costs) => smoothed(curveOf(costs.table(plan), { level })))),
  );
  const [before, after] = [sessionCostsOf(costsByPerson, {}), sessionCostsOf(costsByPerson, plan)];
  const savingIn = (measure: Measure): number | undefined =>
    Object.keys(plan).length > 0
      ? percentSaved(totalAt(costsByPerson, {}, measure), totalAt(costsByPerson, plan, measure))
      : undefined;
  const beforeUsd = totalAt(costsByPerson, {});
  return {
    best: bestWindow(search, plan),
    searchedWindow: searchesWindow,
    cheapest: lowest(curve, candidates),
    near: nearCheapest(curve, candidates),
    interval: savingInterval(before, after),
    // A new TTL changes every session, which must not vouch for a window that few of them reach.
    differingSessions: differingSessions(
      plan.window === undefined ? before : sessionCostsOf(costsByPerson, without(plan, 'window')),
      after,
    ),
    before: effectsOf(costsByPerson, {}),
    after: effectsOf(costsByPerson, plan),
    curve: curve.windows
      .map((window, i) => ({
        window,
        usd: curve.usd[i],
        changePercent: -percentSaved(beforeUsd, curve.usd[i]) || 0,
        lowUsd: low.usd[i],
        highUsd: high.usd[i],
        compactions: effectsOf(costsByPerson, { ...plan, window }).compactions,
        thrashes: curve.thrashes[i],
        extrapolated: isExtrapolated(window, profileUnder(work.profile, config), largestTokens),
      }))
      .filter(({ window }) => window === config.window || candidates.includes(window)),
    stressSavingPercent: savingIn('stressed'),
    limitsSavingPercent: hasLimits ? savingIn('limits') : undefined,
    calibration: work.calibration,
  };
}
