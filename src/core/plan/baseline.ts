import { type ReplayChoices, withEstimatedOutput } from '../calibrate/work.js';
import type { Config } from '../config.js';
import { asRecorded } from '../replay/policies/as-recorded.js';
import { replay } from '../replay/replay.js';
import type { ReplayRules } from '../replay/rules.js';
import type { Trace } from '../trace/trace.js';
import { retarget } from '../workload/retarget.js';
import type { Workload } from '../workload/workload.js';
import type { Costs } from './choice/costs.js';
import { percentSaved } from './choice/curve.js';
import { configure } from './configure.js';

/** A baseline within this of what was paid needs no explaining. */
const PLAIN_PERCENT = 5;
const WORTH_NAMING_PERCENT = 1.5;

export interface Difference {
  reason: 'prices' | 'model' | 'settings' | 'cache' | 'window' | 'idle';
  /** Of what was paid. */
  percent: number;
}

export interface RecordedWork {
  trace: Trace;
  /** With its compactions still in place. */
  recorded: Workload;
  choices: ReplayChoices;
}

function asItRan(workload: Workload, rules: ReplayRules): number {
  return replay(workload, { ...rules, policies: [asRecorded('estimate')] }).usd;
}

/** Why the same work would not cost today what it did, largest reason first. Each is priced on top of those before. */
export function differencesOf(
  { trace, recorded, choices }: RecordedWork,
  { costs, fixed, paidUsd, beforeUsd }: { costs: Costs; fixed: Config; paidUsd: number; beforeUsd: number },
): Difference[] {
  if (Math.abs(percentSaved(paidUsd, beforeUsd)) <= PLAIN_PERCENT) return [];
  const { config, window, work } = costs.situation;
  const complete = withEstimatedOutput(recorded, trace);
  const moved = { ...work, workload: retarget(complete, choices.model ?? '', choices, choices.limitTokens) };
  const set = configure(moved, { ...fixed, idle: 'off' });
  const cached = configure(set, { ...config, idle: 'off' });
  const steps: [Difference['reason'], number][] = [
    ['prices', asItRan(complete, { ...work.rules, cache: {} })],
    ['model', asItRan(moved.workload, moved.rules)],
    ['settings', asItRan(set.workload, set.rules)],
    ['cache', asItRan(cached.workload, cached.rules)],
    ['window', config.idle === undefined ? beforeUsd : costs.at({ idle: 'off' }, window)],
    ['idle', beforeUsd],
  ];
  return steps
    .map(([reason, usd], i) => ({ reason, percent: (100 * (usd - (steps[i - 1]?.[1] ?? paidUsd))) / paidUsd }))
    .filter(({ percent }) => Math.abs(percent) >= WORTH_NAMING_PERCENT)
    .sort((a, b) => Math.abs(b.percent) - Math.abs(a.percent));
}
