import { quantile, sum } from 'd3-array';
import { percentSaved } from '../costs/curve.js';
import { largestWindow, STEP_TOKENS } from '../costs/windows.js';
import type { Costs, Plan } from './choice/costs.js';
import type { SearchOptions } from './choice/search.js';
import { costsFor, findPlan, searchFor } from './choice/search.js';
import type { People, PersonRow } from './recommendation.js';

/** The share of a person's cost that a plan for all leaves. A window above their model's limit acts as that limit. */
function shareUnder(plan: Plan, known: Costs): number {
  const { person } = known;
  const window = Math.min(known.windowIn(plan), largestWindow(person.work.profile, person.limitTokens));
  const [costs] = known.windows.includes(window) ? [known] : costsFor([person], [window]).costsByPerson;
  return costs.at({ ...plan, window }) / costs.at({}) || 1;
}

/** Each person under the plan for all, beside the plan that would suit them alone. */
export function peopleOf(costsByPerson: readonly Costs[], plan: Plan, options: SearchOptions): People {
  const each = costsByPerson
    .map((known): Required<PersonRow> => {
      const { person } = known;
      const search = searchFor([person], options, [known]);
      const [personalPlan, [costs]] = [findPlan(search), search.costsByPerson];
      const [beforeUsd, share] = [costs.at({}), shareUnder(plan, costs)];
      return {
        person: person.trace.threads[0].person ?? 'unnamed',
        model: person.work.model ?? '',
        current: person.config.window,
        paidUsd: person.paidUsd,
        beforeUsd,
        afterUsd: beforeUsd * share,
        savingPercent: percentSaved(1, share),
        window: costs.windowIn(personalPlan),
        ownAfterUsd: costs.at(personalPlan),
        ownSavingPercent: percentSaved(beforeUsd, costs.at(personalPlan)),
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
