import { sort, sum } from 'd3-array';
import { entryOf } from '../../../support/collections.js';
import type { Config } from '../../config.js';
import type { PlanLever } from '../levers/lever.js';
import { isWorthChanging, KEEP_SHARE, lowest } from './choose.js';
import { type Costs, sumOfCurves } from './costs.js';
import { type Curve, usdAt } from './curve.js';
import { firstLook } from './first-look.js';

export interface Plan {
  /** Undefined leaves everyone's as it is. */
  window: number | undefined;
  /** The best window under the other changes, even where it is not worth changing to. */
  bestWindow: number;
  changes: Config;
}

export interface Search {
  people: readonly Costs[];
  /** Windows that may be chosen. */
  candidates: readonly number[];
  levers: readonly PlanLever[];
  searchesWindow: boolean;
  /** A change that depends on billing has to save a subscription's limits too. */
  hasLimits: boolean;
}

type ScoredPlan = Plan & { score: number };

/** The best window for some changes, by each person's scores. */
function planFor(
  { people, candidates, searchesWindow }: Search,
  changes: Config,
  scores: readonly Curve[],
): ScoredPlan {
  const total = sumOfCurves(scores);
  const bestWindow = lowest(total, candidates);
  const asIs = sum(people, ({ situation }, i) => usdAt(scores[i], situation.window));
  const thrashes = people.some(({ situation }, i) => scores[i].thrashes[total.windows.indexOf(situation.window)]);
  const changesWindow = searchesWindow && (thrashes || isWorthChanging(asIs, usdAt(total, bestWindow)));
  return {
    changes,
    bestWindow,
    window: changesWindow ? bestWindow : undefined,
    score: changesWindow ? usdAt(total, bestWindow) : asIs,
  };
}

function without(changes: Config, key: string): Config {
  return Object.fromEntries(Object.entries(changes).filter(([own]) => own !== key));
}

/** Each change has to earn its place, as a window has to. */
function handicapped({ score, changes }: ScoredPlan): number {
  return score * (1 + KEEP_SHARE) ** Object.keys(changes).length;
}

/** Whether each of a plan's changes saves a subscription's limits too. A lever is judged once, in the best plan that has it. */
function limitsJudge({ people, levers, hasLimits }: Search): (plan: Plan) => boolean {
  const verdicts = new Map<string, boolean>();
  return ({ changes, window }) => {
    const cost = (own: Config): number =>
      sum(people, (costs) => costs.at(own, window ?? costs.situation.window, 'limits'));
    return levers
      .filter(({ key, dependsOnBilling }) => hasLimits && dependsOnBilling && key in changes)
      .every(({ key }) =>
        entryOf(verdicts, `${key} ${changes[key]}`, () => isWorthChanging(cost(without(changes, key)), cost(changes))),
      );
  };
}

/** Searches the window and the levers together: every combination roughly, and then the most promising in full. */
export function findPlan(search: Search): Plan {
  const { people, levers } = search;
  const inFull = (changes: Config): ScoredPlan =>
    planFor(
      search,
      changes,
      people.map((costs) => costs.score(changes)),
    );
  const unchanged = inFull({});
  const around = people.map(({ situation }) => unchanged.window ?? situation.window);
  const rough = firstLook(people, levers, around).map(({ changes, scores }) => planFor(search, changes, scores));
  const leader = inFull(sort(rough, handicapped).find(limitsJudge(search))?.changes ?? {});
  const { score: _, ...plan } = handicapped(leader) < handicapped(unchanged) ? leader : unchanged;
  return plan;
}
