import { groups, max, sort, sum } from 'd3-array';
import type { Period } from '../audit/period.js';
import { dayNumberOf } from '../audit/period.js';
import { percentSaved } from '../costs/curve.js';
import { calendarOf } from '../trace/clock.js';
import type { Trace } from '../trace/trace.js';
import type { PeriodBills } from './bills.js';
import type { Plan } from './choice/costs.js';
import type { Person } from './person.js';
import type { People, PersonRow, Recommendation } from './recommendation.js';

/** Logs that end this long before the period does are a leaver's, or a late export. */
const EARLY_DAYS = 7;
const UNNAMED = 'unnamed';

/** The people in a history whose logs end over a week before the period does. */
export function endedEarly(trace: Trace, period: Period | undefined): Recommendation['peopleEndedEarly'] {
  if (!period) return [];
  return groups(trace.threads, ({ person }) => person ?? UNNAMED).flatMap(([person, threads]) => {
    const day = max(threads, (thread) => calendarOf(trace, thread).dayOf(trace.calls.time[thread.end - 1] ?? 0)) ?? 0;
    const isLeftOut = day < dayNumberOf(period.from);
    return isLeftOut || day < dayNumberOf(period.to) - EARLY_DAYS ? { person, isLeftOut } : [];
  });
}

export const nameOf = ({ whole }: Person): string =>
  whole.trace.threads.find(({ person }) => person)?.person ?? UNNAMED;

/** Each person under the plan for all, beside the plan that `personalPlanOf` finds for them alone. */
export function personRows(
  bills: PeriodBills,
  plan: Plan,
  paidBy: (person: Person) => number,
  personalPlanOf: (person: Person) => { window: number; usd: number } | undefined = () => undefined,
): PersonRow[] {
  const [before, after] = [bills.byPerson({}), bills.byPerson(plan)];
  const rows = bills.people.map((person, i): PersonRow => {
    const { window = person.config.window, usd = before[i].usd } = personalPlanOf(person) ?? {};
    const row = {
      person: nameOf(person),
      model: person.models[0].model,
      current: person.config.window,
      savingPercent: percentSaved(before[i].usd, after[i].usd),
      window,
      ownSavingPercent: percentSaved(before[i].usd, usd),
    };
    // Work with no price did not cost $0.
    if (before[i].usd === 0 && !person.work.prices.priceOf({ model: row.model })) return row;
    return { ...row, paidUsd: paidBy(person), beforeUsd: before[i].usd, afterUsd: after[i].usd, ownAfterUsd: usd };
  });
  return sort(rows, ({ beforeUsd = 0 }) => -beforeUsd);
}

export function peopleFrom(each: PersonRow[]): People {
  // People's windows themselves, and nothing between two of them.
  const windows = sort(each.map(({ window }) => window));
  const tenth = Math.floor(windows.length / 10);
  return {
    each,
    spread: [windows[tenth], windows[windows.length - 1 - tenth]],
    extraSavingPercent: percentSaved(
      sum(each, (row) => row.afterUsd),
      sum(each, (row) => row.ownAfterUsd),
    ),
  };
}
