// `compactsim/core`: the engine with no I/O and no price catalogue, for a browser or any other runtime.

export { type CallRow, traceFromRows } from './clients/from-rows.js';
export { PROFILES_BY_NAME as profiles } from './clients/profiles.js';
export { calibrateWork, type ReplayChoices, type Work } from './core/calibrate/work.js';
export type { Config } from './core/config/config.js';
export { type CostBySession, type EvaluateOptions, evaluate } from './core/costs/evaluate.js';
export { type SweepInputs, sweepOf as sweep, type WindowSweep } from './core/costs/sweep.js';
export type { Profile } from './core/replay/profile.js';
export type { Bill } from './core/replay/tally.js';
export type { Trace } from './core/trace/trace.js';
export type { Prices } from './pricing/billing.js';
export { pricesFromRates } from './pricing/own-rates.js';
export { InputError } from './support/errors.js';
