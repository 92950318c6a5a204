import type { Prices } from '../pricing/billing.js';
import { CUSTOM_MODEL } from '../pricing/model-id.js';
import { PriceList } from '../pricing/price-list.js';
import { type AgentSetup, type ReadVariant, withAgent } from '../scenario/configure.js';
import { type Layer, mergeLayers } from '../scenario/language/layers.js';
import { measure } from '../scenario/measure.js';
import type { Measurement } from '../scenario/result.js';
import type { VariantBuilder } from '../scenario/run.js';
import type { Variant } from '../scenario/variant.js';
import { objectOf } from '../support/json.js';
import type { Snapshot } from './baseline.js';
import type { InputChange } from './inputs.js';

/** The inputs from which a version 1 baseline's setup can be put together again. */
export const RESTORABLE_INPUTS = /^(model|window|policy\.trigger|ttl|context files)$/;

/** Version 1 has only its inputs, so its setup is today's with those that changed put back. */
export function agentIn({ agent, inputs }: Snapshot, now: AgentSetup, changes: InputChange[]): AgentSetup {
  if (agent) return agent;
  const { model, window, ttl, 'context files': files, 'policy.trigger': trigger } = inputs;
  const hasChanged = (...names: string[]): boolean => changes.some(({ input }) => names.includes(input));
  const restored = {
    ...(hasChanged('model') && model !== CUSTOM_MODEL && { model }),
    ...(hasChanged('window', 'policy.trigger') && { policy: trigger ? { trigger } : { window } }),
    ...(hasChanged('ttl') && { cache: { ttl: ttl === 'as recorded' ? null : ttl } }),
  };
  const layers = [now.keys, restored].map((values): Layer => ({ values, placeOf: () => 'the baseline' }));
  const { cache, subagentModel: _, ...keys } = mergeLayers(layers);
  return {
    // It never read a subagent model from the settings, so one that they set counts as new.
    keys: { ...keys, cache: { ttl: null, ...objectOf(cache) } },
    config: hasChanged('model') ? {} : { limitTokens: now.config.limitTokens },
    instructionBytes: files === undefined ? undefined : Number(files.replace(/\D/g, '')),
    skillBytes: now.skillBytes,
  };
}

/** The baseline's own rates, where it has any for a model. */
function pricedAsStored({ prices: overrides }: Snapshot, own: Prices): Prices {
  const stored = new PriceList(overrides);
  return { webSearchUsd: stored.webSearchUsd, priceOf: (billing) => stored.priceOf(billing) ?? own.priceOf(billing) };
}

/** What the baseline's setup and today's cost on today's work, so that a change to the work moves both. */
export async function onSameWork(
  builder: VariantBuilder,
  layers: Layer[],
  variant: Variant,
  { stored, agent }: { stored: Snapshot; agent: AgentSetup },
): Promise<[before: Measurement, after: Measurement]> {
  const { context = {} } = variant.keys;
  // A recorded size far above the files' own would take both sides down to nothing.
  const atMost = (own: number | undefined, key: string, bytes = 0): number | undefined =>
    own && Math.min(own, Math.max(bytes, Number(stored.inputs[key] ?? 0)));
  const honest = {
    files: context.files,
    recordedBytes: atMost(context.recordedBytes, 'context.recordedBytes', agent.instructionBytes),
    recordedSkillBytes: atMost(context.recordedSkillBytes, 'context.recordedSkillBytes', agent.skillBytes),
  };
  const measured = async (read: ReadVariant): Promise<Measurement> => {
    const own = await builder.build({ ...read, keys: { ...read.keys, context: honest } });
    return measure(own, { prices: pricedAsStored(stored, own.rules.prices) }).measurement;
  };
  return [await measured(withAgent(builder.scenario, layers, variant, agent)), await measured(variant)];
}
