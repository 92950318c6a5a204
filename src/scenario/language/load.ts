import { existsSync, readdirSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { expandGlob } from '../../ingest/discover.js';
import { InputError } from '../../support/errors.js';
import { formatNumber } from '../../support/format.js';
import { isObject, type JsonObject, objectOf } from '../../support/json.js';
import { suggest } from '../../support/suggest.js';
import type { LoadOptions } from '../options.js';
import { dottedLayer, type Layer } from './layers.js';
import { type Outline, outlineSchema, SCENARIO_VERSION } from './schema.js';
import { mistakeAt, validate } from './validate.js';
import { fromObject, loadYaml, parseYaml } from './yaml-file.js';

const MAX_VARIANTS = 10_000;
export const OUTLINE_KEYS = Object.keys(outlineSchema.shape);

export interface VariantSource {
  name: string;
  /** The layers that override the file's top-level keys, weakest first. */
  layers: Layer[];
}

/** A scenario file, with its variants and matrix laid out and its values not yet read. */
export interface Scenario {
  name: string;
  description?: string;
  /** The folder that the scenario's paths are relative to. */
  folder: string;
  base: Layer;
  variants: VariantSource[];
  hasMatrix: boolean;
  breakEven?: Outline['breakEven'];
}

function shippedFolder(): string {
  return join(dirname(createRequire(import.meta.url).resolve('compactsim/package.json')), 'scenarios');
}

export function shippedScenarios(): string[] {
  return readdirSync(shippedFolder()).flatMap((file) => (file.endsWith('.yaml') ? [basename(file, '.yaml')] : []));
}

/** Expands globs, which a Windows shell leaves as they are. */
export function scenarioPaths(given: readonly string[]): string[] {
  return given.flatMap((path) => (path.includes('*') ? expandGlob(path, '.') : path));
}

function locate(pathOrName: string): string {
  if (existsSync(pathOrName) && !statSync(pathOrName).isDirectory()) return pathOrName;
  const name = pathOrName.replace(/\.ya?ml$/, '');
  if (shippedScenarios().includes(name)) return join(shippedFolder(), `${name}.yaml`);
  throw new InputError(`${pathOrName} is neither a file nor a shipped scenario. ${suggest(name, shippedScenarios())}`);
}

function commandLineLayers({ set = [], pricesFile, read }: LoadOptions, variables: unknown): Layer[] {
  const layers = set.map((assignment) => {
    const [, key, text] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
    if (!key)
      throw new InputError(
        `--set ${assignment} has no value. Write --set key=value, such as --set policy.window=200k.`,
      );
    return dottedLayer(key.trim(), parseYaml(text, `--set ${key}`).value, () => `--set ${assignment}`, variables);
  });
  if (pricesFile === undefined) return layers;
  const file = loadYaml(pricesFile, read?.(pricesFile));
  return [{ values: { prices: file.value }, placeOf: (path) => file.placeOf(path.slice(1)) }, ...layers];
}

const shown = (value: unknown): string => (typeof value === 'object' ? JSON.stringify(value) : String(value));

/** Takes a path, a shipped scenario's name, or an object. Paths in an object are relative to the working folder. */
export function loadScenario(source: string | object, options: LoadOptions = {}): Scenario {
  const path = typeof source !== 'string' ? 'scenario' : options.read ? source : locate(source);
  const { value, placeOf } =
    typeof source === 'string' ? loadYaml(path, options.read?.(path)) : fromObject(source, path);
  if (!isObject(value)) throw mistakeAt(placeOf, [], 'a scenario is keys and values, starting with "version: 1"');
  if (Number(value.version) > SCENARIO_VERSION) {
    throw mistakeAt(
      placeOf,
      ['version'],
      `this scenario has version ${value.version}, and this release reads version ${SCENARIO_VERSION}. Upgrade compactsim`,
    );
  }
  const given = Object.entries(value).filter(([, entry]) => entry !== null);
  const outline = validate(
    outlineSchema,
    { ...Object.fromEntries(given), version: value.version && Number(value.version) },
    placeOf,
  );
  const values: JsonObject = Object.fromEntries(given.filter(([key]) => !OUTLINE_KEYS.includes(key)));
  const overrides = commandLineLayers(options, values.variables);
  // A key that the command line fixes is no longer swept.
  const fixed = (options.set ?? []).map((assignment) => assignment.split('=')[0].trim());
  const axes = Object.entries(outline.matrix ?? {}).filter(([key]) => !fixed.includes(key));
  const count = axes.reduce((total, [, list]) => total * list.length, outline.variants?.length ?? 1);
  if (count > MAX_VARIANTS) {
    throw mistakeAt(
      placeOf,
      [outline.matrix ? 'matrix' : 'variants'],
      `this makes ${formatNumber(count)} variants, and the limit is 10,000. Sweep fewer values`,
    );
  }

  let variants: VariantSource[] = outline.variants?.map(({ name, ...variantKeys }, i) => ({
    name: name ?? `variant ${i + 1}`,
    layers: [{ values: objectOf(variantKeys), placeOf: (keys) => placeOf(['variants', i, ...keys]) }],
  })) ?? [{ name: axes.length > 0 ? '' : 'default', layers: [] }];
  for (const [key, list] of axes) {
    const label =
      axes.filter(([other]) => other.split('.').at(-1) === key.split('.').at(-1)).length > 1
        ? key
        : key.split('.').at(-1);
    variants = variants.flatMap(({ name, layers }) =>
      list.map((one, i) => ({
        name: `${name}${name && ', '}${label} ${shown(one)}`,
        layers: [...layers, dottedLayer(key, one, () => placeOf(['matrix', key, i]), values.variables)],
      })),
    );
  }
  const names = new Set<string>();
  const duplicate = variants.find(({ name }) => names.size === names.add(name).size);
  if (duplicate)
    throw mistakeAt(
      placeOf,
      [outline.variants ? 'variants' : 'matrix'],
      `two variants are named "${duplicate.name}". Give each its own name`,
    );
  return {
    name: outline.name ?? basename(path, extname(path)),
    description: outline.description?.trim(),
    folder: resolve(dirname(path)),
    base: { values, placeOf },
    variants: variants.map(({ name, layers }) => ({ name, layers: [...layers, ...overrides] })),
    hasMatrix: axes.length > 0,
    breakEven: outline.breakEven,
  };
}
