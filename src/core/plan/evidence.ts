import { least, max, sort, sum } from 'd3-array';
import { paceOf } from '../calibrate/pace.js';
import { PUBLISHED_REDISCOVERY } from '../calibrate/rediscovery.js';
import { profileUnder } from '../config/config.js';
import { percentSaved } from '../costs/curve.js';
import { isExtrapolated, largestContext } from '../costs/reach.js';
import { threadsThatMayBeOpen } from '../workload/left-open.js';
import type { PeriodBills, Totals } from './bills.js';
import type { Bills } from './changes.js';
import { decidingBills, decidingChange, windowPlan } from './changes.js';
import { backtestOf } from './choice/backtest.js';
import type { Plan } from './choice/costs.js';
import type { Search } from './choice/search.js';
import { bestWindow, without } from './choice/search.js';
import { differingSessions, savingInterval } from './interval.js';
import { PLAN_LEVERS } from './levers/index.js';
import type { CurveRow, Effects, Evidence } from './recommendation.js';
import { testReplay } from './replay-test.js';

const NEAR_SHARE = 0.03;

function effectsOf({ compactions, waitSeconds, callsAbove200k, calls }: Totals): Effects {
  return { compactions, waitSeconds, above200kPercent: (100 * callsAbove200k) / calls || 0 };
}

/** The period's cost at each window, with a plan's other changes. */
function curveUnder(
  { dollars: bills, limits }: Bills,
  plan: Plan,
  candidates: readonly number[],
  inDetail: boolean,
): CurveRow[] {
  const { people } = bills;
  const [{ work, config }] = people;
  const windows = sort(new Set([...candidates, config.window, plan.window ?? config.window]));
  const swept = { ...plan, ...windowPlan(people, config.window) };
  const [likely, low, high] = (inDetail ? (['likely', 'low', 'high'] as const) : (['likely'] as const)).map((level) =>
    bills.byWindow(swept, windows, level),
  );
  const inLimits = limits?.mean.byWindow(swept, windows);
  const largestTokens = max(people, (person) => largestContext(person.billed.trace, person.work.model)) ?? 0;
  return windows.map((window, i) => ({
    window,
    usd: likely[i].usd,
    changePercent: -percentSaved(bills.usd({}), likely[i].usd) || 0,
    limitsChangePercent: limits && inLimits && (-percentSaved(limits.mean.usd({}), inLimits[i].usd) || 0),
    lowUsd: low?.[i].usd,
    highUsd: high?.[i].usd,
    compactions: likely[i].compactions,
    thrashes: likely[i].thrashes > 0,
    extrapolated: isExtrapolated(window, profileUnder(work.profile, config), largestTokens),
  }));
}

/** The windows on either side of one that cost within 3% of it. */
export function rangeAround(curve: readonly CurveRow[], window: number): [number, number] {
  const at = curve.findIndex((row) => row.window === window);
  const isNear = (row: CurveRow | undefined): boolean =>
    row !== undefined &&
    !row.thrashes &&
    Math.abs((100 + decidingChange(row)) / (100 + decidingChange(curve[at])) - 1) <= NEAR_SHARE;
  let [first, last] = [at, at];
  while (isNear(curve[first - 1])) first--;
  while (isNear(curve[last + 1])) last++;
  return [curve[first].window, curve[last].window];
}

/** The tests that could go against a plan. They take time, and wait until they are shown. */
function testsOf(bills: PeriodBills, search: Search, plan: Plan): Partial<Evidence> {
  const { people } = bills;
  const stress = { compaction: { rediscovery: PUBLISHED_REDISCOVERY } };
  const isAlone = !people[0].inputs.isInTeam;
  return {
    stressSavingPercent:
      Object.keys(plan).length > 0 ? percentSaved(bills.usd(stress), bills.usd({ ...plan, ...stress })) : undefined,
    backtest: isAlone && search.searchesWindow ? backtestOf(search.costsByPerson[0], search.candidates) : undefined,
    ownWindow: isAlone ? testReplay(people[0]) : undefined,
  };
}

/** The figures behind a plan. */
export function evidenceFor(all: Bills, search: Search, plan: Plan, inDetail: boolean): Evidence {
  const bills = all.dollars;
  const { people } = bills;
  const curve = curveUnder(all, plan, search.candidates, inDetail);
  const changesAnything = Object.keys(plan).length > 0;
  const [before, after] = changesAnything ? [bills.bySession({}), bills.bySession(plan)] : [];
  // A new TTL changes every session, which must not vouch for a window that few of them reach.
  const isMixed = plan.window !== undefined && PLAN_LEVERS.some(({ key }) => key in plan);
  const others = isMixed ? bills.bySession(without(without(plan, 'window'), 'windowModel'), 'likely') : before;
  return {
    best: bestWindow(search, plan),
    searchedWindow: search.searchesWindow,
    cheapest: (least(curve, (row) => (row.thrashes ? Infinity : decidingChange(row))) ?? curve[0]).window,
    interval: before && after && savingInterval(before, after),
    differingSessions: others && after ? differingSessions(others, after) : 0,
    before: effectsOf(bills.under({})),
    after: effectsOf(bills.under(plan)),
    curve,
    pace: paceOf(people[0].billed.trace, people[0].billed.trace.threads),
    chosenOnCalls: sum(search.costsByPerson, ({ basis }) => basis.calls),
    sessionsThatMayBeOpen: sum(people, ({ work }) => threadsThatMayBeOpen(work.workload, work.profile).length),
    calibration: people[0].work.calibration,
    ...(inDetail && testsOf(decidingBills(all), search, plan)),
  };
}
