import { least } from 'd3-array';
import { mergeConfigs } from '../config/config.js';
import { percentSaved } from '../costs/curve.js';
import type { PeriodBills } from './bills.js';
import type { Plan } from './choice/costs.js';
import { PLAN_LEVERS, WINDOW_LEVER } from './levers/index.js';
import type { PlanLever } from './levers/lever.js';
import type { Person } from './person.js';
import type { Change, CurveRow } from './recommendation.js';

/** A plan is advised only if it saves this much of the period's bill. */
export const LEAST_PLAN_PERCENT = 1;
/** A change that saves less is not worth a line. */
export const LEAST_CHANGE_PERCENT = 0.1;

/** A change that the search has found, before it is priced on the period. */
export interface Candidate extends Pick<Change, 'lever' | 'model' | 'from' | 'to'> {
  plan: Plan;
}

/** A team's window is set once, for every model. */
export function windowPlan(people: readonly Person[], window: number): Plan {
  return people.length > 1 ? { window, windowModel: undefined } : { window };
}

/** The changes in a plan that was found, one by one: the windows first. */
export function candidatesOf(people: readonly Person[], found: Plan, otherWindows: Candidate[] = []): Candidate[] {
  const inForce = (key: 'window' | PlanLever['key']): Change['from'] => {
    const [value, ...others] = new Set(people.map(({ config }) => config[key]));
    return others.length > 0 ? undefined : value;
  };
  const { window } = found;
  const model = people.length > 1 ? undefined : people[0].config.windowModel;
  return [
    ...(window === undefined
      ? []
      : [{ lever: WINDOW_LEVER, model, from: inForce('window'), to: window, plan: windowPlan(people, window) }]),
    ...otherWindows,
    ...PLAN_LEVERS.flatMap(({ name, key }) => {
      const to = found[key];
      return to === undefined ? [] : { lever: name, from: inForce(key), to, plan: { [key]: to } };
    }),
  ];
}

/** Keeps the changes that save something over the period, each on top of those before, if together they save enough. */
export function worthMaking(bills: PeriodBills, candidates: readonly Candidate[]): { plan: Plan; changes: Change[] } {
  const beforeUsd = bills.usd({});
  let plan: Plan = {};
  const changes: Change[] = [];
  for (const { plan: more, ...change } of candidates) {
    const next = mergeConfigs(plan, more);
    const savingUsd = bills.usd(plan) - bills.usd(next);
    const savingPercent = (100 * savingUsd) / beforeUsd;
    if (!(savingPercent >= LEAST_CHANGE_PERCENT)) continue;
    plan = next;
    changes.push({ ...change, savingUsd, savingPercent });
  }
  return percentSaved(beforeUsd, bills.usd(plan)) >= LEAST_PLAN_PERCENT ? { plan, changes } : { plan: {}, changes: [] };
}

/** A short history lacks the long sessions to come. So this is the window nearest the best one that is below the current one, and costs no more. */
export function capOf(rows: readonly CurveRow[], best: number, current: number, usd: number): number | undefined {
  const free = rows.filter((row) => row.window < current && !row.thrashes && percentSaved(usd, row.usd ?? 0) >= 0);
  return best < current ? least(free, ({ window }) => Math.abs(Math.log(window / best)))?.window : undefined;
}
