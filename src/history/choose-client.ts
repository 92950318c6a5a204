import type { ClientProfile } from '../clients/client.js';
import { clientOf, clientWith, profileFor, profileNamed } from '../clients/index.js';
import { busiestModel } from '../core/calibrate/work.js';
import { byClient } from '../core/trace/select.js';
import type { Trace } from '../core/trace/trace.js';

/** A window means something else to each client, so one is replayed at a time: the profile's, or else the first. */
export function oneClient(whole: Trace, profile?: string): { trace: Trace; otherClients: string[] } {
  const traces = byClient(whole);
  const named = profile === undefined ? undefined : traces.find((one) => clientOf(one) === clientWith(profile));
  return {
    trace: named ?? traces[0] ?? whole,
    otherClients: named ? [] : traces.slice(1).map((one) => clientOf(one).name),
  };
}

export function profileOf(trace: Trace, name?: string): ClientProfile {
  return name ? profileNamed(name) : profileFor(clientOf(trace), busiestModel(trace));
}
