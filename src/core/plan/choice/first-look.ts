import { bisectRight, least } from 'd3-array';
import { entryOf } from '../../../support/collections.js';
import type { CalibratedWork } from '../../calibrate/work.js';
import type { Config } from '../../config.js';
import { type WorkThread, withThreads } from '../../workload/workload.js';
import { evaluate } from '../evaluate.js';
import type { PlanLever } from '../levers/lever.js';
import type { Costs } from './costs.js';
import { type Curve, curveOf } from './curve.js';
import { isLarge } from './windows.js';

/** Where other configs are first tried, as multiples of the best window under the current one. */
const FIRST_LOOK = [0.7, 0.85, 1, 1.2, 1.5, 2.1];
const FIRST_LOOK_WHEN_LARGE = [0.8, 1, 1.4];

/** Every combination of the levers' values that does something. `{}` changes nothing. */
function combinations(levers: readonly PlanLever[], people: readonly Costs[]): Config[] {
  let all: Config[] = [{}];
  for (const lever of levers) {
    const judging = people.filter(({ situation }) => situation.config[lever.key] !== undefined);
    const values = [...new Set(judging.flatMap(({ situation }) => lever.values(situation)))];
    const others = values.filter((value) => judging.some(({ situation }) => situation.config[lever.key] !== value));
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
  const { situation } = costs;
  const known = new Map<string, { work: CalibratedWork; usd: number[] }>();
  const usdOn = (work: CalibratedWork, changes: Config): number[] =>
    curveOf(evaluate(work, costs.under(changes), { windows, levels: costs.likelyOnly, asOne: true })).usd;
  return (changes) => {
    const changed = levers.filter(({ key }) => key in changes);
    if (changed.length === 0) return costs.windows.map(() => 0);
    const before = entryOf(known, changed.map(({ name }) => name).join(), () => {
      const reached = (thread: WorkThread): boolean =>
        changed.some(
          (lever) =>
            thread.subagent === (lever.threads === 'subagents') && (lever.reaches?.(thread, situation) ?? true),
        );
      const work = { ...situation.work, workload: withThreads(situation.work.workload, reached) };
      return { work, usd: usdOn(work, {}) };
    });
    const differences = usdOn(before.work, changes).map((usd, i) => usd - before.usd[i]);
    return costs.windows.map((window) => interpolated(windows, differences, window));
  };
}

/** Each combination of the levers, with a rough score for each person at every window. */
export function firstLook(
  people: readonly Costs[],
  levers: readonly PlanLever[],
  around: readonly number[],
): { changes: Config; scores: Curve[] }[] {
  const [main, subagents] = (['main', 'subagents'] as const).map((threads) =>
    combinations(
      levers.filter((lever) => lever.threads === threads),
      people,
    ),
  );
  const differences = people.map((costs, i) => {
    const nearest = (multiple: number): number =>
      least(costs.windows, (window) => Math.abs(Math.log(window / around[i] / multiple))) ?? around[i];
    const multiples = isLarge(costs.situation.work) ? FIRST_LOOK_WHEN_LARGE : FIRST_LOOK;
    const differenceOf = differenceFinder(costs, levers, [...new Set(multiples.map(nearest))]);
    return { curve: costs.curve({}), main: main.map(differenceOf), subagents: subagents.map(differenceOf) };
  });
  return main.flatMap((ofMain, m) =>
    subagents.map((ofSubagents, s) => {
      const changes = { ...ofMain, ...ofSubagents };
      const scores = differences.map(({ curve, ...own }, person) =>
        people[person].score(changes, {
          ...curve,
          usd: curve.usd.map((usd, i) => usd + own.main[m][i] + own.subagents[s][i]),
        }),
      );
      return { changes, scores };
    }),
  );
}
