import { range } from 'd3-array';
import { PRIOR, PUBLISHED_REDISCOVERY } from '../calibrate/rediscovery.js';
import { mergeConfigs } from '../config/config.js';
import type { Curve } from '../costs/curve.js';
import { usdAt } from '../costs/curve.js';
import type { Rediscovery } from '../replay/profile.js';
import type { Costs, Plan } from './choice/costs.js';
import { sumOfCurves, totalAt } from './choice/costs.js';
import type { Search } from './choice/search.js';
import { costsFor } from './choice/search.js';
import { effectsOf } from './evidence.js';
import type { Proposal } from './levers/lever.js';
import { assuming } from './person.js';
import { optionSaving } from './price-plan.js';

/** A lever as a switch between the value in force and another: the advised one, or else the first that differs. */
interface LeverSwitch {
  lever: string;
  text: string;
  isAdvised: boolean;
  changes: Plan;
}

/** The bill of everything that a reader can choose, at one amount of re-discovery. */
export interface ChoiceBills {
  beforeUsd: number;
  /** By the switches that are on, as bits; then by no option and each option; then by window. */
  usd: number[][][];
  compactions: number[][];
}

/** Every bill that a page's controls can ask for, worked out beforehand. */
export interface Choices {
  windows: number[];
  switches: LeverSwitch[];
  /** The first is the one that the plan rests on. */
  levels: (ChoiceBills & { rediscovery?: Rediscovery })[];
}

const OTHER_LEVELS = [{ tokens: 0, calls: 0 }, PRIOR.high, PUBLISHED_REDISCOVERY];

function switchesOf({ costsByPerson: [{ person }], levers }: Search, plan: Plan): LeverSwitch[] {
  return levers.flatMap((lever) => {
    const { key, name } = lever;
    const current = person.config[key];
    const value = plan[key] ?? lever.values(person).find((one) => one !== current);
    return current === undefined || value === undefined
      ? []
      : [{ lever: name, text: lever.describe(value), isAdvised: key in plan, changes: { [key]: value } }];
  });
}

export function choicesOf(search: Search, plan: Plan, proposals: readonly Proposal[], windows: number[]): Choices {
  const switches = switchesOf(search, plan);
  const combinations = range(2 ** switches.length).map(
    (bits): Plan => Object.assign({}, ...switches.filter((_, i) => bits & (2 ** i)).map(({ changes }) => changes)),
  );
  const billsOf = (costsByPerson: readonly Costs[]): ChoiceBills => {
    const total = (curveFor: (costs: Costs) => Curve): number[] => {
      const curve = sumOfCurves(costsByPerson.map(curveFor));
      return windows.map((window) => usdAt(curve, window));
    };
    return {
      beforeUsd: totalAt(costsByPerson, {}),
      usd: combinations.map((changes) => {
        const [usd, plain] = [total((costs) => costs.curve(changes)), total((costs) => costs.likelyCurve(changes))];
        const withOptions = proposals.map((proposal) =>
          total((costs) => costs.likelyCurve(mergeConfigs(changes, proposal.config))).map(
            (changed, i) => usd[i] - optionSaving(proposal, usd[i], changed / plain[i]),
          ),
        );
        return [usd, ...withOptions];
      }),
      compactions: combinations.map((changes) =>
        windows.map((window) => effectsOf(costsByPerson, { ...changes, window }).compactions),
      ),
    };
  };
  const others = OTHER_LEVELS.map((rediscovery) => {
    const people = search.costsByPerson.map(({ person }) => assuming(person, rediscovery));
    return { rediscovery, ...billsOf(costsFor(people, windows).costsByPerson) };
  });
  return { windows, switches, levels: [billsOf(search.costsByPerson), ...others] };
}
