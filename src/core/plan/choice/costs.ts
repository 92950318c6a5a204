import { sum } from 'd3-array';
import { planWeighted } from '../../../pricing/derived-prices.js';
import { entryOf } from '../../../support/collections.js';
import { fixedRange, PUBLISHED_REDISCOVERY, type RediscoveryRange } from '../../calibrate/rediscovery.js';
import type { Config } from '../../config.js';
import { configure } from '../configure.js';
import { type CostBySession, type EvaluateOptions, evaluate } from '../evaluate.js';
import { PLAN_LEVERS } from '../levers/index.js';
import type { Situation } from '../levers/lever.js';
import { scored } from './choose.js';
import { type Curve, curveOf, neighboursOf, smoothed, usdAt } from './curve.js';
import { isLarge, largestWindow, typicalWindow } from './windows.js';

/**
 * Dollars in expectation over re-discovery, at its likely level, or at the published one. `limits` is the likely
 * level as a subscription weighs it.
 */
export type Measure = 'expected' | 'likely' | 'stressed' | 'limits';

/** One person's costs under any changes to their config. Each table is worked out once. */
export class Costs {
  readonly situation: Situation;
  /** Every window that is priced, ascending. */
  readonly windows: readonly number[];
  /** The largest that this person's model allows. A team's windows can go beyond it. */
  private readonly largest: number;
  private readonly tables = new Map<string, CostBySession>();
  private readonly points = new Map<string, number>();
  private readonly typicalWindows = new Map<string, number>();

  constructor(situation: Situation, windows: readonly number[]) {
    this.situation = situation;
    this.windows = windows;
    this.largest = largestWindow(situation.work.rules.profile, situation.limitTokens);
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
    return isLarge(this.situation.work) ? curve : smoothed(curve);
  }

  /** An expected curve as the choice sees it. */
  score(changes: Config, curve = this.curve(changes)): Curve {
    const { work } = this.situation;
    const config = this.under(changes);
    return scored(curve, {
      window: entryOf(this.typicalWindows, JSON.stringify([config.ttl, config.subagentTtl]), () =>
        typicalWindow(configure(work, config)),
      ),
      pullUp: work.rules.profile.pullUp,
      largest: this.largest,
    });
  }

  /** One point of a smoothed curve, from its neighbours alone. */
  at(changes: Config, wanted: number, measure: Measure = 'expected'): number {
    const window = Math.min(wanted, this.largest);
    const config = this.under(changes);
    const key = JSON.stringify(config);
    const known = measure === 'expected' ? this.tables.get(key) : undefined;
    if (known) return usdAt(smoothed(curveOf(known)), window);
    return entryOf(this.points, `${measure} ${window} ${key}`, () => {
      const { work } = this.situation;
      // An expected cost is set against others that are smoothed, so it has to be too.
      const windows = measure !== 'expected' && isLarge(work) ? [window] : neighboursOf(window, this.windows);
      const prices = measure === 'limits' ? planWeighted(work.rules.prices) : undefined;
      const table = this.priced(config, { windows, levels: this.levelsFor(measure), asOne: true }, prices);
      return usdAt(smoothed(curveOf(table)), window);
    });
  }

  private priced(config: Config, options: EvaluateOptions, prices = this.situation.work.rules.prices): CostBySession {
    const { work } = this.situation;
    return { ...evaluate({ ...work, rules: { ...work.rules, prices } }, config, options), largest: this.largest };
  }

  private levelsFor(measure: Measure): RediscoveryRange | undefined {
    if (measure === 'expected') return undefined;
    return measure === 'stressed' ? fixedRange(PUBLISHED_REDISCOVERY) : this.likelyOnly;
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
