import { clientWith, modelNamed } from '../clients/index.js';
import { type Audit, type AuditInputs, auditOf } from '../core/audit/audit.js';
import { requireReplayable } from '../core/audit/history.js';
import { calibrateWork } from '../core/calibrate/work.js';
import { configure } from '../core/plan/configure.js';
import { type SweepInputs, sweepOf, type WindowSweep } from '../core/plan/sweep.js';
import type { Policy } from '../core/replay/policy.js';
import type { Rediscovery, WindowSetting } from '../core/replay/profile.js';
import { replay } from '../core/replay/replay.js';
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

export interface SweepOptions extends HistoryOptions, Pick<SweepInputs, 'windows' | 'ttl'> {}

export interface Sweep extends WindowSweep {
  /** Clients whose logs were read and left out. */
  otherClients: string[];
}

export interface AuditOptions extends HistoryOptions, Pick<AuditInputs, 'by' | 'session' | 'names'> {
  settings?: OwnSettings;
}

export interface ReplayOptions extends HistoryOptions, Pick<SweepInputs, 'ttl'> {
  /** With none, everything is kept. */
  policies?: readonly Policy[];
}

export function withDefaults<Options extends HistoryOptions>(options: Options): Options & { prices: Prices } {
  return { ...options, prices: options.prices ?? new PriceList(), model: options.model && modelNamed(options.model) };
}

/** What a history would have cost at each window. */
export function sweep(whole: Trace, options: SweepOptions = {}): Sweep {
  const { trace, otherClients } = oneClient(whole, options.profile);
  return { ...sweepOf(trace, { ...withDefaults(options), profile: profileOf(trace, options.profile) }), otherClients };
}

/** What a history cost, and why. With `model`, the same tokens are priced at that model's rates. */
export function audit(trace: Trace, options: AuditOptions = {}): Audit {
  const { settings } = options;
  const configured = (profile: string, model: string): WindowSetting | undefined => {
    const config = settings
      ?.of(profile)
      ?.configFor(settingNameIn(select(trace, { client: clientWith(profile).name }), model));
    return config?.window === 'none' ? undefined : config && (config.window ?? 'auto');
  };
  return auditOf(trace, {
    ...withDefaults(options),
    profileOf: (own) => profileOf(own, options.profile),
    configured: settings && configured,
  });
}

/** What a history would have cost under some policies. */
export function replayHistory(whole: Trace, options: ReplayOptions = {}): Bill {
  const { trace, otherClients } = oneClient(whole, options.profile);
  if (otherClients.length > 0)
    throw new InputError('These logs come from several clients. Choose one with the profile option.');
  requireReplayable(trace);
  const work = calibrateWork(trace, { ...withDefaults(options), profile: profileOf(trace, options.profile) });
  const { workload, rules } = configure(work, { ttl: options.ttl, idle: 'off' });
  return replay(workload, { ...rules, policies: [...(options.policies ?? []), ...rules.policies] });
}
