import { range } from 'd3-array';
import type { Config } from '../config.js';
import { type Costs, sumOfCurves } from './choice/costs.js';
import { type Curve, usdAt } from './choice/curve.js';
import { effectsOf } from './evidence.js';
import type { Proposal } from './levers/lever.js';
import { optionSaving, totalAt } from './price-plan.js';
import type { Planned } from './recommend.js';

/** A lever as a switch between the value in force and another: the advised one, or else the first that differs. */
export interface LeverSwitch {
  lever: string;
  text: string;
  isAdvised: boolean;
  changes: Config;
}

export function switchesOf({ search, plan }: Planned): LeverSwitch[] {
  const { situation } = search.people[0];
  return search.levers.flatMap((lever) => {
    const { key, name } = lever;
    const own = situation.config[key];
    const value = plan.changes[key] ?? lever.values(situation).find((one) => one !== own);
    return own === undefined || value === undefined
      ? []
      : [{ lever: name, text: lever.describe(value), isAdvised: key in plan.changes, changes: { [key]: value } }];
  });
}

/** The bill of everything that a reader can choose, at one amount of re-discovery. */
export interface ChoiceBills {
  beforeUsd: number;
  /** By the switches that are on, as bits; then by no option and each option; then by window. */
  usd: number[][][];
  compactions: number[][];
}

export function billsOfChoices(
  people: readonly Costs[],
  switches: readonly LeverSwitch[],
  proposals: readonly Proposal[],
  windows: readonly number[],
): ChoiceBills {
  const inRange = (curve: Curve): number[] => windows.map((window) => usdAt(curve, window));
  const likely = (changes: Config): number[] => inRange(sumOfCurves(people.map((costs) => costs.likelyCurve(changes))));
  const combinations = range(2 ** switches.length).map(
    (bits): Config => Object.assign({}, ...switches.filter((_, i) => bits & (2 ** i)).map(({ changes }) => changes)),
  );
  return {
    beforeUsd: totalAt(people, {}),
    usd: combinations.map((changes) => {
      const [usd, plain] = [inRange(sumOfCurves(people.map((costs) => costs.curve(changes)))), likely(changes)];
      const withOptions = proposals.map((proposal) =>
        likely({ ...changes, ...proposal.config }).map(
          (own, i) => usd[i] - optionSaving(proposal, usd[i], own / plain[i]),
        ),
      );
      return [usd, ...withOptions];
    }),
    compactions: combinations.map((changes) => windows.map((window) => effectsOf(people, changes, window).compactions)),
  };
}
