import { PROFILE_NAMES } from '../clients/index.js';
import type { Trace } from '../core/trace/trace.js';
import { oneClient } from '../history/choose-client.js';
import { mergeLayers } from './language/layers.js';
import type { Scenario } from './language/load.js';

/** A scenario made ready for a person's logs, which take the place of its workload. */
export interface OnOwnLogs {
  scenario: Scenario;
  trace: Trace;
  otherClients: string[];
}

/** Variants are compared on one client's work: the client whose profile they all name, or else the main one. */
export function onOwnLogs(scenario: Scenario, whole: Trace): OnOwnLogs {
  const { base, variants, breakEven } = scenario;
  const [profile, ...others] = new Set(variants.map(({ layers }) => mergeLayers([base, ...layers]).profile));
  const named = others.length === 0 ? PROFILE_NAMES.find((name) => name === profile) : undefined;
  return {
    // The logs are what they are, so there is no value of the workload to look for.
    scenario: breakEven?.key.startsWith('workload.') ? { ...scenario, breakEven: undefined } : scenario,
    ...oneClient(whole, named),
  };
}
