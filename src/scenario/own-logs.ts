import { greatest, sum } from 'd3-array';
import { clientOf } from '../clients/index.js';
import { byClient } from '../core/trace/select.js';
import type { Trace } from '../core/trace/trace.js';
import { mergeLayers } from './language/layers.js';
import type { Scenario } from './language/load.js';

/** A scenario made ready for a person's own logs, which take the place of its workload. */
export interface OnOwnLogs {
  scenario: Scenario;
  trace: Trace;
  otherClients: string[];
}

/** Variants are compared on one client's work: the client whose profile they all name, or else the one with the most calls. */
export function onOwnLogs(scenario: Scenario, whole: Trace): OnOwnLogs {
  const { base, variants, breakEven } = scenario;
  const [profile, ...others] = new Set(variants.map(({ layers }) => mergeLayers([base, ...layers]).profile));
  const traces = byClient(whole);
  const named = traces.find(
    (one) => others.length === 0 && clientOf(one).profiles.some(({ name }) => name === profile),
  );
  const trace = named ?? greatest(traces, ({ threads }) => sum(threads, ({ start, end }) => end - start)) ?? whole;
  return {
    // The logs are what they are, so there is no value of the workload to look for.
    scenario: breakEven?.key.startsWith('workload.') ? { ...scenario, breakEven: undefined } : scenario,
    trace,
    otherClients: named ? [] : traces.filter((one) => one !== trace).map((one) => clientOf(one).name),
  };
}
