import { rollup } from 'd3-array';
import { isObject, type JsonObject } from '../support/json.js';
import { type Layer, mergeLayers } from './language/layers.js';

/** These hold paths, which could identify someone. */
const PATH_KEYS = ['traces', 'settings', 'files', 'repository'];

/** Each value as `policy.window: 200k`. */
function keyLines(values: JsonObject, prefix = ''): { line: string; shown: string }[] {
  return Object.entries(values).flatMap(([key, value]) => {
    const name = prefix + key;
    if (isObject(value) && Object.keys(value).length > 0) return keyLines(value, `${name}.`);
    const line = `${name}: ${typeof value === 'string' ? value : isObject(value) ? 'on' : JSON.stringify(value)}`;
    const isPath = PATH_KEYS.includes(key) && /[\\/]/.test(line);
    return { line, shown: isPath ? `${name}: other files` : line };
  });
}

/** For each variant, the keys that not all of the variants share. */
export function differingKeys(variants: readonly { layers: Layer[] }[]): string[][] {
  const each = variants.map(({ layers }) => keyLines(mergeLayers(layers)));
  const counts = rollup(
    each.flat(),
    ({ length }) => length,
    ({ line }) => line,
  );
  return each.map((lines) => lines.filter(({ line }) => counts.get(line) !== each.length).map(({ shown }) => shown));
}
