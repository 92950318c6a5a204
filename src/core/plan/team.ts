import { quantile, sum } from 'd3-array';
import { percentSaved } from './choice/curve.js';
import type { Plan } from './choice/search.js';
import { largestWindow, STEP_TOKENS } from './choice/windows.js';
import type { Person } from './person.js';
import { totalAt } from './price-plan.js';
import { costsFor, type PlanChoices, type Planned, planFor } from './recommend.js';
import type { People, PersonRow } from './recommendation.js';

/** The share of a person's cost that a plan for all leaves. A window above their model's limit acts as that limit. */
function shareUnder({ changes, window: shared }: Plan, person: Person, { search }: Planned): number {
  const { work, limitTokens, window: current } = person.situation;
  const window = shared === undefined ? current : Math.min(shared, largestWindow(work.rules.profile, limitTokens));
  const { people } = search.people[0].windows.includes(window) ? search : costsFor([person], [window]);
  return totalAt(people, changes, window) / totalAt(people, {}) || 1;
}

/** Each person under the plan for all, beside their own plan. */
export function peopleOf(persons: readonly Person[], { plan, search }: Planned, choices: PlanChoices): People {
  const each = persons
    .map((person, i): Required<PersonRow> => {
      const own = planFor([person], choices, [search.people[i]]);
      const share = shareUnder(plan, person, own);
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
  return {
    each,
    spread: [windowAt(0.1), windowAt(0.9)],
    extraSavingPercent: percentSaved(
      sum(each, (row) => row.afterUsd),
      sum(each, (row) => row.ownAfterUsd),
    ),
  };
}
