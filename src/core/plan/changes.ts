import { least, sum } from 'd3-array';
import type { Config } from '../config/config.js';
import { mergeConfigs } from '../config/config.js';
import type { PeriodBills } from './bills.js';
import type { Plan } from './choice/costs.js';
import { PLAN_LEVERS, WINDOW_LEVER } from './levers/index.js';
import type { PlanLever } from './levers/lever.js';
import type { LimitBills } from './limits.js';
import type { Person } from './person.js';
import type { Change, CurveRow, Saving } from './recommendation.js';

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
  return people[0].inputs.isInTeam ? { window, windowModel: undefined } : { window };
}

/** The changes in a plan that was found, one by one: the windows first. */
export function candidatesOf(people: readonly Person[], found: Plan, otherWindows: Candidate[] = []): Candidate[] {
  const inForce = (key: 'window' | PlanLever['key']): Change['from'] => {
    const [value, ...others] = new Set(people.map(({ config }) => config[key]));
    return others.length > 0 ? undefined : value;
  };
  const { window } = found;
  const model = people[0].inputs.isInTeam ? undefined : people[0].config.windowModel;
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

/** The bills of one period: in dollars, and for a subscriber in limits, which then decide. */
export interface Bills {
  dollars: PeriodBills;
  limits?: LimitBills;
}

export const decidingBills = ({ dollars, limits }: Bills): PeriodBills => limits?.mean ?? dollars;

/** What some changes save on top of others, for `share` of the difference. */
export function savingBetween({ dollars, limits }: Bills, from: Config, to: Config, share = 1): Saving {
  return {
    savingUsd: share * (dollars.usd(from) - dollars.usd(to)),
    savingPercent: share * dollars.percentBetween(from, to),
    limitsPercent: limits && share * limits.mean.percentBetween(from, to),
  };
}

/** In the unit of the headline. */
export const decidingPercent = ({ limitsPercent, savingPercent }: Saving): number => limitsPercent ?? savingPercent;

export const decidingChange = (row: CurveRow): number => row.limitsChangePercent ?? row.changePercent;

/** Keeps the changes that save something over the period, each on top of those before, if together they save enough. */
export function worthMaking(bills: Bills, candidates: readonly Candidate[]): { plan: Plan; changes: Change[] } {
  let plan: Plan = {};
  const changes: Change[] = [];
  for (const { plan: more, ...change } of candidates) {
    const next = mergeConfigs(plan, more);
    const saving = savingBetween(bills, plan, next);
    const isRisky = PLAN_LEVERS.some(({ name, dependsOnBilling }) => dependsOnBilling && name === change.lever);
    if (!(decidingPercent(saving) >= LEAST_CHANGE_PERCENT) || (isRisky && bills.limits?.isSafe(plan, next) === false))
      continue;
    plan = next;
    changes.push({ ...change, ...saving });
  }
  // A later change can do all that an earlier one did.
  const made = candidates.filter((one) =>
    changes.some(({ lever, model }) => lever === one.lever && model === one.model),
  );
  const needless = made.slice(0, -1).find((one) => {
    const others = made
      .filter((other) => other !== one)
      .reduce<Plan>((rest, other) => mergeConfigs(rest, other.plan), {});
    return decidingBills(bills).percentBetween(others, plan) <= 0;
  });
  if (needless)
    return worthMaking(
      bills,
      made.filter((one) => one !== needless),
    );
  return sum(changes, decidingPercent) >= LEAST_PLAN_PERCENT ? { plan, changes } : { plan: {}, changes: [] };
}

/** A short history lacks the long sessions to come. So this is the window nearest the best one that is below the current one, and costs no more. */
export function capOf(rows: readonly CurveRow[], best: number, current: number): number | undefined {
  const now = decidingChange(rows.find((row) => row.window === current) ?? rows[0]);
  const free = rows.filter((row) => row.window < current && !row.thrashes && decidingChange(row) <= now + 1e-7);
  return best < current ? least(free, ({ window }) => Math.abs(Math.log(window / best)))?.window : undefined;
}
