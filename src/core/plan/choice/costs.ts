import { sum } from 'd3-array';
import { planWeighted } from '../../../pricing/derived-prices.js';
import { entryOf } from '../../../support/collections.js';
import { fixedRange, PUBLISHED_REDISCOVERY, type RediscoveryRange } from '../../calibrate/rediscovery.js';
import type { Config } from '../../config/config.js';
import { mergeConfigs } from '../../config/config.js';
import { type Curve, curveOf, neighboursOf, smoothed, usdAt } from '../../costs/curve.js';
import { type CostBySession, type EvaluateOptions, evaluate } from '../../costs/evaluate.js';
import { isLarge, largestWindow, typicalWindow } from '../../costs/windows.js';
import { PLAN_LEVERS } from '../levers/index.js';
import type { Person } from '../person.js';
import { scored } from './choose.js';

/**
 * Dollars in expectation over re-discovery, at its likely level, or at the published one. `limits` is the likely
 * level as a subscription weighs it.
 */
export type Measure = 'expected' | 'likely' | 'stressed' | 'limits';

/** What a plan changes in the config in force. With no window, everyone keeps the one that they have. */
export type Plan = Config & { window?: number };

/** One person's costs under any changes to their config. Each table is worked out once. */
export class Costs {
  readonly person: Person;
  /** Every window that is priced, ascending. */
  readonly windows: readonly number[];
  /** The largest that this person's model allows. A team's windows can go beyond it. */
  private readonly largest: number;
  private readonly tables = new Map<string, CostBySession>();
  private readonly points = new Map<string, number>();
  private readonly typicalWindows = new Map<string, number>();

  constructor(person: Person, windows: readonly number[]) {
    this.person = person;
    this.windows = windows;
    this.largest = largestWindow(person.work.profile, person.limitTokens);
  }

  windowIn(plan: Plan): number {
    return plan.window ?? this.person.config.window;
  }

  /** The config in force, with those of the changes that these logs can judge. Every table covers all windows. */
  under(changes: Config): Config {
    const { config } = this.person;
    const merged = mergeConfigs(config, { ...changes, window: config.window });
    for (const { key } of PLAN_LEVERS) if (config[key] === undefined) merged[key] = undefined;
    // Configs that differ only in a lever that does nothing under them share one table.
    const inactive = PLAN_LEVERS.filter((lever) => lever.worksUnder?.(merged) === false);
    return Object.assign(merged, ...inactive.map(({ key }) => ({ [key]: config[key] })));
  }

  table(changes: Config): CostBySession {
    const config = this.under(changes);
    return entryOf(this.tables, JSON.stringify(config), () => this.priced(config, { windows: this.windows }));
  }

  /** Expected cost, smoothed. */
  curve(changes: Config): Curve {
    return smoothed(curveOf(this.table(changes)));
  }

  /** Every point of `at` at the likely level of re-discovery. */
  likelyCurve(changes: Config): Curve {
    const config = this.under(changes);
    const key = JSON.stringify(config);
    const table =
      this.tables.get(key) ??
      entryOf(this.tables, `likely ${key}`, () =>
        this.priced(config, { windows: this.windows, levels: this.likelyOnly, asOne: true }),
      );
    const curve = curveOf(table, { level: 'likely' });
    return isLarge(this.person.work) ? curve : smoothed(curve);
  }

  /** An expected curve as the choice sees it. */
  score(changes: Config, curve = this.curve(changes)): Curve {
    const { work } = this.person;
    const config = this.under(changes);
    return scored(curve, {
      window: entryOf(this.typicalWindows, `${config.ttl} ${config.subagentTtl}`, () => typicalWindow(work, config)),
      pullUp: work.profile.pullUp,
      largest: this.largest,
    });
  }

  /** One point of a smoothed curve, from its neighbours alone. */
  at(plan: Plan, measure: Measure = 'expected'): number {
    const window = Math.min(this.windowIn(plan), this.largest);
    const config = this.under(plan);
    const key = JSON.stringify(config);
    const known = measure === 'expected' ? this.tables.get(key) : undefined;
    if (known) return usdAt(smoothed(curveOf(known)), window);
    return entryOf(this.points, `${measure} ${window} ${key}`, () => {
      const { work } = this.person;
      // An expected cost is set against others that are smoothed, so it has to be too.
      const windows = measure !== 'expected' && isLarge(work) ? [window] : neighboursOf(window, this.windows);
      const prices = measure === 'limits' ? planWeighted(work.prices) : undefined;
      const table = this.priced({ ...config, prices }, { windows, levels: this.levelsFor(measure), asOne: true });
      return usdAt(smoothed(curveOf(table)), window);
    });
  }

  private priced(config: Config, options: EvaluateOptions): CostBySession {
    return { ...evaluate(this.person.work, config, options), largest: this.largest };
  }

  private levelsFor(measure: Measure): RediscoveryRange | undefined {
    if (measure === 'expected') return undefined;
    return measure === 'stressed' ? fixedRange(PUBLISHED_REDISCOVERY) : this.likelyOnly;
  }

  get likelyOnly(): RediscoveryRange {
    return fixedRange(this.person.work.calibration.range.likely);
  }
}

/** What everyone's work costs under a plan. */
export function totalAt(costs: readonly Costs[], plan: Plan, measure?: Measure): number {
  return sum(costs, (one) => one.at(plan, measure));
}

export function sumOfCurves(curves: readonly Curve[]): Curve {
  const { windows } = curves[0];
  return {
    windows,
    usd: windows.map((_, i) => sum(curves, ({ usd }) => usd[i])),
    thrashes: windows.map((_, i) => curves.some(({ thrashes }) => thrashes[i])),
  };
}
