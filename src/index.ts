import type { RunOptions, ScenarioResult } from './scenario/run.js';

export { demoTrace } from './clients/claude-code/demo.js';
export type { Audit } from './core/audit/audit.js';
export { type RecommendOptions, recommend } from './core/plan/recommend.js';
export type { Recommendation } from './core/plan/recommendation.js';
export { summarise } from './core/replay/policies/summarise.js';
export type { Context, Edit, Policy, Thresholds } from './core/replay/policy.js';
export { summaryEdit } from './core/replay/summary.js';
export type { Bill } from './core/replay/tally.js';
export type { Trace } from './core/trace/trace.js';
export {
  type AuditOptions,
  audit,
  type ReplayOptions,
  replayHistory as replay,
  type Sweep,
  type SweepOptions,
  sweep,
} from './history/analyse.js';
export { type ReadOptions, readTraces } from './history/read.js';
export type { PriceOverrides } from './pricing/overrides.js';
export { PriceList } from './pricing/price-list.js';
export { InputError } from './support/errors.js';
export type { RunOptions, ScenarioResult };

/** Runs a scenario: a file, a shipped one by its name, or an object with a file's keys. */
export async function runScenario(scenario: string | object, options?: RunOptions): Promise<ScenarioResult> {
  return (await import('./scenario/run.js')).runScenario(scenario, options);
}
