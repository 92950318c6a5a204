import { requireReplayable } from './core/audit/history.js';
import { oneClient, type StudyOptions, study } from './core/plan/study.js';
import type { Policy } from './core/replay/policy.js';
import { replay as replayWorkload } from './core/replay/replay.js';
import type { Bill } from './core/replay/tally.js';
import type { Trace } from './core/trace/trace.js';
import type { RunOptions, ScenarioResult } from './scenario/run.js';
import { InputError } from './support/errors.js';

export { demoTrace } from './clients/claude-code/demo.js';
export { type Audit, audit } from './core/audit/audit.js';
export { type RecommendOptions, recommend } from './core/plan/recommend.js';
export type { Recommendation } from './core/plan/recommendation.js';
export { type Sweep, type SweepOptions, sweep } from './core/plan/sweep.js';
export { summarise } from './core/replay/policies/summarise.js';
export type { Context, Edit, Thresholds } from './core/replay/policy.js';
export { summaryEdit } from './core/replay/summary.js';
export { type ReadOptions, readTraces } from './history/read.js';
export type { PriceOverrides } from './pricing/overrides.js';
export { PriceList } from './pricing/price-list.js';
export type { Bill, Policy, RunOptions, ScenarioResult, Trace };
export { InputError };

export interface ReplayOptions extends StudyOptions {
  /** With none, everything is kept. */
  policies?: readonly Policy[];
}

/** What a history would have cost under some policies. */
export function replay(whole: Trace, options: ReplayOptions = {}): Bill {
  const { trace, otherClients } = oneClient(whole, options.profile);
  if (otherClients.length > 0)
    throw new InputError('These logs come from several clients. Choose one with the profile option.');
  requireReplayable(trace);
  const { workload, setup } = study(trace, options);
  return replayWorkload(workload, { ...setup, policies: options.policies ?? [] });
}

/** Runs a scenario file, or a shipped scenario by its name. */
export async function runScenario(pathOrName: string, options?: RunOptions): Promise<ScenarioResult> {
  return (await import('./scenario/run.js')).runScenario(pathOrName, options);
}
