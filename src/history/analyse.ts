import { clientWith, modelNamed } from '../clients/index.js';
import { type Audit, type AuditInputs, auditOf } from '../core/audit/audit.js';
import { requireReplayable } from '../core/audit/history.js';
import { calibrateWork } from '../core/calibrate/work.js';
import type { Config } from '../core/config/config.js';
import { billFor } from '../core/config/configure.js';
import { type SweepInputs, sweepOf, type WindowSweep } from '../core/costs/sweep.js';
import type { Rediscovery, WindowSetting } from '../core/replay/profile.js';
import type { Bill } from '../core/replay/tally.js';
import { select } from '../core/trace/select.js';
import type { Trace } from '../core/trace/trace.js';
import type { Prices } from '../pricing/billing.js';
import { PriceList } from '../pricing/price-list.js';
import { InputError } from '../support/errors.js';
import { oneClient, profileOf, settingNameIn } from './choose-client.js';
import type { OwnSettings } from './own-settings.js';

/** What every analysis of a history takes. */
export interface HistoryOptions {
  /** Replay on this model, in place of the recorded ones. */
  model?: string;
  prices?: Prices;
  /** By default, that of the client which wrote the logs. */
  profile?: string;
  /** In place of the measured range. */
  rediscovery?: Rediscovery;
}

export interface SweepOptions extends HistoryOptions, Pick<SweepInputs, 'windows'>, Pick<Config, 'ttl' | 'policies'> {}

export interface Sweep extends WindowSweep {
  /** Clients whose logs were read and left out. */
  otherClients: string[];
}

export interface AuditOptions extends HistoryOptions, Pick<AuditInputs, 'by' | 'session' | 'names'> {
  settings?: OwnSettings;
}

/** With no policies, everything is kept. */
export interface ReplayOptions extends HistoryOptions, Pick<Config, 'ttl' | 'policies'> {}

export function withDefaults<Options extends HistoryOptions>(options: Options): Options & { prices: Prices } {
  return { ...options, prices: options.prices ?? new PriceList(), model: options.model && modelNamed(options.model) };
}

/** What a history would have cost at each window. */
export function sweep(whole: Trace, options: SweepOptions = {}): Sweep {
  const { trace, otherClients } = oneClient(whole, options.profile, options.prices);
  const config = { ttl: options.ttl, policies: options.policies };
  const inputs = { ...withDefaults(options), profile: profileOf(trace, options.profile), config };
  return { ...sweepOf(trace, inputs), otherClients };
}

/** What a history cost, and why. With `model`, the same tokens are priced at that model's rates. */
export function audit(trace: Trace, options: AuditOptions = {}): Audit {
  const { settings } = options;
  const configured = (profile: string, model: string): WindowSetting | undefined => {
    const config = settings
      ?.of(profile)
      ?.configFor(settingNameIn(select(trace, { client: clientWith(profile).name }), model));
    const window = config && (config.window ?? 'auto');
    return window === 'none' || window === 'recorded' ? undefined : window;
  };
  return auditOf(trace, {
    ...withDefaults(options),
    profileOf: (own) => profileOf(own, options.profile),
    configured: settings && configured,
  });
}

/** What a history would have cost under some policies. */
export function replayHistory(whole: Trace, options: ReplayOptions = {}): Bill {
  const { trace, otherClients } = oneClient(whole, options.profile, options.prices);
  if (otherClients.length > 0)
    throw new InputError('These logs come from several clients. Choose one with the profile option.');
  requireReplayable(trace);
  const work = calibrateWork(trace, { ...withDefaults(options), profile: profileOf(trace, options.profile) });
  return billFor(work, { window: 'none', ttl: options.ttl, policies: options.policies });
}
