import { bisectRight, least } from 'd3-array';
import { entryOf } from '../../../support/collections.js';
import type { Work } from '../../calibrate/work.js';
import type { Config } from '../../config/config.js';
import { type Curve, curveOf } from '../../costs/curve.js';
import { evaluate } from '../../costs/evaluate.js';
import { isLarge } from '../../costs/windows.js';
import { type WorkThread, withThreads } from '../../workload/workload.js';
import type { PlanLever } from '../levers/lever.js';
import type { Costs, Plan } from './costs.js';

/** Where other configs are first tried, as multiples of the best window under the current one. */
const FIRST_LOOK = [0.7, 0.85, 1, 1.2, 1.5, 2.1];
const FIRST_LOOK_WHEN_LARGE = [0.8, 1, 1.4];

/** Every combination of the levers' values that does something. `{}` changes nothing. */
function combinations(levers: readonly PlanLever[], costsByPerson: readonly Costs[]): Plan[] {
  let all: Plan[] = [{}];
  for (const lever of levers) {
    const judging = costsByPerson.filter(({ basis }) => basis.config[lever.key] !== undefined);
    const values = [...new Set(judging.flatMap(({ basis }) => lever.values(basis)))];
    const others = values.filter((value) => judging.some(({ basis }) => basis.config[lever.key] !== value));
    const works = (changes: Config): boolean =>
      judging.some((costs) => lever.worksUnder?.(costs.under(changes)) ?? true);
    all = all.flatMap((changes) => [
      changes,
      ...(works(changes) ? others.map((value) => ({ ...changes, [lever.key]: value })) : []),
    ]);
  }
  return all;
}

/** The line through some points, in log window, and level beyond its ends. */
function interpolated(windows: readonly number[], values: readonly number[], window: number): number {
  const above = bisectRight(windows, window);
  if (above === 0 || above === windows.length) return values[Math.max(0, above - 1)];
  const share = Math.log(window / windows[above - 1]) / Math.log(windows[above] / windows[above - 1]);
  return values[above - 1] + share * (values[above] - values[above - 1]);
}

/** Gives what some changes add at every window, from a few windows and only the threads that they reach. */
function differenceFinder(
  costs: Costs,
  levers: readonly PlanLever[],
  windows: number[],
): (changes: Config) => number[] {
  const whole = costs.basis.work;
  const known = new Map<string, { work: Work; usd: number[] }>();
  const usdOn = (work: Work, changes: Config): number[] =>
    curveOf(evaluate(work, costs.under(changes), { windows, levels: costs.likelyOnly, asOne: true })).usd;
  return (changes) => {
    const changed = levers.filter(({ key }) => key in changes);
    if (changed.length === 0) return costs.windows.map(() => 0);
    const before = entryOf(known, changed.map(({ name }) => name).join(), () => {
      const reached = (thread: WorkThread): boolean =>
        changed.some(
          (lever) => thread.subagent === (lever.threads === 'subagents') && (lever.reaches?.(thread, whole) ?? true),
        );
      const work = { ...whole, workload: withThreads(whole.workload, reached) };
      return { work, usd: usdOn(work, {}) };
    });
    const differences = usdOn(before.work, changes).map((usd, i) => usd - before.usd[i]);
    return costs.windows.map((window) => interpolated(windows, differences, window));
  };
}

/** Each combination of the levers, with a rough score for each person at every window. */
export function firstLook(
  costsByPerson: readonly Costs[],
  levers: readonly PlanLever[],
  around: readonly number[],
): { changes: Plan; scores: Curve[] }[] {
  const [main, subagents] = (['main', 'subagents'] as const).map((threads) =>
    combinations(
      levers.filter((lever) => lever.threads === threads),
      costsByPerson,
    ),
  );
  const differences = costsByPerson.map((costs, i) => {
    const nearest = (multiple: number): number =>
      least(costs.windows, (window) => Math.abs(Math.log(window / around[i] / multiple))) ?? around[i];
    const multiples = isLarge(costs.basis.work) ? FIRST_LOOK_WHEN_LARGE : FIRST_LOOK;
    const differenceOf = differenceFinder(costs, levers, [...new Set(multiples.map(nearest))]);
    return { curve: costs.curve({}), main: main.map(differenceOf), subagents: subagents.map(differenceOf) };
  });
  return main.flatMap((ofMain, m) =>
    subagents.map((ofSubagents, s) => {
      const changes = { ...ofMain, ...ofSubagents };
      const scores = differences.map(({ curve, ...added }, person) =>
        costsByPerson[person].score(changes, {
          ...curve,
          usd: curve.usd.map((usd, i) => usd + added.main[m][i] + added.subagents[s][i]),
        }),
      );
      return { changes, scores };
    }),
  );
}
