import { clientOf, PROFILE_NAMES } from '../clients/index.js';
import { hasOnlyTotals } from '../core/audit/history.js';
import { inPeriod, periodOf } from '../core/audit/period.js';
import { byPerson, hasSeveralPeople } from '../core/trace/select.js';
import type { Trace } from '../core/trace/trace.js';
import { oneClient, profileOf } from '../history/choose-client.js';
import type { MachineSettings } from '../history/machine-settings.js';
import { periodFor } from '../history/recommend.js';
import { mergeLayers } from './language/layers.js';
import type { Scenario } from './language/load.js';
import type { PersonalLogs } from './work.js';

/** A scenario made ready for a person's logs, which take the place of its workload. */
interface OnLogs {
  scenario: Scenario;
  logs: PersonalLogs;
  /** Each person's part, where the logs are a team's. */
  team: PersonalLogs[];
  otherClients: string[];
}

/** Variants are compared on one client's work: the client whose profile they all name, or else the main one. */
export function onLogs(scenario: Scenario, whole: Trace, machine?: MachineSettings): OnLogs {
  const { base, variants, breakEven } = scenario;
  const [profile, ...others] = new Set(variants.map(({ layers }) => mergeLayers([base, ...layers]).profile));
  const named = others.length === 0 ? PROFILE_NAMES.find((name) => name === profile) : undefined;
  const { trace, otherClients } = oneClient(whole, named);
  const period = periodFor(trace, periodOf(whole));
  const people = hasSeveralPeople(trace) ? byPerson(trace) : [];
  const isBilled = (one: Trace): boolean => !hasOnlyTotals(one) && inPeriod(one, period).threads.length > 0;
  return {
    // The logs are what they are, so there is no value of the workload to look for.
    scenario: breakEven?.key.startsWith('workload.') ? { ...scenario, breakEven: undefined } : scenario,
    logs: { trace, period, settings: clientOf(trace).assumedProfile ? undefined : machine?.of(profileOf(trace).name) },
    team: people.filter(isBilled).map((one) => ({ trace: one, period, teamTrace: trace })),
    otherClients,
  };
}
