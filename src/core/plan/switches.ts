import { range } from 'd3-array';
import { PRIOR, PUBLISHED_REDISCOVERY } from '../calibrate/rediscovery.js';
import type { Config } from '../config/config.js';
import { mergeConfigs } from '../config/config.js';
import type { Rediscovery } from '../replay/profile.js';
import { PeriodBills } from './bills.js';
import { windowPlan } from './changes.js';
import type { Plan } from './choice/costs.js';
import type { Search } from './choice/search.js';
import type { Proposal } from './levers/lever.js';
import { optionSaving } from './options.js';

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

function switchesOf({ costsByPerson: [{ basis }], levers }: Search, plan: Plan): LeverSwitch[] {
  return levers.flatMap((lever) => {
    const { key, name } = lever;
    const current = basis.config[key];
    const value = plan[key] ?? lever.values(basis).find((one) => one !== current);
    return current === undefined || value === undefined
      ? []
      : [{ lever: name, text: lever.describe(value), isAdvised: key in plan, changes: { [key]: value } }];
  });
}

export function choicesOf(
  bills: PeriodBills,
  search: Search,
  plan: Plan,
  { proposals, windows }: { proposals: readonly Proposal[]; windows: number[] },
): Choices {
  const switches = switchesOf(search, plan);
  const unswitched = {
    ...(plan.otherWindows && { otherWindows: plan.otherWindows }),
    ...windowPlan(bills.people, windows[0]),
  };
  const combinations = range(2 ** switches.length).map(
    (bits): Plan =>
      Object.assign({}, unswitched, ...switches.filter((_, i) => bits & (2 ** i)).map(({ changes }) => changes)),
  );
  const billsOf = (some: PeriodBills): ChoiceBills => {
    const totals = combinations.map((changes) => some.byWindow(changes, windows));
    const withOption = (changes: Plan, usd: number[], proposal: Proposal): number[] => {
      if (!proposal.config.context)
        return some.byWindow(mergeConfigs<Config>(changes, proposal.config), windows).map((one) => one.usd);
      const saving = optionSaving({ dollars: some }, changes, proposal).savingUsd ?? 0;
      return usd.map((one) => one - saving);
    };
    return {
      beforeUsd: some.usd({}),
      usd: combinations.map((changes, i) => {
        const usd = totals[i].map((one) => one.usd);
        return [usd, ...proposals.map((proposal) => withOption(changes, usd, proposal))];
      }),
      compactions: totals.map((byWindow) => byWindow.map(({ compactions }) => compactions)),
    };
  };
  const others = OTHER_LEVELS.map((rediscovery) => {
    const people = bills.people.map((person) => ({ ...person, work: person.workWith(rediscovery) }));
    return { rediscovery, ...billsOf(new PeriodBills(people, bills.unit)) };
  });
  return { windows, switches, levels: [billsOf(bills), ...others] };
}
