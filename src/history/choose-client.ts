import { greatest } from 'd3-array';
import type { ClientProfile } from '../clients/client.js';
import { clientOf, clientWith, profileFor, profileNamed } from '../clients/index.js';
import { busiestModel } from '../core/calibrate/work.js';
import { byClient } from '../core/trace/select.js';
import type { Thread, Trace } from '../core/trace/trace.js';
import { canonicalModel } from '../pricing/model-id.js';
import { stringOf, valueAt } from '../support/json.js';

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

/** How the latest thread on a model had it named. */
export function settingNameIn({ threads, calls }: Trace, model: string): string {
  const nameIn = (thread: Thread | undefined): unknown => valueAt(thread?.settingNames, [canonicalModel(model)]);
  return stringOf(nameIn(greatest(threads.filter(nameIn), ({ end }) => calls.time[end - 1]))) ?? model;
}
