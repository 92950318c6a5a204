import { sum } from 'd3-array';
import type { Prices } from '../../../pricing/billing.js';
import type { Config } from '../../config.js';
import type { PlanLever } from '../levers/lever.js';
import { isWorthChanging, KEEP_SHARE, lowest } from './choose.js';
import { type Costs, sumOfCurves } from './costs.js';
import { type Curve, usdAt } from './curve.js';
import { firstLook } from './first-look.js';

/** The runner-up of the first look is priced in full too, if it came this close. */
const CLOSE_SHARE = 0.004;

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
  /** Prices under which a change that depends on billing has to save too. */
  secondPrices?(prices: Prices): Prices;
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

function savesUnderSecondPrices({ people, levers, secondPrices }: Search, { changes, window }: Plan): boolean {
  if (!secondPrices) return true;
  const cost = (own: Config): number =>
    sum(people, (costs) => {
      const { work, window: current } = costs.situation;
      return costs.at(own, window ?? current, { prices: secondPrices(work.rules.prices), levels: costs.likelyOnly });
    });
  return levers.every(
    ({ key, dependsOnBilling }) =>
      !dependsOnBilling || !(key in changes) || cost(changes) < cost(without(changes, key)),
  );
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
  let best = inFull({});
  const around = people.map(({ situation }) => best.window ?? situation.window);
  const rough = firstLook(people, levers, around).map(({ changes, scores }) => planFor(search, changes, scores));
  // Each change has to earn its place, as a window has to.
  const handicapped = ({ score, changes }: ScoredPlan): number =>
    score * (1 + KEEP_SHARE) ** Object.keys(changes).length;
  const refused = new Set<string>();
  const leaders: ScoredPlan[] = [];
  for (const plan of rough.sort((a, b) => handicapped(a) - handicapped(b))) {
    if (
      leaders.length === 2 ||
      (leaders.length === 1 && handicapped(plan) > handicapped(leaders[0]) * (1 + CLOSE_SHARE))
    )
      break;
    const billed = JSON.stringify(levers.map(({ key, dependsOnBilling }) => dependsOnBilling && plan.changes[key]));
    if (!refused.has(billed) && savesUnderSecondPrices(search, plan)) leaders.push(plan);
    else refused.add(billed);
  }
  for (const plan of leaders.map(({ changes }) => inFull(changes)))
    if (handicapped(plan) < handicapped(best)) best = plan;
  const { score: _, ...plan } = best;
  return plan;
}
