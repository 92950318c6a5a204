// What both entry points export unchanged.
export { type CallRow, traceFromRows } from '../../clients/from-rows.js';
export { PROFILES_BY_NAME as profiles } from '../../clients/profiles.js';
export type { Work } from '../../core/calibrate/work.js';
export type { CostBySession } from '../../core/costs/evaluate.js';
export type { WindowSweep } from '../../core/costs/sweep.js';
export type { Decision } from '../../core/outlook/decide.js';
export type { Context, Edit, Policy, Thresholds } from '../../core/replay/policy.js';
export type { Profile } from '../../core/replay/profile.js';
export { summaryEdit } from '../../core/replay/summary.js';
export type { Bill } from '../../core/replay/tally.js';
export type { Trace } from '../../core/trace/trace.js';
export type { Prices } from '../../pricing/billing.js';
export { InputError } from '../../support/errors.js';
export { type Config, evaluate, pricesFromRates, summarise } from './engine.js';
