import { clientOf, clientWith, modelNamed, PROFILE_NAMES } from '../clients/index.js';
import { type Audit, type AuditInputs, auditOf } from '../core/audit/audit.js';
import { hasOnlyTotals } from '../core/audit/history.js';
import { paidFor } from '../core/audit/paid.js';
import { periodOf } from '../core/audit/period.js';
import type { Config } from '../core/config/config.js';
import { type SweepInputs, sweepOf, type WindowSweep } from '../core/costs/sweep.js';
import { billingOf } from '../core/plan/limits.js';
import { changeIn, personOf } from '../core/plan/person.js';
import type { Recommendation } from '../core/plan/recommendation.js';
import type { Profile, Rediscovery, WindowSetting } from '../core/replay/profile.js';
import { byClient, byPerson, hasSeveralPeople, select } from '../core/trace/select.js';
import type { Trace } from '../core/trace/trace.js';
import { verdictOf } from '../core/verdict/verdict.js';
import { recordedWorkload } from '../core/workload/from-trace.js';
import type { Prices } from '../pricing/billing.js';
import { PriceList } from '../pricing/price-list.js';
import { oneClient, pickedBy, profileNameFor, profileOf, settingNameIn } from './choose-client.js';
import type { MachineSettings } from './machine-settings.js';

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

interface SweepOptions extends HistoryOptions, Pick<SweepInputs, 'windows'>, Pick<Config, 'ttl'> {}

export interface Sweep extends WindowSweep {
  /** Clients whose logs were read and left out. */
  otherClients: string[];
}

export interface AuditOptions extends HistoryOptions, Pick<AuditInputs, 'by' | 'session' | 'names'> {
  settings?: MachineSettings;
  billing?: Recommendation['billing'];
}

/** Fills in the published prices, and gives a model that was named by an alias its full id. */
export function withDefaults<Options extends Omit<HistoryOptions, 'profile'>>(
  options: Options,
): Options & { prices: Prices } {
  return { ...options, prices: options.prices ?? new PriceList(), model: options.model && modelNamed(options.model) };
}

/** The part of a history that the profile's client wrote, or else the main client's, and the options to replay it with. */
export function forOneClient<Options extends Omit<HistoryOptions, 'profile'> & { profile?: string | Profile }>(
  whole: Trace,
  options: Options,
): { trace: Trace; otherClients: string[]; inputs: Options & { prices: Prices; profile: Profile } } {
  const given: string | Profile | undefined = options.profile;
  const name = typeof given === 'object' ? PROFILE_NAMES.find((one) => one === given.name) : given;
  const { trace, otherClients } = oneClient(whole, name, options.prices);
  const profile = typeof given === 'object' ? given : profileOf(trace, name);
  return { trace, otherClients, inputs: { ...withDefaults(options), profile } };
}

/** What a history would have cost at each window. */
export function sweep(whole: Trace, { ttl, ...options }: SweepOptions = {}): Sweep {
  const { trace, otherClients, inputs } = forOneClient(whole, options);
  return { ...sweepOf(trace, { ...inputs, config: { ttl } }), otherClients };
}

/** A setting belongs to one person on one client, so each gets the verdict that their plan would open with. */
function verdictsIn(whole: Trace, options: AuditOptions & { prices: Prices }): Audit['beforeAndAfter'] {
  const clients = byClient(whole);
  return clients.flatMap((ofClient) => {
    const profile = profileOf(
      ofClient,
      profileNameFor(ofClient, clients.length, options.profile),
      options.settings?.of(clientOf(ofClient).name)?.profile,
    );
    const traces = byPerson(ofClient).filter((trace) => !hasOnlyTotals(trace));
    const isTeam = hasSeveralPeople(ofClient);
    const settings = isTeam || clientOf(ofClient).assumedProfile ? undefined : options.settings?.of(profile.name);
    const inputs = { profile, prices: options.prices, rediscovery: options.rediscovery, settings };
    return traces.flatMap((trace) => {
      if (!changeIn({ trace, recorded: recordedWorkload(trace) }, inputs)) return [];
      const person = personOf(trace, { ...inputs, period: periodOf(trace) });
      const { recordedUsd, estimated } = paidFor(person.billed.trace, person.billed.recorded, inputs);
      const { subscription } = billingOf(person, isTeam ? 'api' : options.billing, recordedUsd + estimated.usd);
      const verdict = verdictOf(person, subscription?.weightings);
      return verdict ? { profile: profile.name, person: trace.threads[0].person, ...verdict } : [];
    });
  });
}

/** What a history cost, and why. With `model`, the same tokens are priced at that model's rates. */
export function audit(whole: Trace, options: AuditOptions = {}): Audit {
  const { settings } = options;
  const trace = pickedBy(options.profile, whole) ?? whole;
  const configured = (profile: string, model: string): WindowSetting | undefined => {
    const config = settings
      ?.of(profile)
      ?.configFor(settingNameIn(select(trace, { client: clientWith(profile).name }), model));
    const window = config && (config.window ?? 'auto');
    return window === 'none' || window === 'recorded' ? undefined : window;
  };
  const inputs = withDefaults(options);
  const clientCount = byClient(trace).length;
  return {
    ...auditOf(trace, {
      ...inputs,
      profileOf: (part) => profileOf(part, profileNameFor(part, clientCount, options.profile)),
      configured: settings && configured,
    }),
    beforeAndAfter: inputs.model || options.session !== undefined ? [] : verdictsIn(trace, inputs),
  };
}
