import { sum } from 'd3-array';
import { clientOf, profileFor } from '../clients/index.js';
import { busiestModel } from '../core/calibrate/work.js';
import type { Config } from '../core/config/config.js';
import { oneClient, profileOf } from '../history/choose-client.js';
import { canonicalModel } from '../pricing/model-id.js';
import type { InForce, LoadedFile } from '../settings/in-force.js';
import { serversIn } from '../settings/unpriced.js';
import { recordOf } from '../support/collections.js';
import { isObject, type JsonObject, objectOf } from '../support/json.js';
import { type Layer, mergeLayers, placeIn } from './language/layers.js';
import { OUTLINE_KEYS, type Scenario } from './language/load.js';
import { keysSchema, type ScenarioKeys } from './language/schema.js';
import { mistakeAt, type PlaceOf, validate } from './language/validate.js';
import { withVariables } from './language/values.js';
import { impliedModel, mainModels, settingsByModel } from './recorded-models.js';
import { asKeys, type FromFiles, MODEL_SETTING, readFiles, type ScenarioFiles } from './repository.js';
import { priceShownParts } from './trace-parts.js';
import type { WorkCache } from './work.js';

/** How the agent is set up in a variant, as plain data that a baseline can keep and apply to other work. */
export interface AgentSetup {
  /** The scenario keys that describe the agent, as they were written. */
  keys: JsonObject;
  /** The parts of the client's settings that have no scenario key. */
  config: Config;
  instructionBytes?: number;
  skillBytes?: number;
}

/** One variant's values. */
export interface ReadVariant {
  keys: ScenarioKeys;
  placeOf: PlaceOf;
  agent: AgentSetup;
  fromFiles: FromFiles;
}

const AGENT_KEYS = ['model', 'subagentModel', 'policy'];

function read(layers: Layer[]): Pick<ReadVariant, 'keys' | 'placeOf'> & { written: JsonObject } {
  const merged = mergeLayers(layers);
  const placeOf = placeIn(layers);
  const { ttl = null, subagentTtl = null } = objectOf(merged.cache);
  const written = {
    ...recordOf(AGENT_KEYS, (key) => merged[key] ?? null),
    cache: { ttl, subagentTtl },
    ...(isObject(merged.variables) && { variables: merged.variables }),
  };
  return {
    keys: withVariables(merged.variables, () => validate(keysSchema, merged, placeOf, OUTLINE_KEYS)),
    placeOf,
    written,
  };
}

function checkTogether({ keys, placeOf }: Pick<ReadVariant, 'keys' | 'placeOf'>, hasTraces: boolean): void {
  const { workload, prices, policy, context } = keys;
  if (typeof policy === 'object' && policy.window !== undefined && policy.trigger !== undefined)
    throw mistakeAt(placeOf, ['policy', 'trigger'], 'a window and a trigger are two ways to say one thing. Keep one');
  if (policy === 'recorded' && !hasTraces) throw mistakeAt(placeOf, ['policy'], '"recorded" needs workload.traces');
  if (hasTraces && context?.files && context.recordedBytes === undefined)
    throw mistakeAt(
      placeOf,
      ['context'],
      'add recordedBytes, the size that these files had when the traces were recorded',
    );
  if (workload && !hasTraces && !keys.model && (typeof prices?.input !== 'number' || prices.output === undefined))
    throw mistakeAt(placeOf, ['prices'], 'name a model, or give prices with both input and output');
}

export const bytesOf = (files: LoadedFile[] | undefined): number | undefined =>
  files && sum(files, ({ bytes }) => bytes);

/** Settings beat the top of the scenario, or a change to them could go unnoticed, and a variant beats both. */
export async function readVariant(
  { base }: Scenario,
  layers: Layer[],
  cache: WorkCache,
  from: ScenarioFiles,
): Promise<ReadVariant> {
  let values = read([base, ...layers]);
  const { keys } = values;
  const whole = await cache.trace(keys.workload ?? {});
  const trace = whole && oneClient(whole, keys.profile).trace;
  const profile = trace
    ? profileOf(trace, keys.profile).name
    : (keys.profile ?? profileFor(clientOf(undefined), canonicalModel(keys.model ?? '')).name);
  const filesFor = await readFiles(keys, profile, from);
  let fromFiles = filesFor();
  let config: Config = {};
  if (fromFiles.inForce) {
    const { inForce: asSet } = fromFiles;
    const { origins, config: set } = asSet;
    const { earlier = {} } = from.files;
    const layerOf = (settings: JsonObject): Layer => ({
      values: settings,
      placeOf: () => Object.values(origins)[0] ?? 'the settings',
    });
    const implied = trace && impliedModel(trace, asSet, earlier[MODEL_SETTING]);
    const usual = implied ? { model: implied } : trace || keys.prices ? {} : { model: asSet.model };
    const modelLayers = [layerOf(usual), base, layerOf(set.model === undefined ? {} : { model: set.model })];
    const model = read([...modelLayers, ...layers]).keys.model ?? (trace && busiestModel(trace));
    const inForceFor = (name: string | undefined): InForce =>
      name === set.model ? asSet : (filesFor(name).inForce ?? asSet);
    const {
      keys: { policy, ...others },
      rest,
    } = asKeys(inForceFor(model));
    values = read([
      ...modelLayers,
      layerOf(policy && typeof keys.policy !== 'string' ? { ...others, policy } : others),
      ...layers,
    ]);
    config = rest;
    if (trace) {
      const inVariant = mergeLayers(layers);
      const usualWindow = typeof keys.policy === 'object' ? keys.policy.window : undefined;
      const byModel =
        values.keys.model === undefined ? settingsByModel(trace, inForceFor, usualWindow ?? 'auto') : undefined;
      const parts = priceShownParts(trace, keys.workload ?? {}, fromFiles, serversIn(earlier));
      // A variant's own policy is for every model.
      const takesWindows = inVariant.policy === undefined && typeof keys.policy !== 'string';
      config = { ...rest, ...(takesWindows && byModel?.config), ...parts.config };
      const isHidden = inVariant.model === undefined && mainModels(trace).length > 1;
      fromFiles = {
        ...fromFiles,
        unpriced: { ...fromFiles.unpriced, ...byModel?.unpriced },
        priced: parts.priced,
        withoutModel: keys.model === undefined ? 'recorded' : isHidden ? 'hidden' : undefined,
      };
    }
  }
  checkTogether(values, trace !== undefined);
  const agent = {
    keys: values.written,
    config,
    instructionBytes: bytesOf(fromFiles.instructions),
    skillBytes: bytesOf(fromFiles.skills),
  };
  return { keys: values.keys, placeOf: values.placeOf, agent, fromFiles };
}

/** Gives a variant another agent setup, and keeps its work and assumptions. */
export function withAgent({ base }: Scenario, layers: Layer[], variant: ReadVariant, agent: AgentSetup): ReadVariant {
  const layerOf = (values: JsonObject): Layer => ({ values, placeOf: () => 'the baseline' });
  const { keys } = agent;
  const cleared = layerOf({ policy: null });
  return {
    ...variant,
    keys: { ...read([base, ...layers, cleared, layerOf(keys)]).keys, prices: variant.keys.prices },
    agent,
  };
}
