import type { Config } from '../config/config.js';
import { mergeConfigs } from '../config/config.js';
import type { Bills } from './changes.js';
import { decidingPercent, LEAST_CHANGE_PERCENT, LEAST_PLAN_PERCENT, savingBetween } from './changes.js';
import type { Plan } from './choice/costs.js';
import { leverNamesFor, OPTION_LEVERS, PLAN_LEVERS } from './levers/index.js';
import type { Proposal } from './levers/lever.js';
import type { Person } from './person.js';
import type { PricedOption, Saving } from './recommendation.js';

/** What an option saves on top of a plan. */
export function optionSaving(bills: Bills, plan: Config, { config, share }: Proposal): Saving {
  // A small cut moves the bill less than timing luck does, so it is priced with the compactions held where they were.
  const base: Config = config.context ? { ...plan, window: 'recorded' } : plan;
  return savingBetween(bills, base, mergeConfigs(base, config), share);
}

/** The options that are worth a line, each priced alone on top of a plan, largest first. */
export function priceOptions(
  bills: Bills,
  plan: Plan,
  levers: readonly string[],
): { option: PricedOption; proposal: Proposal }[] {
  return OPTION_LEVERS.filter(({ name }) => levers.includes(name))
    .flatMap((lever) =>
      lever.propose(bills.dollars.people[0]).map((proposal) => {
        const { config: _, share: __, ...details } = proposal;
        return { proposal, option: { lever: lever.name, ...details, ...optionSaving(bills, plan, proposal) } };
      }),
    )
    .filter(({ option }) => decidingPercent(option) >= LEAST_CHANGE_PERCENT)
    .sort((a, b) => decidingPercent(b.option) - decidingPercent(a.option));
}

/** Why a lever that was asked for by name offers nothing. */
export function whyNothing(name: string, people: readonly Person[]): string {
  const [person] = people;
  const { profile } = person.work;
  if (!leverNamesFor(profile).includes(name)) return `${profile.title} has no such setting`;
  const option = OPTION_LEVERS.find((lever) => lever.name === name);
  if (option && person.inputs.isInTeam) return 'it is priced for one person at a time, so add --person';
  if (option)
    return option.propose(person).length > 0 ? `it would save under ${LEAST_CHANGE_PERCENT}%` : option.whenNothing;
  const lever = PLAN_LEVERS.find((one) => one.name === name);
  if (lever && person.config[lever.key] === undefined) return "these logs can't show what it would do";
  if (lever?.worksUnder?.(person.config) === false) return 'it works only on the 1-hour cache';
  return `no other value would save ${LEAST_PLAN_PERCENT}%`;
}
