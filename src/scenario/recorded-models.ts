import { busiestModel } from '../core/calibrate/work.js';
import type { Config } from '../core/config/config.js';
import { isConversation, type Thread, type Trace } from '../core/trace/trace.js';
import { canonicalModel, makerOf } from '../pricing/model-id.js';
import type { InForce } from '../settings/in-force.js';
import { digests, type Unpriced } from '../settings/unpriced.js';

function modelsOf({ threads, calls, models }: Trace, counts: (thread: Thread) => boolean): string[] {
  const used = threads.filter((thread) => counts(thread) && thread.end > thread.start);
  return [...new Set(used.map(({ end }) => canonicalModel(models[calls.model[end - 1]])))];
}

/** The models that the main threads ran on. */
export const mainModels = (trace: Trace): string[] => modelsOf(trace, ({ kind }) => kind === 'main');

/** Where the settings name no model, work stays on its own. This gives the model to name in the two exceptions. */
export function impliedModel(trace: Trace, inForce: InForce, removedModel: string | undefined): string | undefined {
  const [only, ...others] = mainModels(trace);
  if (only === undefined || others.length > 0) return undefined;
  // If all of the work ran on a model that is no longer set, the client's default takes its place.
  const wasForced = removedModel !== undefined && canonicalModel(removedModel) === only;
  if (wasForced && makerOf(canonicalModel(inForce.model)) === makerOf(only)) return inForce.model;
  // A context limit is applied by moving the work, here to the model that it is already on.
  return inForce.origins.limitTokens ? only : undefined;
}

/**
 * For work that stays on several models: the windows that differ from the busiest model's, and what else differs
 * by model and can't be replayed. `usualWindow` is the scenario's, for a model that the settings give none.
 */
export function settingsByModel(
  trace: Trace,
  inForceFor: (model: string) => InForce,
  usualWindow: unknown,
): { config: Config; unpriced: Unpriced } {
  const main = canonicalModel(busiestModel(trace));
  const others = modelsOf(trace, isConversation).filter((model) => model !== main);
  const [ofMain, ...ofOthers] = [main, ...others].map(inForceFor);
  const windowOf = ({ origins, config }: InForce): unknown => (origins.window ? config.window : usualWindow);
  const windows = others.map((model, i) => [model, windowOf(ofOthers[i])] as const);
  const otherWindows = windows.flatMap(([model, window]) => (typeof window === 'number' ? [[model, window]] : []));
  const ttls = [ofMain, ...ofOthers].map(({ config }) => config.ttl);
  return {
    config: windows.some(([, window]) => window !== windowOf(ofMain))
      ? { windowModel: main, otherWindows: Object.fromEntries(otherWindows) }
      : {},
    unpriced: digests([
      ['a cache setting for only some of the models', new Set(ttls).size > 1 ? ttls : undefined],
      ['a context limit for work on several models', ofMain.origins.limitTokens && ofMain.limitTokens],
    ]),
  };
}
