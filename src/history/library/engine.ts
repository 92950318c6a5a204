// The functions that `compactsim` and `compactsim/core` share. They check their arguments and do no I/O.
import { CALL_USAGE, type CallUsage, lastCallOf } from '../../clients/from-rows.js';
import { PROFILES, profileAmong } from '../../clients/profiles.js';
import { requireReplayable } from '../../core/audit/history.js';
import { LEVELS } from '../../core/calibrate/rediscovery.js';
import { calibrateWork as calibrate, type ReplayChoices, type Work } from '../../core/calibrate/work.js';
import type { Config as WholeConfig } from '../../core/config/config.js';
import { billFor } from '../../core/config/configure.js';
import { type CostBySession, type EvaluateOptions, evaluate as evaluateConfig } from '../../core/costs/evaluate.js';
import { type SweepInputs, sweepOf, type WindowSweep } from '../../core/costs/sweep.js';
import { type Decision, decide, type Expectations } from '../../core/outlook/decide.js';
import { TTLS } from '../../core/replay/cache.js';
import { summarise as summariseAt } from '../../core/replay/policies/summarise.js';
import type { Policy } from '../../core/replay/policy.js';
import { PLAIN_PROFILE, type Profile, type WindowSetting } from '../../core/replay/profile.js';
import type { Bill } from '../../core/replay/tally.js';
import type { Trace } from '../../core/trace/trace.js';
import type { Prices } from '../../pricing/billing.js';
import { withStandIns } from '../../pricing/derived-prices.js';
import type { ModelOverride } from '../../pricing/overrides.js';
import { pricesFromRates as pricesOf } from '../../pricing/own-rates.js';
import { FLAG, fields, listOf, numberFrom, oneOf } from '../../support/checks.js';
import { recordOf } from '../../support/collections.js';
import { InputError } from '../../support/errors.js';
import {
  AMOUNT,
  CHOICES,
  CONFIG,
  RATES_BY_MODEL,
  REDISCOVERY,
  REPLAY_OPTIONS,
  SWEEP_OPTIONS,
  TRACE,
  WINDOW,
  WORK,
} from './options.js';

export interface Choices extends Pick<ReplayChoices, 'prices' | 'model' | 'rediscovery'> {
  /** A name, one of `profiles`, or a changed copy of one. */
  profile: string | Profile;
}

export type Config = Pick<WholeConfig, keyof typeof CONFIG>;
export type ReplayOptions = Choices & Pick<Config, 'ttl' | 'policies'>;
export type SweepOptions = ReplayOptions & Pick<SweepInputs, 'windows'>;
export type LastCall = CallUsage & Expectations & Pick<Choices, 'prices'> & Partial<Pick<Choices, 'profile'>>;

export function requirePrice(model: string | undefined, prices: Prices): void {
  if (model !== undefined && !withStandIns(prices).priceOf({ model }))
    throw new InputError(`${model} has no price. Check its name, or give its rates in the prices option.`);
}

function resolved({ profile, prices, model, rediscovery }: Choices): ReplayChoices {
  CHOICES.profile(profile, 'options.profile');
  CHOICES.prices(prices, 'options.prices');
  requirePrice(model, prices);
  return {
    profile: typeof profile === 'string' ? profileAmong(PROFILES, profile) : profile,
    prices,
    model,
    rediscovery,
  };
}

/** The work in a history, with its recorded compactions taken out. */
export function calibrateWork(trace: Trace, options: Choices): Work {
  TRACE(trace, 'trace');
  fields(CHOICES, 'profile')(options, 'options');
  requireReplayable(trace);
  return calibrate(trace, resolved(options));
}

/** What a history would have cost under some policies. With none, nothing is compacted. */
export function replay(trace: Trace, options: ReplayOptions): Bill {
  REPLAY_OPTIONS(options, 'options');
  const { ttl, policies, ...choices } = { ...options };
  return billFor(calibrateWork(trace, choices), { window: 'none', ttl, policies });
}

/** What a history would have cost at each window. */
export function sweep(trace: Trace, options: SweepOptions): WindowSweep {
  TRACE(trace, 'trace');
  SWEEP_OPTIONS(options, 'options');
  const { windows, ttl, policies, ...choices } = { ...options };
  return sweepOf(trace, { ...resolved(choices), windows, config: { ttl, policies } });
}

/** What work costs under a config, with each of some windows in the place of the config's. */
export function evaluate(
  work: Work,
  config: Config = {},
  options: Omit<EvaluateOptions, 'counterUsd'> = {},
): CostBySession {
  WORK(work, 'work');
  fields(CONFIG)(config, 'config');
  const levels = fields(
    recordOf(LEVELS, () => REDISCOVERY),
    ...LEVELS,
  );
  fields({ windows: listOf(numberFrom(1), 1), levels, asOne: FLAG })(options, 'options');
  for (const model of [config.model, config.subagentModel]) requirePrice(model, work.prices);
  for (const key of ['idle', 'warming'] as const)
    if ((config[key] ?? 'off') !== 'off' && !work.profile[key])
      throw new InputError(`config.${key} does nothing in the profile ${work.profile.name}. Leave it out.`);
  return evaluateConfig(work, config, options);
}

const LAST_CALL = fields(
  {
    ...CHOICES,
    ...CALL_USAGE,
    pauseSeconds: numberFrom(0, Infinity),
    callsLeft: numberFrom(0, Infinity),
    ttl: oneOf(TTLS),
    prefixTokens: AMOUNT,
    growthTokens: numberFrom(1),
  },
  'model',
  'usage',
);

/** Whether a conversation should be compacted now, and after how many calls that would pay back. */
export function shouldCompact(options: LastCall): Decision {
  LAST_CALL(options, 'options');
  return decide(lastCallOf(options), {
    ...options,
    ...resolved({ ...options, profile: options.profile ?? PLAIN_PROFILE }),
  });
}

/** The usual policy: a summary at a client's window, or at exactly a trigger. */
export function summarise(at: { window: WindowSetting } | { trigger: number }): Policy {
  fields({ window: WINDOW, trigger: AMOUNT })(at, 'options');
  const given = Object.entries(at ?? {}).filter(([, size]) => size !== undefined);
  if (given.length !== 1) throw new InputError('Give summarise() either a window or a trigger.');
  return summariseAt(Object.fromEntries(given) as typeof at);
}

/** Prices for these models and no others, in dollars per million tokens. */
export function pricesFromRates(models: Record<string, ModelOverride>): Prices {
  RATES_BY_MODEL(models, 'models');
  return pricesOf(models);
}
