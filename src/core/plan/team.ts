import { quantile, sum } from 'd3-array';
import { percentSaved } from './choice/curve.js';
import { STEP_TOKENS } from './choice/windows.js';
import type { Person } from './person.js';
import { totalAt } from './price-plan.js';
import { type PlanChoices, type Planned, planFor } from './recommend.js';
import type { People, PersonRow } from './recommendation.js';

/** Each person under the plan for all, beside their own plan. */
export function peopleOf(
  persons: readonly Person[],
  { search, plan, afterUsd }: Planned,
  choices: PlanChoices,
): People {
  const each = persons
    .map((person, i): Required<PersonRow> => {
      const own = planFor([person], choices);
      // The plan for all is priced on a grid for all, so only its proportion is taken over.
      const share = totalAt([search.people[i]], plan.changes, plan.window) / totalAt([search.people[i]], {}) || 1;
      return {
        person: person.trace.threads[0].person ?? 'unnamed',
        model: person.situation.work.model ?? '',
        current: person.situation.window,
        paidUsd: person.paidUsd,
        beforeUsd: own.beforeUsd,
        afterUsd: own.beforeUsd * share,
        savingPercent: percentSaved(1, share),
        window: own.plan.window ?? person.situation.window,
        ownAfterUsd: own.afterUsd,
        ownSavingPercent: percentSaved(own.beforeUsd, own.afterUsd),
      };
    })
    .sort((a, b) => b.beforeUsd - a.beforeUsd);
  const windowAt = (share: number): number =>
    Math.round((quantile(each, share, (row) => row.window) ?? 0) / STEP_TOKENS) * STEP_TOKENS;
  const extraUsd = sum(each, (row) => row.afterUsd - row.ownAfterUsd);
  return {
    each,
    spread: [windowAt(0.1), windowAt(0.9)],
    extraSavingPercent: percentSaved(afterUsd, afterUsd - extraUsd),
  };
}
