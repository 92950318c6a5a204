// `compactsim`: all of `compactsim/core`, with published prices and each client's profile as defaults, and what reads files.
import { demoTrace as writeDemo } from './clients/claude-code/demo.js';
import { shippedName } from './clients/profiles.js';
import { type Audit, BREAKDOWNS } from './core/audit/audit.js';
import type { Work } from './core/calibrate/work.js';
import type { Decision } from './core/outlook/decide.js';
import type { Recommendation } from './core/plan/recommendation.js';
import type { Bill } from './core/replay/tally.js';
import type { Trace } from './core/trace/trace.js';
import * as analyse from './history/analyse.js';
import * as engine from './history/library/engine.js';
import {
  AMOUNT,
  CHOICES,
  MODEL_RATES,
  RATES_BY_MODEL,
  REPLAY_OPTIONS,
  SWEEP_OPTIONS,
  TRACE,
  WINDOW,
} from './history/library/options.js';
import { readTraces as read } from './history/reading/read.js';
import type { AdviceOptions } from './history/recommend.js';
import { advise } from './history/recommend.js';
import type { ReadOptions } from './ingest/options.js';
import type { PriceOverrides } from './pricing/overrides.js';
import { PriceList as PublishedPrices } from './pricing/price-list.js';
import { Names } from './report/names.js';
import type { RunOptions } from './scenario/options.js';
import type { ScenarioResult } from './scenario/result.js';
import { type Check, FLAG, FUNCTION, fields, listOf, OBJECT, oneOf, TEXT } from './support/checks.js';
import { InputError } from './support/errors.js';

export * from './history/library/exports.js';
export type { Audit, PriceOverrides, ReadOptions, Recommendation, RunOptions, ScenarioResult };

interface NameOptions {
  /** Give people, projects, sessions, skills and servers by name. By default they are numbered. */
  names?: boolean;
}

export type Choices = Partial<engine.Choices>;
export type ReplayOptions = Partial<engine.ReplayOptions>;
export type SweepOptions = Partial<engine.SweepOptions>;
export type Sweep = analyse.Sweep;
export type LastCall = Omit<engine.LastCall, 'prices'> & Pick<Choices, 'prices'>;
export type RecommendOptions = Choices & Pick<AdviceOptions, 'current' | 'levers' | 'billing'> & NameOptions;
export type AuditOptions = Choices & Pick<analyse.AuditOptions, 'by' | 'session'> & NameOptions;

/** Published prices, with overrides on top. */
export class PriceList extends PublishedPrices {
  constructor(overrides?: PriceOverrides) {
    fields({ discount: AMOUNT, increase: AMOUNT, models: RATES_BY_MODEL, everyModel: MODEL_RATES })(
      overrides,
      'options',
    );
    super(overrides);
  }
}

/** Reads logs in any known format from files, folders and globs, or else from the clients' own folders. */
export async function readTraces(paths: readonly string[] = [], options: ReadOptions = {}): Promise<Trace> {
  listOf(TEXT)(paths, 'paths');
  const checks = {
    cwd: TEXT,
    inputIncludesCache: FLAG,
    columns: TEXT,
    groupBy: TEXT,
    sources: FLAG,
    cache: FLAG,
    onProgress: FUNCTION,
  };
  fields(checks)(options, 'options');
  return read(paths, options);
}

/** A synthetic month of work. */
export function demoTrace(...none: []): Trace {
  if (none.length > 0) throw new InputError('demoTrace() takes no options. For other synthetic work, run a scenario.');
  return writeDemo();
}

/** One client's part of a history, with the defaults filled in. */
function inputsFor<Options extends Choices>(
  whole: Trace,
  options: Options,
  check: Check,
): [Trace, Options & engine.Choices] {
  TRACE(whole, 'trace');
  check(options, 'options');
  const { trace, otherClients, inputs } = analyse.forOneClient(whole, options);
  if (otherClients.length > 0)
    throw new InputError('These logs come from several clients. Choose one with the profile option.');
  return [trace, inputs];
}

/** The work in a history, with its recorded compactions taken out. */
export function calibrateWork(trace: Trace, options: Choices = {}): Work {
  return engine.calibrateWork(...inputsFor(trace, options, fields(CHOICES)));
}

/** What a history would have cost under some policies. With none, nothing is compacted. */
export function replay(trace: Trace, options: ReplayOptions = {}): Bill {
  return engine.replay(...inputsFor(trace, options, REPLAY_OPTIONS));
}

/** What a history would have cost at each window. Of several clients, it takes the profile's, or else the main one. */
export function sweep(whole: Trace, options: SweepOptions = {}): Sweep {
  TRACE(whole, 'trace');
  SWEEP_OPTIONS(options, 'options');
  const { trace, otherClients, inputs } = analyse.forOneClient(whole, options);
  return { ...engine.sweep(trace, inputs), otherClients };
}

/** Whether a conversation should be compacted now, and after how many calls that would pay back. */
export function shouldCompact(options: LastCall): Decision {
  OBJECT(options, 'options');
  TEXT(options.model, 'options.model');
  return engine.shouldCompact(analyse.withDefaults(options));
}

/** The plan for each client and model in a history, the dearest client's main model first. */
export function recommend(trace: Trace, options: RecommendOptions = {}): Recommendation[] {
  TRACE(trace, 'trace');
  const billing = oneOf(['api', 'plan']);
  fields({ ...CHOICES, current: WINDOW, levers: listOf(TEXT), billing, names: FLAG })(options, 'options');
  const advice = advise(trace, { ...options, profile: shippedName(options.profile) });
  return new Names(options.names === true, trace).within(advice.map(({ recommendation }) => recommendation));
}

/** What a history cost, and why. With `model`, the same tokens are priced at that model's rates. */
export function audit(trace: Trace, options: AuditOptions = {}): Audit {
  TRACE(trace, 'trace');
  fields({ ...CHOICES, by: oneOf(BREAKDOWNS), session: TEXT, names: FLAG })(options, 'options');
  const inputs = analyse.withDefaults({ ...options, profile: shippedName(options.profile) });
  engine.requirePrice(inputs.model, inputs.prices);
  return new Names(options.names === true, trace).within(analyse.audit(trace, inputs));
}

/** Runs a scenario: a file, a shipped one by its name, or an object with a file's keys. */
export async function runScenario(scenario: string | object, options?: RunOptions): Promise<ScenarioResult> {
  fields({ set: listOf(TEXT), pricesFile: TEXT, on: TRACE, timelines: FLAG, read: FUNCTION })(options, 'options');
  return (await import('./scenario/run.js')).runScenario(scenario, options);
}
