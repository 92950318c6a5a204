import { groups, range, sum } from 'd3-array';
import { entryOf } from '../../support/collections.js';
import type { Config } from '../config.js';
import { type Costs, sumOfCurves } from './choice/costs.js';
import { usdAt } from './choice/curve.js';
import { effectsOf } from './evidence.js';
import type { PlanLever, Proposal } from './levers/lever.js';
import { optionSaving, totalAt } from './price-plan.js';
import type { Planned } from './recommend.js';

/** A lever as a switch between the value in force and another: the advised one, or else the first that differs. */
export interface LeverSwitch {
  lever: string;
  threads: PlanLever['threads'];
  text: string;
  isAdvised: boolean;
  changes: Config;
}

export function switchesOf({ search, plan }: Planned): LeverSwitch[] {
  const { situation } = search.people[0];
  return search.levers.flatMap((lever) => {
    const { key, name, threads } = lever;
    const own = situation.config[key];
    const value = plan.changes[key] ?? lever.values(situation).find((one) => one !== own);
    return own === undefined || value === undefined
      ? []
      : [
          {
            lever: name,
            threads,
            text: lever.describe(value),
            isAdvised: key in plan.changes,
            changes: { [key]: value },
          },
        ];
  });
}

/** The bill of everything that a reader can choose, at one amount of re-discovery. */
export interface ChoiceBills {
  beforeUsd: number;
  /** By the switches that are on, as bits; then by no option and each option; then by window. */
  usd: number[][][];
  compactions: number[][];
}

/** Switches on different threads don't interact, so a mix of the two kinds is added up and not replayed. */
function withSwitches(on: readonly LeverSwitch[], figuresUnder: (changes: Config) => number[]): number[] {
  const parts = groups(on, ({ threads }) => threads).map(([, own]) =>
    figuresUnder(Object.assign({}, ...own.map(({ changes }) => changes))),
  );
  return figuresUnder({}).map((unchanged, i) => unchanged + sum(parts, (own) => own[i] - unchanged));
}

export function billsOfChoices(
  people: readonly Costs[],
  switches: readonly LeverSwitch[],
  proposals: readonly Proposal[],
  windows: readonly number[],
): ChoiceBills {
  const known = new Map<string, number[]>();
  const usdUnder = (kind: 'curve' | 'likelyCurve', changes: Config): number[] =>
    entryOf(known, JSON.stringify([kind, changes]), () => {
      const curve = sumOfCurves(people.map((costs) => costs[kind](changes)));
      return windows.map((window) => usdAt(curve, window));
    });
  const combinations = range(2 ** switches.length).map((bits) => switches.filter((_, i) => bits & (2 ** i)));
  return {
    beforeUsd: totalAt(people, {}),
    usd: combinations.map((on) => {
      const likely = (option: Config): number[] =>
        withSwitches(on, (changes) => usdUnder('likelyCurve', { ...changes, ...option }));
      const [usd, plain] = [withSwitches(on, (changes) => usdUnder('curve', changes)), likely({})];
      const withOptions = proposals.map((proposal) =>
        likely(proposal.config).map((own, i) => usd[i] - optionSaving(proposal, usd[i], own / plain[i])),
      );
      return [usd, ...withOptions];
    }),
    compactions: combinations.map((on) =>
      withSwitches(on, (changes) => windows.map((window) => effectsOf(people, changes, window).compactions)),
    ),
  };
}
