import { sum } from 'd3-array';
import { blendedPrices } from '../../pricing/derived-prices.js';
import type { Config } from '../config/config.js';
import type { Subscription } from '../limits/subscription.js';
import { subscriptionOf } from '../limits/subscription.js';
import type { Weighting } from '../limits/weighting.js';
import { weightedPrices } from '../limits/weighting.js';
import type { Unit } from './bills.js';
import { PeriodBills } from './bills.js';
import type { Person } from './person.js';
import type { Recommendation } from './recommendation.js';

/** Where more than this share of the spend was past a limit, the person pays in dollars after all. */
const MOST_OVERAGE_SHARE = 0.2;
const WEEK_DAYS = 7;

/** What a plan does to a subscriber's limits. */
export interface LimitSaving {
  /** Of what the work uses today, as the mean over what a read may weigh. */
  savingPercent: number;
  /** The least and the most that it saves under any one of those weights. */
  range: [number, number];
  /** The 95% interval over sessions and levels of re-discovery. */
  interval?: [number, number];
  /** A cached token as a share of a new one. */
  readWeight: number;
  readWeightInterval?: [number, number];
  /** The weight was fitted to this person's meters, and is not the prior's mean. */
  measured: boolean;
  /** How much of the weekly limit an average week of the period uses, with nothing changed and under the plan. */
  weekPercent?: { before: number; after: number };
}

/** The unit in which a bill is the mean, over the weights, of its share of some use. `used` is that use under each weight, and it comes to 100 in this unit. */
export function meanUnit(weightings: readonly Weighting[], used: readonly number[]): Unit {
  const factors = weightings.map(({ chance }, i) => (100 * chance) / used[i]);
  return (prices) =>
    blendedPrices(weightings.map((one, i) => ({ prices: weightedPrices(prices, one), factor: factors[i] })));
}

/** One person's work in the period, counted in their subscription's limits. */
export class LimitBills {
  readonly mean: PeriodBills;
  private readonly byWeight: PeriodBills[];
  private readonly dollars: PeriodBills;
  private readonly subscription: Subscription;

  constructor(dollars: PeriodBills, subscription: Subscription) {
    const { people } = dollars;
    const { weightings } = subscription;
    this.dollars = dollars;
    this.subscription = subscription;
    this.byWeight = weightings.map((one) => new PeriodBills(people, (prices) => weightedPrices(prices, one)));
    this.mean = new PeriodBills(
      people,
      meanUnit(
        weightings,
        this.byWeight.map((bills) => bills.usd({})),
      ),
    );
  }

  /** No fit can tell what an hour's write weighs, so a TTL has to save at API prices too, and lose under no weight. */
  isSafe(from: Config, to: Config): boolean {
    return (
      this.dollars.percentBetween(from, to) > 0 && this.byWeight.every((bills) => bills.percentBetween(from, to) >= 0)
    );
  }

  savingOf(plan: Config, interval: LimitSaving['interval']): LimitSaving {
    const { weightings, measured, readWeight, interval: readWeightInterval } = this.subscription;
    const [{ work, models, inputs }] = this.dollars.people;
    const { input = 1, cacheRead = 0 } = work.prices.priceOf({ model: models[0].model })?.tiers[0].rates ?? {};
    const savings = this.byWeight.map((bills) => bills.percentBetween({}, plan));
    const savingPercent = this.mean.percentBetween({}, plan);
    const days = inputs.period?.days ?? 0;
    const points = sum(weightings, (one, i) => one.chance * (one.weekPercentPerUsd ?? 0) * this.byWeight[i].usd({}));
    const before = (points * WEEK_DAYS) / days;
    return {
      savingPercent,
      range: [Math.min(...savings), Math.max(...savings)],
      interval,
      readWeight: readWeight ?? sum(weightings, (one) => one.chance * (one.readWeight ?? cacheRead / input)),
      readWeightInterval,
      measured,
      weekPercent: points > 0 && days >= WEEK_DAYS ? { before, after: before * (1 - savingPercent / 100) } : undefined,
    };
  }
}

/** How one person pays. A subscriber's plan is chosen in limits, unless they mostly pay for use past those. */
export function billingOf(
  person: Person,
  given: Recommendation['billing'] | undefined,
  paidUsd: number,
): Pick<Recommendation, 'billing' | 'overagePercent'> & { subscription?: Subscription } {
  if (given === 'api') return { billing: 'api' };
  const subscription = subscriptionOf(person.whole.trace, person.inputs);
  if (!given && !subscription.hasReadings && !person.seemsSubscribed) return { billing: 'api' };
  const share = subscription.overageUsd(person.billed.trace) / paidUsd;
  return share > MOST_OVERAGE_SHARE
    ? { billing: 'plan', overagePercent: 100 * share }
    : { billing: 'plan', subscription };
}
