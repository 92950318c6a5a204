import type { Audit } from './core/audit/audit.js';
import type { Recommendation } from './core/plan/recommendation.js';
import type { Trace } from './core/trace/trace.js';
import { type AdviceOptions, adviceInputs } from './history/advice-inputs.js';
import * as analyse from './history/analyse.js';
import { advise } from './history/recommend.js';
import { Names } from './report/names.js';
import type { RunOptions } from './scenario/options.js';
import type { ScenarioResult } from './scenario/result.js';

export { demoTrace } from './clients/claude-code/demo.js';
export { type CallRow, traceFromRows } from './clients/from-rows.js';
export { summarise } from './core/replay/policies/summarise.js';
export type { Context, Edit, Policy, Thresholds } from './core/replay/policy.js';
export { summaryEdit } from './core/replay/summary.js';
export type { Bill } from './core/replay/tally.js';
export {
  type ReplayOptions,
  replayHistory as replay,
  type Sweep,
  type SweepOptions,
  sweep,
} from './history/analyse.js';
export { readTraces } from './history/reading/read.js';
export type { ReadOptions } from './ingest/options.js';
export type { PriceOverrides } from './pricing/overrides.js';
export { PriceList } from './pricing/price-list.js';
export { InputError } from './support/errors.js';
export type { Audit, Recommendation, RunOptions, ScenarioResult, Trace };

interface NameOptions {
  /** Give people, projects, sessions, skills and servers by name. By default they are numbered. */
  names?: boolean;
}

export type RecommendOptions = AdviceOptions & NameOptions;
export type AuditOptions = Omit<analyse.AuditOptions, 'settings'> & NameOptions;

/** The plan for each client and model in a history, the dearest client's main model first. */
export function recommend(trace: Trace, options: RecommendOptions = {}): Recommendation[] {
  const advice = advise(trace, adviceInputs(trace, options));
  return new Names(options.names === true).within(advice.map(({ recommendation }) => recommendation));
}

/** What a history cost, and why. With `model`, the same tokens are priced at that model's rates. */
export function audit(trace: Trace, options: AuditOptions = {}): Audit {
  return new Names(options.names === true).within(analyse.audit(trace, options));
}

/** Runs a scenario: a file, a shipped one by its name, or an object with a file's keys. */
export async function runScenario(scenario: string | object, options?: RunOptions): Promise<ScenarioResult> {
  return (await import('./scenario/run.js')).runScenario(scenario, options);
}
