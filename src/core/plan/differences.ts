import { sum } from 'd3-array';
import type { Work } from '../calibrate/work.js';
import { movedWorkload, withEstimatedOutput } from '../calibrate/work.js';
import type { Config } from '../config/config.js';
import { billFor } from '../config/configure.js';
import { percentSaved } from '../costs/curve.js';
import type { PeriodBills } from './bills.js';

/** A baseline within this of what was paid needs no explaining. */
const PLAIN_PERCENT = 5;
const WORTH_NAMING_PERCENT = 1.5;

export interface Difference {
  reason: 'prices' | 'model' | 'settings' | 'cache' | 'window' | 'idle';
  /** Of what was paid. */
  percent: number;
}

/** Why the same work would not cost today what it did, largest reason first. Each is priced on top of those before. */
export function differencesOf(bills: PeriodBills, paidUsd: number): Difference[] {
  const beforeUsd = bills.usd({});
  if (paidUsd === 0 || Math.abs(percentSaved(paidUsd, beforeUsd)) <= PLAIN_PERCENT) return [];
  const asItRan = bills.people.map(({ billed: { trace, recorded }, choices, work, config }) => {
    const moved = { ...work, workload: movedWorkload(trace, choices, recorded) };
    const stages: [Work, Config][] = [
      [{ ...work, workload: withEstimatedOutput(recorded, trace), cache: {} }, {}],
      [moved, {}],
      [moved, { ...config, ttl: undefined, subagentTtl: undefined }],
      [moved, config],
    ];
    return stages.map(([some, settings]) => billFor(some, { ...settings, window: 'recorded' }).usd);
  });
  const steps: [Difference['reason'], number][] = [
    ...(['prices', 'model', 'settings', 'cache'] as const).map((reason, i): [Difference['reason'], number] => [
      reason,
      sum(asItRan, (usd) => usd[i]),
    ]),
    ['window', bills.usd({ idle: 'off' })],
    ['idle', beforeUsd],
  ];
  return steps
    .map(([reason, usd], i) => ({ reason, percent: (100 * (usd - (steps[i - 1]?.[1] ?? paidUsd))) / paidUsd }))
    .filter(({ percent }) => Math.abs(percent) >= WORTH_NAMING_PERCENT)
    .sort((a, b) => Math.abs(b.percent) - Math.abs(a.percent));
}
