import { group, max, sort, sum } from 'd3-array';
import type { Period } from '../audit/period.js';
import { dayNumberOf } from '../audit/period.js';
import { percentSaved } from '../costs/curve.js';
import { calendarOf } from '../trace/clock.js';
import type { Trace } from '../trace/trace.js';
import { PeriodBills } from './bills.js';
import type { Plan } from './choice/costs.js';
import type { People, PersonRow } from './recommendation.js';

/** Logs that end this long before the period does are a leaver's, or a late export. */
const EARLY_DAYS = 7;

/** How many people in a history have logs that end over a week before the period does. */
export function countEndedEarly(trace: Trace, period: Period | undefined): number {
  if (!period) return 0;
  const lastDays = Array.from(group(trace.threads, ({ person }) => person).values(), (threads) =>
    max(threads, (thread) => calendarOf(trace, thread).dayOf(trace.calls.time[thread.end - 1] ?? 0)),
  );
  return lastDays.filter((day = 0) => day < dayNumberOf(period.to) - EARLY_DAYS).length;
}

/** Each person under the plan for all, beside the plan that `personalPlanOf` finds for them alone. */
export function teamOf(
  bills: PeriodBills,
  plan: Plan,
  paidUsd: readonly number[],
  personalPlanOf: (alone: PeriodBills) => Plan,
): People {
  const [before, after] = [bills.byPerson({}), bills.byPerson(plan)];
  const each = bills.people
    .map((person, i): Required<PersonRow> => {
      const alone = new PeriodBills([person]);
      const personalPlan = personalPlanOf(alone);
      return {
        person: person.whole.trace.threads[0].person ?? 'unnamed',
        model: person.models[0].model,
        current: person.config.window,
        paidUsd: paidUsd[i],
        beforeUsd: before[i].usd,
        afterUsd: after[i].usd,
        savingPercent: percentSaved(before[i].usd, after[i].usd),
        window: personalPlan.window ?? person.config.window,
        ownAfterUsd: alone.usd(personalPlan),
        ownSavingPercent: percentSaved(before[i].usd, alone.usd(personalPlan)),
      };
    })
    .sort((a, b) => b.beforeUsd - a.beforeUsd);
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
