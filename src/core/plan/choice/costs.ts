import { sum } from 'd3-array';
import { entryOf } from '../../../support/collections.js';
import { fixedRange, type RediscoveryRange } from '../../calibrate/rediscovery.js';
import type { Config } from '../../config/config.js';
import { type Curve, curveOf, smoothed } from '../../costs/curve.js';
import { atWindows, type CostBySession, evaluate } from '../../costs/evaluate.js';
import { largestWindow, typicalWindow } from '../../costs/windows.js';
import { configUnder } from '../bills.js';
import { PLAN_LEVERS } from '../levers/index.js';
import type { Basis } from './basis.js';
import { scored } from './choose.js';

/** What a plan changes in the config in force. With no window, everyone keeps the one that they have. */
export type Plan = Config & { window?: number };

/** The costs that a choice goes by, under any changes to one person's config. Each table is worked out once. */
export class Costs {
  readonly basis: Basis;
  /** Every window that is priced, ascending. */
  readonly windows: readonly number[];
  /** The largest that this person's model allows. A team's windows can go beyond it. */
  private readonly largest: number;
  private readonly tables = new Map<string, CostBySession>();
  private readonly typicalWindows = new Map<string, number>();

  /** `wider` holds costs of the same work, which are used again if they cover these windows. */
  constructor(basis: Basis, windows: readonly number[], wider?: Costs) {
    this.basis = basis;
    this.windows = windows;
    this.largest = largestWindow(basis.work.profile, basis.limitTokens);
    if (wider && windows.every((window) => wider.windows.includes(window)))
      for (const [key, table] of wider.tables) this.tables.set(key, atWindows(table, windows));
  }

  windowIn(plan: Plan): number {
    return plan.window ?? this.basis.config.window;
  }

  /** The config in force, with those of the changes that these logs can judge. Every table covers all windows. */
  under(changes: Config): Config {
    const { config } = this.basis;
    const merged = configUnder(this.basis, { ...changes, window: config.window });
    // Configs that differ only in a lever that does nothing under them share one table.
    const inactive = PLAN_LEVERS.filter((lever) => lever.worksUnder?.(merged) === false);
    return Object.assign(merged, ...inactive.map(({ key }) => ({ [key]: config[key] })));
  }

  table(changes: Config): CostBySession {
    const config = this.under(changes);
    return entryOf(this.tables, JSON.stringify(config), () => ({
      ...evaluate(this.basis.work, config, { windows: this.windows }),
      largest: this.largest,
    }));
  }

  /** Expected cost, smoothed. */
  curve(changes: Config): Curve {
    return smoothed(curveOf(this.table(changes)));
  }

  /** An expected curve as the choice sees it. */
  score(changes: Config, curve = this.curve(changes)): Curve {
    const { work, weight } = this.basis;
    const config = this.under(changes);
    const weighted = { ...curve, usd: curve.usd.map((usd) => usd * weight) };
    return scored(weighted, {
      window: entryOf(this.typicalWindows, `${config.ttl} ${config.subagentTtl}`, () => typicalWindow(work, config)),
      pullUp: work.profile.pullUp,
      largest: this.largest,
    });
  }

  get likelyOnly(): RediscoveryRange {
    return fixedRange(this.basis.work.calibration.range.likely);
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
