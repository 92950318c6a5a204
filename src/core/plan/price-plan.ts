import { sum } from 'd3-array';
import type { Config } from '../config.js';
import type { Costs, Measure } from './choice/costs.js';
import { percentSaved } from './choice/curve.js';
import type { Plan } from './choice/search.js';
import { PLAN_LEVERS, WINDOW_LEVER } from './levers/index.js';
import type { OptionLever, Proposal } from './levers/lever.js';
import type { Change, PricedOption } from './recommendation.js';

/** An option that saves less than this share of the bill is not worth a line. */
const LEAST_OPTION_PERCENT = 0.05;

/** What everyone's work costs under some changes, at a window or at each person's own. */
export function totalAt(people: readonly Costs[], changes: Config, window?: number, measure?: Measure): number {
  return sum(people, (costs) => costs.at(changes, window ?? costs.situation.window, measure));
}

function sharedBy<Value>(values: readonly Value[]): Value | undefined {
  return values.every((value) => value === values[0]) ? values[0] : undefined;
}

/** A plan's rows, each priced on top of those before it, so that they add up. */
export function changesOf(people: readonly Costs[], { window, changes }: Plan, beforeUsd: number): Change[] {
  const rows: Change[] = [];
  let [made, lastUsd]: [Config, number] = [{}, beforeUsd];
  const add = (lever: string, from: Change['from'], to: Change['to']): void => {
    const usd = totalAt(people, made, window);
    const savingPercent = percentSaved(beforeUsd, beforeUsd - lastUsd + usd);
    rows.push({ lever, from, to, savingUsd: savingPercent && lastUsd - usd, savingPercent });
    lastUsd = usd;
  };
  if (window !== undefined) add(WINDOW_LEVER, sharedBy(people.map(({ situation }) => situation.window)), window);
  for (const { name, key } of PLAN_LEVERS) {
    const to = changes[key];
    if (to === undefined) continue;
    made = { ...made, [key]: to };
    add(name, sharedBy(people.map(({ situation }) => situation.config[key])), to);
  }
  return rows;
}

/** `ratio` is the bill with an option over the bill without, at the likely re-discovery. */
export function optionSaving({ share = 1 }: Proposal, usd: number, ratio: number): number {
  return share * usd * (1 - ratio);
}

/** What each option would save on top of a plan, largest first. */
export function optionsOf(
  costs: Costs,
  { window = costs.situation.window, changes }: Plan,
  levers: readonly OptionLever[],
  {
    beforeUsd,
    afterUsd,
    ...known
  }: { beforeUsd: number; afterUsd: number; instructionTokens?: number; instructionFiles: string },
): { option: PricedOption; proposal: Proposal }[] {
  const proposals = levers.flatMap((lever) =>
    lever.propose(costs.situation, known).map((proposal) => ({ lever, proposal })),
  );
  const usdWith = (config: Config): number => costs.at({ ...changes, ...config }, window, 'likely');
  return proposals
    .map(({ lever, proposal }) => {
      const { config, share: _, ...details } = proposal;
      const savingUsd = optionSaving(proposal, afterUsd, usdWith(config) / usdWith({}));
      const text = lever.describe(details, known.instructionFiles);
      return {
        proposal,
        option: { lever: lever.name, text, ...details, savingUsd, savingPercent: (100 * savingUsd) / beforeUsd },
      };
    })
    .filter(({ option }) => option.savingPercent >= LEAST_OPTION_PERCENT)
    .sort((a, b) => b.option.savingUsd - a.option.savingUsd);
}
