import type { Config } from '../config/config.js';
import { mergeConfigs } from '../config/config.js';
import { percentSaved } from '../costs/curve.js';
import type { Costs, Plan } from './choice/costs.js';
import { totalAt } from './choice/costs.js';
import { OPTION_LEVERS, PLAN_LEVERS, WINDOW_LEVER } from './levers/index.js';
import type { Proposal } from './levers/lever.js';
import type { Change, PricedOption } from './recommendation.js';

/** An option that saves less than this share of the bill is not worth a line. */
const LEAST_OPTION_PERCENT = 0.05;

/** A plan's rows, each priced on top of those before it, so that they add up. */
export function changesOf(costsByPerson: readonly Costs[], plan: Plan): Change[] {
  const beforeUsd = totalAt(costsByPerson, {});
  let [made, lastUsd]: [Plan, number] = [{}, beforeUsd];
  return [{ name: WINDOW_LEVER, key: 'window' } as const, ...PLAN_LEVERS].flatMap(({ name, key }) => {
    const to = plan[key];
    if (to === undefined) return [];
    made = { ...made, [key]: to };
    const savedUsd = lastUsd - totalAt(costsByPerson, made);
    lastUsd -= savedUsd;
    const savingPercent = percentSaved(beforeUsd, beforeUsd - savedUsd);
    const [from, ...others] = new Set(costsByPerson.map(({ person }) => person.config[key]));
    return [
      {
        lever: name,
        from: others.length > 0 ? undefined : from,
        to,
        savingUsd: savingPercent && savedUsd,
        savingPercent,
      },
    ];
  });
}

/** `ratio` is the bill with an option over the bill without, at the likely re-discovery. */
export function optionSaving({ share = 1 }: Proposal, usd: number, ratio: number): number {
  return share * usd * (1 - ratio);
}

/** What each option would save on top of a plan, largest first. */
export function priceOptions(
  costs: Costs,
  plan: Plan,
  levers: readonly string[],
): { option: PricedOption; proposal: Proposal }[] {
  const usdWith = (config: Config): number =>
    costs.at({ ...mergeConfigs(plan, config), window: plan.window }, 'likely');
  return OPTION_LEVERS.filter(({ name }) => levers.includes(name))
    .flatMap((lever) =>
      lever.propose(costs.person).map((proposal) => {
        const { config, share: _, ...details } = proposal;
        const savingUsd = optionSaving(proposal, costs.at(plan), usdWith(config) / usdWith({}));
        const savingPercent = (100 * savingUsd) / costs.at({});
        return { proposal, option: { lever: lever.name, ...details, savingUsd, savingPercent } };
      }),
    )
    .filter(({ option }) => option.savingPercent >= LEAST_OPTION_PERCENT)
    .sort((a, b) => b.option.savingUsd - a.option.savingUsd);
}
