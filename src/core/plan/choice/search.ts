import { max, sort, sum } from 'd3-array';
import { entryOf } from '../../../support/collections.js';
import type { Curve } from '../../costs/curve.js';
import { usdAt } from '../../costs/curve.js';
import { workableAmong } from '../../costs/evaluate.js';
import { coarse, isLarge, largestWindow, typicalWindow, windowGrid } from '../../costs/windows.js';
import { PLAN_LEVERS, WINDOW_LEVER } from '../levers/index.js';
import type { PlanLever } from '../levers/lever.js';
import { FIXED_WINDOW } from './backtest.js';
import type { Basis } from './basis.js';
import { isWorthChanging, KEEP_SHARE, lowest } from './choose.js';
import type { Plan } from './costs.js';
import { Costs, sumOfCurves } from './costs.js';
import { firstLook } from './first-look.js';

export interface Search {
  costsByPerson: readonly Costs[];
  /** Windows that may be chosen. */
  candidates: readonly number[];
  levers: readonly PlanLever[];
  searchesWindow: boolean;
  /** For a subscriber: whether a change that depends on billing is safe to make. */
  isSafe?(from: Plan, to: Plan): boolean;
}

interface ScoredPlan {
  plan: Plan;
  score: number;
}

interface SearchOptions extends Pick<Search, 'isSafe'> {
  levers: readonly string[];
  /** People who have no say in the choice, and who must still have room to work under it. */
  others?: readonly Pick<Basis, 'work' | 'config'>[];
}

/** `known` are costs that another search has worked out. */
export function searchFor(
  bases: readonly Basis[],
  { levers, isSafe, others = [] }: SearchOptions,
  known: readonly Costs[] = [],
): Search {
  const grid = windowGrid(bases[0].work.profile, max(bases, ({ limitTokens }) => limitTokens) ?? 0);
  const typical = (): number[] => bases.map(({ work, config }) => typicalWindow(work, config));
  const candidates = workableAmong(bases.every(({ work }) => isLarge(work)) ? coarse(grid, typical()) : grid, [
    ...bases,
    ...others,
  ]);
  const inUse = bases.flatMap(({ config, work, limitTokens }) => [
    config.window,
    largestWindow(work.profile, limitTokens),
  ]);
  const windows = sort(new Set([...candidates, FIXED_WINDOW, ...inUse]));
  return {
    candidates,
    costsByPerson: bases.map((basis, i) => new Costs(basis, windows, known[i])),
    levers: PLAN_LEVERS.filter(({ name }) => levers.includes(name)),
    searchesWindow: levers.includes(WINDOW_LEVER),
    isSafe,
  };
}

/** The best window under a plan's other changes, even where it is not worth changing to. */
export function bestWindow({ costsByPerson, candidates }: Search, plan: Plan): number {
  // The search left other models' windows as they are, and its tables serve again.
  const { windowModel: _, otherWindows: __, ...changes } = plan;
  return lowest(sumOfCurves(costsByPerson.map((costs) => costs.score(changes))), candidates);
}

/** Adds the best window to some changes, by each person's scores. */
function withBestWindow(search: Search, changes: Plan, scores: readonly Curve[]): ScoredPlan {
  const { costsByPerson, candidates, searchesWindow } = search;
  const total = sumOfCurves(scores);
  const window = lowest(total, candidates);
  const current = costsByPerson.map(({ basis }) => basis.config.window);
  const asIs = sum(scores, (curve, i) => usdAt(curve, current[i]));
  const thrashes = scores.some((curve, i) => curve.thrashes[total.windows.indexOf(current[i])]);
  return searchesWindow && (thrashes || isWorthChanging(asIs, usdAt(total, window)))
    ? { plan: { ...changes, window }, score: usdAt(total, window) }
    : { plan: changes, score: asIs };
}

export function without(plan: Plan, key: keyof Plan): Plan {
  const { [key]: _, ...rest } = plan;
  return rest;
}

/** Each change has to earn its place, as a window has to. */
function handicapped({ score, plan }: ScoredPlan): number {
  return score * (1 + KEEP_SHARE) ** Object.keys(without(plan, 'window')).length;
}

/** Whether each of a plan's changes is safe for a subscriber. A lever is judged once, in the best plan that has it. */
function safetyJudge({ levers, isSafe }: Search): (scored: ScoredPlan) => boolean {
  const verdicts = new Map<string, boolean>();
  return ({ plan }) =>
    levers
      .filter(({ key, dependsOnBilling }) => dependsOnBilling && key in plan)
      .every(({ key }) => entryOf(verdicts, `${key} ${plan[key]}`, () => isSafe?.(without(plan, key), plan) ?? true));
}

/** Searches the window and the levers together: every combination roughly, and then the most promising in full. */
export function findPlan(search: Search): Plan {
  const { costsByPerson, levers } = search;
  const inFull = (changes: Plan): ScoredPlan =>
    withBestWindow(
      search,
      changes,
      costsByPerson.map((costs) => costs.score(changes)),
    );
  const unchanged = inFull({});
  const around = costsByPerson.map((costs) => costs.windowIn(unchanged.plan));
  const rough = firstLook(costsByPerson, levers, around).map(({ changes, scores }) =>
    withBestWindow(search, changes, scores),
  );
  const leader = inFull(without(sort(rough, handicapped).find(safetyJudge(search))?.plan ?? {}, 'window'));
  return (handicapped(leader) < handicapped(unchanged) ? leader : unchanged).plan;
}
