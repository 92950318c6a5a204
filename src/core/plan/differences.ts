import type { Work } from '../calibrate/work.js';
import { withEstimatedOutput } from '../calibrate/work.js';
import type { Config } from '../config/config.js';
import { billFor } from '../config/configure.js';
import { percentSaved } from '../costs/curve.js';
import { retarget } from '../workload/retarget.js';
import type { Costs } from './choice/costs.js';

/** A baseline within this of what was paid needs no explaining. */
const PLAIN_PERCENT = 5;
const WORTH_NAMING_PERCENT = 1.5;

export interface Difference {
  reason: 'prices' | 'model' | 'settings' | 'cache' | 'window' | 'idle';
  /** Of what was paid. */
  percent: number;
}

/** Why the same work would not cost today what it did, largest reason first. Each is priced on top of those before. */
export function differencesOf(costs: Costs): Difference[] {
  const { trace, recorded, choices, work, config, paidUsd } = costs.person;
  const beforeUsd = costs.at({});
  if (Math.abs(percentSaved(paidUsd, beforeUsd)) <= PLAIN_PERCENT) return [];
  const complete = withEstimatedOutput(recorded, trace);
  const moved = { ...work, workload: retarget(complete, work.mainModel, choices, choices.limitTokens) };
  const asItRan = (some: Work, settings: Config): number => billFor(some, { ...settings, window: 'recorded' }).usd;
  const steps: [Difference['reason'], number][] = [
    ['prices', asItRan({ ...work, workload: complete, cache: {} }, {})],
    ['model', asItRan(moved, {})],
    ['settings', asItRan(moved, { ...config, ttl: undefined, subagentTtl: undefined })],
    ['cache', asItRan(moved, config)],
    ['window', costs.at({ idle: 'off' })],
    ['idle', beforeUsd],
  ];
  return steps
    .map(([reason, usd], i) => ({ reason, percent: (100 * (usd - (steps[i - 1]?.[1] ?? paidUsd))) / paidUsd }))
    .filter(({ percent }) => Math.abs(percent) >= WORTH_NAMING_PERCENT)
    .sort((a, b) => Math.abs(b.percent) - Math.abs(a.percent));
}
