import { requireReplayable } from './advice/history.js';
import { oneClient, type StudyOptions, study } from './advice/study.js';
import type { Policy } from './replay/policy.js';
import { replay as replayWorkload } from './replay/replay.js';
import type { Bill } from './replay/tally.js';
import type { RunOptions, ScenarioResult } from './scenario/run.js';
import { InputError } from './support/errors.js';
import type { Trace } from './trace/trace.js';

export { type Audit, audit } from './advice/audit.js';
export { type RecommendOptions, recommend } from './advice/recommend.js';
export type { Recommendation } from './advice/recommendation.js';
export { type Sweep, type SweepOptions, sweep } from './advice/sweep.js';
export { PriceList, type PriceOverrides } from './pricing/price-list.js';
export { summarise } from './replay/policies/summarise.js';
export type { Context, Edit, Thresholds } from './replay/policy.js';
export { summaryEdit } from './replay/summary.js';

export { demoTrace } from './trace/demo.js';
export { type ReadOptions, readTraces } from './trace/read.js';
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
