import { isObject, type JsonObject, objectOf, valueAt } from '../../support/json.js';
import { RATE_KEYS } from './prices.js';
import type { KeyPath, PlaceOf } from './validate.js';

/** Keys from one source: the top of the file, a settings file, a variant, the matrix or the command line. */
export interface Layer {
  values: JsonObject;
  placeOf: PlaceOf;
}

export const SYNTHETIC_KEYS = [
  'calls',
  'start',
  'growth',
  'output',
  'gap',
  'turn',
  'turnGap',
  'sessions',
  'subagents',
  'missRate',
  'sources',
  'seed',
  'repeats',
] as const;

const DISTRIBUTION_KEYS = ['min', 'max', 'mean', 'median', 'oneOf'];

/** Keys that can't be used together. For example, setting `window` removes an inherited `trigger`. */
const EXCLUSIVE_KEYS: [readonly string[], readonly string[]][] = [
  [['window'], ['trigger']],
  [['min', 'max'], DISTRIBUTION_KEYS.slice(2)],
  [['oneOf'], DISTRIBUTION_KEYS.slice(0, 4)],
];

function without(values: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(values).filter(([key]) => !keys.includes(key)));
}

/** Mappings merge key by key, anything else replaces, and `null` removes. */
function merge(base: JsonObject, over: JsonObject): JsonObject {
  const sets = (keys: readonly string[]): boolean => keys.some((key) => key in over);
  const dropped = EXCLUSIVE_KEYS.flatMap(([left, right]) => (sets(left) ? right : sets(right) ? left : []));
  // Traces replace a whole synthetic workload. A synthetic key on top of traces is kept, and refused later.
  if (over.traces) dropped.push(...SYNTHETIC_KEYS);
  const merged = new Map(Object.entries(base).filter(([key]) => !dropped.includes(key)));
  for (const [key, value] of Object.entries(over)) {
    if (value === null) merged.delete(key);
    else merged.set(key, isObject(value) ? merge(objectOf(merged.get(key)), value) : value);
  }
  return Object.fromEntries(merged);
}

export function mergeLayers(layers: readonly Layer[]): JsonObject {
  let merged: JsonObject = {};
  for (const { values } of layers) {
    // Rates written for one model must not quietly price another.
    if (values.model !== undefined && values.model !== merged.model && isObject(merged.prices)) {
      merged.prices = without(merged.prices, RATE_KEYS);
    }
    merged = merge(merged, values);
  }
  return merged;
}

/** Finds where a key was written: in the strongest layer that has it, or else its nearest parent. */
export function placeIn(layers: readonly Layer[]): PlaceOf {
  return (path: KeyPath) => {
    for (let length = path.length; length > 0; length--) {
      const layer = layers.findLast(({ values }) => valueAt(values, path.slice(0, length)) !== undefined);
      if (layer) return layer.placeOf(path);
    }
    return layers[0].placeOf(path);
  };
}

/** Makes a layer from a dotted key, such as `policy.window`. A bare variable's name stands for `variables.NAME`. */
export function dottedLayer(key: string, value: unknown, place: () => string, variables: unknown): Layer {
  const path = Object.hasOwn(objectOf(variables), key) ? ['variables', key] : key.split('.');
  return { values: objectOf(path.reduceRight((inner, part) => ({ [part]: inner }), value)), placeOf: place };
}
