import { CLAUDE_CODE } from '../clients/claude-code/profile.js';
import { busiestModel } from '../core/calibrate/work.js';
import { limitOf } from '../core/replay/tally.js';
import { PriceList } from '../pricing/price-list.js';
import { type Layer, mergeLayers, placeIn } from './language/layers.js';
import { OUTLINE_KEYS, type Scenario } from './language/load.js';
import { keysSchema, type ScenarioKeys } from './language/schema.js';
import { mistakeAt, type PlaceOf, validate } from './language/validate.js';
import { withVariables } from './language/values.js';
import type { WorkCache } from './work.js';

export interface Configured {
  config: ScenarioKeys;
  placeOf: PlaceOf;
}

function read(layers: Layer[]): Configured {
  const merged = mergeLayers(layers);
  const placeOf = placeIn(layers);
  return {
    config: withVariables(merged.variables, () => validate(keysSchema, merged, placeOf, OUTLINE_KEYS)),
    placeOf,
  };
}

function checkTogether({ config, placeOf }: Configured): void {
  const { workload, prices, policy, context } = config;
  if (typeof policy === 'object' && policy.window !== undefined && policy.trigger !== undefined) {
    throw mistakeAt(placeOf, ['policy', 'trigger'], 'a window and a trigger are two ways to say one thing. Keep one');
  }
  if (policy === 'recorded' && !workload?.traces)
    throw mistakeAt(placeOf, ['policy'], '"recorded" needs workload.traces');
  if (workload?.traces && context && context.recordedBytes === undefined) {
    throw mistakeAt(
      placeOf,
      ['context'],
      'add recordedBytes, the size that these files had when the traces were recorded',
    );
  }
  if (
    workload &&
    !workload.traces &&
    !config.model &&
    (typeof prices?.input !== 'number' || prices.output === undefined)
  ) {
    throw mistakeAt(placeOf, ['prices'], 'name a model, or give prices with both input and output');
  }
}

/**
 * One variant's values. A settings file beats the top of the scenario, or a change to it could go
 * unnoticed, and a variant beats both.
 */
export async function configure({ base }: Scenario, layers: Layer[], cache: WorkCache): Promise<Configured> {
  let configured = read([base, ...layers]);
  const { settings, workload = {}, policy } = configured.config;
  if (settings !== undefined) {
    const file = cache.settings(settings);
    const layerOf = (values: Layer['values']): Layer => ({ values, placeOf: () => file.path });
    const own = file.model();
    const modelLayer = layerOf(own === undefined ? {} : { model: own });
    const trace = await cache.trace(workload);
    const model = read([base, modelLayer, ...layers]).config.model ?? (trace ? busiestModel(trace) : '');
    const { policy: window, ...others } = file.keysFor(model, limitOf({ model }, new PriceList(), CLAUDE_CODE));
    const keys = window && typeof policy !== 'string' ? { ...others, policy: window } : others;
    configured = read([base, modelLayer, layerOf(keys), ...layers]);
  }
  checkTogether(configured);
  return configured;
}
