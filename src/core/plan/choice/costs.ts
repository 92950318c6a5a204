import { sum } from 'd3-array';
import type { Prices } from '../../../pricing/billing.js';
import { entryOf } from '../../../support/collections.js';
import { fixedRange, type RediscoveryRange } from '../../calibrate/rediscovery.js';
import type { Config } from '../../config.js';
import { configure } from '../configure.js';
import { type CostBySession, evaluate } from '../evaluate.js';
import { PLAN_LEVERS } from '../levers/index.js';
import type { Situation } from '../levers/lever.js';
import { scored } from './choose.js';
import { type Curve, curveOf, neighboursOf, smoothed, usdAt } from './curve.js';
import { largestWindow, typicalWindow } from './windows.js';

/** One person's costs under any changes to their config. Each table is worked out once. */
export class Costs {
  readonly situation: Situation;
  /** Every window that is priced, ascending. */
  readonly windows: readonly number[];
  private readonly tables = new Map<string, CostBySession>();

  constructor(situation: Situation, windows: readonly number[]) {
    this.situation = situation;
    this.windows = windows;
  }

  /** Changes that this person's logs can judge, on top of their config. */
  under(changes: Config): Config {
    const { config } = this.situation;
    const unjudged = PLAN_LEVERS.filter(({ key }) => config[key] === undefined).map(({ key }) => [key, undefined]);
    const whole: Config = { ...config, ...changes, ...Object.fromEntries(unjudged) };
    // Configs that differ only in a lever that does nothing under them share one table.
    const idle = PLAN_LEVERS.filter((lever) => lever.worksUnder?.(whole) === false).map(({ key }) => [
      key,
      config[key],
    ]);
    return { ...whole, ...Object.fromEntries(idle) };
  }

  table(changes: Config): CostBySession {
    const config = this.under(changes);
    return entryOf(this.tables, JSON.stringify(config), () =>
      evaluate(this.situation.work, config, { windows: this.windows }),
    );
  }

  /** Expected cost, smoothed. */
  curve(changes: Config, sessions?: ReadonlySet<number>): Curve {
    return smoothed(curveOf(this.table(changes), { sessions }));
  }

  /** The same at the likely level of re-discovery alone, which is quicker. */
  likelyCurve(changes: Config): Curve {
    const config = this.under(changes);
    const key = JSON.stringify(config);
    const table =
      this.tables.get(key) ??
      entryOf(this.tables, `likely ${key}`, () =>
        evaluate(this.situation.work, config, { windows: this.windows, levels: this.likelyOnly, asOne: true }),
      );
    return smoothed(curveOf(table, { level: 'likely' }));
  }

  /** An expected curve as the choice sees it. */
  score(changes: Config, curve = this.curve(changes)): Curve {
    const { work, limitTokens } = this.situation;
    const { profile } = work.rules;
    return scored(curve, {
      window: typicalWindow(configure(work, this.under(changes))),
      pullUp: profile.pullUp,
      largest: largestWindow(profile, limitTokens),
    });
  }

  /** One point of a smoothed curve, from its neighbours alone. `other` replaces the levels of re-discovery or the prices. */
  at(changes: Config, window: number, other: { levels?: RediscoveryRange; prices?: Prices } = {}): number {
    const { work } = this.situation;
    const config = this.under(changes);
    const known = other.levels || other.prices ? undefined : this.tables.get(JSON.stringify(config));
    const repriced = { ...work, rules: { ...work.rules, prices: other.prices ?? work.rules.prices } };
    const table =
      known ??
      evaluate(repriced, config, { windows: neighboursOf(window, this.windows), levels: other.levels, asOne: true });
    return usdAt(smoothed(curveOf(table)), window);
  }

  get likelyOnly(): RediscoveryRange {
    return fixedRange(this.situation.work.calibration.range.likely);
  }
}

export function sumOfCurves(curves: readonly Curve[]): Curve {
  const { windows } = curves[0];
  return {
    windows,
    usd: windows.map((_, i) => sum(curves, ({ usd }) => usd[i])),
    thrashes: windows.map((_, i) => curves.some(({ thrashes }) => thrashes[i])),
  };
}
