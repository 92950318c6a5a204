import { PriceList } from '../../pricing/price-list.js';
import { mergeLayers, placeIn } from '../../scenario/language/layers.js';
import type { Scenario } from '../../scenario/language/load.js';
import { overridesOf } from '../../scenario/language/prices.js';
import type { Files } from '../../settings/surroundings.js';
import { recordOf } from '../../support/collections.js';
import { objectOf, valueAt } from '../../support/json.js';
import type { GateWork } from '../compare.js';
import { newlyRated } from '../unpriced-changes.js';

/** Prices come from the base, except that a change may give rates to a model that has none there. */
export async function withNewRates(
  work: GateWork,
  base: Files,
  changed: Scenario | undefined,
): Promise<{ work: GateWork; models: string[] }> {
  const layers = changed
    ? [changed.base, ...(changed.variants.find(({ name }) => name === work.name)?.layers ?? [])]
    : [];
  const given = objectOf(valueAt(mergeLayers(layers), ['prices', 'models']));
  if (Object.keys(given).length === 0) return { work, models: [] };
  const { keys } = await work.builder.read(work.layers, base);
  const models = newlyRated(given, new PriceList(overridesOf(keys.prices, keys.model)));
  const layer = { values: { prices: { models: recordOf(models, (name) => given[name]) } }, placeOf: placeIn(layers) };
  return { work: models.length > 0 ? { ...work, layers: [...work.layers, layer] } : work, models };
}
