import { sum } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { scalePrice } from '../../pricing/model-price.js';
import { entryOf, recordOf } from '../../support/collections.js';
import type { Level } from '../calibrate/rediscovery.js';
import { fixedRange, LEVELS } from '../calibrate/rediscovery.js';
import type { Config } from '../config/config.js';
import { mergeConfigs } from '../config/config.js';
import { billFor } from '../config/configure.js';
import { percentSaved } from '../costs/curve.js';
import { evaluate } from '../costs/evaluate.js';
import type { Bill } from '../replay/tally.js';
import type { Basis } from './choice/basis.js';
import type { SessionCosts } from './interval.js';
import { PLAN_LEVERS } from './levers/index.js';
import type { Person } from './person.js';

/** What a period's work comes to. */
export type Totals = Pick<Bill, (typeof TOTALS)[number]>;
const TOTALS = ['usd', 'compactions', 'waitSeconds', 'calls', 'callsAbove200k', 'thrashes'] as const;

const addUp = (bills: readonly Totals[]): Totals => recordOf(TOTALS, (name) => sum(bills, (bill) => bill[name]));

/** The config in force, with those of a plan's changes that the person's logs can judge. */
export function configUnder({ config }: Pick<Basis, 'config'>, plan: Config): Config {
  const merged = mergeConfigs<Config>(config, plan);
  for (const { key } of PLAN_LEVERS) if (config[key] === undefined) merged[key] = undefined;
  return merged;
}

/** Turns API prices into those of the unit that a plan is chosen in. */
export type Unit = (prices: Prices) => Prices;
export const DOLLARS: Unit = (prices) => prices;

/** Replays of some people's work in the period. Every figure that a plan reports comes from here, unsmoothed and unscaled. */
export class PeriodBills {
  readonly people: readonly Person[];
  readonly unit: Unit;
  private readonly known = new Map<string, Totals[]>();

  constructor(people: readonly Person[], unit = DOLLARS) {
    this.people = people;
    this.unit = unit;
  }

  private configOf(person: Person, plan: Config): Config {
    return { ...configUnder(person, plan), prices: this.unit(person.work.prices) };
  }

  byPerson(plan: Config): Totals[] {
    return entryOf(this.known, JSON.stringify(plan), () =>
      this.people.map((person) => billFor(person.work, this.configOf(person, plan))),
    );
  }

  under(plan: Config): Totals {
    return addUp(this.byPerson(plan));
  }

  usd(plan: Config): number {
    return this.under(plan).usd;
  }

  /** What some changes save on top of others, as a share of the bill with nothing changed. */
  percentBetween(from: Config, to: Config): number {
    return percentSaved(1, 1 - (this.usd(from) - this.usd(to)) / this.usd({}));
  }

  /** What one model's calls cost. */
  usdOn(model: string, plan: Config): number {
    return sum(this.people, (person) => {
      const { prices } = person.work;
      const priceOf: Prices['priceOf'] = (billing) => {
        const price = prices.priceOf(billing);
        return price && scalePrice(price, billing.model === model ? 1 : 0);
      };
      return billFor(person.work, { ...configUnder(person, plan), prices: { priceOf, webSearchUsd: 0 } }).usd;
    });
  }

  /** With each of some windows in the place of the plan's. */
  byWindow(plan: Config, windows: readonly number[], level: Level = 'likely'): Totals[] {
    const each = this.people.map((person) => {
      const levels = fixedRange(person.work.calibration.range[level]);
      return evaluate(person.work, this.configOf(person, plan), { windows, levels, asOne: true }).bills;
    });
    return windows.map((_, i) => addUp(each.map((bills) => bills[i])));
  }

  /** With `only`, every level has the costs of that one, which is quicker. */
  bySession(plan: Config, only?: Level): SessionCosts {
    const tables = this.people.map((person) => {
      const levels = only && fixedRange(person.work.calibration.range[only]);
      return evaluate(person.work, this.configOf(person, plan), { levels });
    });
    return recordOf(LEVELS, (level) => tables.flatMap(({ usd }) => [...usd[level]]));
  }
}
