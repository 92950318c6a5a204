import { canonicalModel, hostedModel, makerOf } from '../pricing/model-id.js';
import { InputError } from '../support/errors.js';
import { type JsonObject, objectOf, valueAt } from '../support/json.js';
import type { Editor } from './editor.js';
import { digestOf, type Found } from './in-force.js';

/** One settings file that a client uses. */
export interface SettingsLayer {
  origin: string;
  values: JsonObject;
}

/** Parses a file into a list of one layer. If it doesn't parse, the list is empty and `onFault` gets `path:line`. */
export function layerOf(
  origin: string,
  text: string | undefined,
  editor: Editor,
  onFault: (place: string) => void,
): SettingsLayer[] {
  if (!text?.trim()) return [];
  try {
    return [{ origin, values: editor.parse(text, origin) }];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    onFault(origin + (/^:\d+/.exec(error.message.slice(origin.length))?.[0] ?? ''));
    return [];
  }
}

/** A key's path, or a function that lists the paths to try in each file, strongest first. */
export type KeyPaths = readonly string[] | ((values: JsonObject) => string[][]);

/** `read` gives undefined for a value that the client would not accept. */
export type Finder = <Value>(
  paths: KeyPaths,
  read: (raw: unknown, path: readonly string[], file: string) => Value | undefined,
) => Found<Value> | undefined;

/** The first candidate that is set. `overridden` gets a sentence for each different value that it hides. */
export function strongestOf<Value>(
  candidates: (Found<Value> | undefined)[],
  overridden: string[],
): Found<Value> | undefined {
  const [first, ...rest] = candidates.filter((one) => one !== undefined);
  for (const { origin, value } of rest)
    if (value !== first.value) overridden.push(`${origin} is overridden by ${first.origin}`);
  return first;
}

/** Looks keys up in layers, strongest first. */
export function finderOver(layers: readonly SettingsLayer[], overridden: string[] = []): Finder {
  return (paths, read) => {
    const candidates = layers.flatMap(({ origin, values }) =>
      (typeof paths === 'function' ? paths(values) : [paths]).map((path) => {
        const raw = valueAt(values, path);
        const value = raw === undefined ? undefined : read(raw, path, origin);
        return value === undefined ? undefined : { value, origin: `${path.join('.')} in ${origin}` };
      }),
    );
    return strongestOf(candidates, overridden);
  };
}

/** The keys of the object at a path, in any layer. */
export function namesAt(layers: readonly SettingsLayer[], path: readonly string[]): string[] {
  return [...new Set(layers.flatMap(({ values }) => Object.keys(objectOf(valueAt(values, path)))))];
}

/** Every top-level key but the `known` ones, with a digest of its value. The members of `serversKey` are named one by one. */
export function otherKeys(
  layers: readonly SettingsLayer[],
  known: readonly string[],
  serversKey: string,
): Record<string, string> {
  const named = layers
    .toReversed()
    .flatMap(({ values }) => Object.entries(values))
    .filter(([key]) => !known.includes(key))
    .flatMap(([key, value]) =>
      key === serversKey
        ? Object.entries(objectOf(value)).map(([name, server]) => [`MCP server ${name}`, server])
        : [[key, value]],
    );
  return Object.fromEntries(named.map(([name, value]) => [name, digestOf(value)]));
}

/** For clients that name a model as `provider/id`. One that is given bare is taken to come from its maker. */
export function splitModelName(name: string): { provider: string; id: string; model: string } {
  const slash = name.indexOf('/');
  const [provider, id] =
    slash < 0 ? [makerOf(canonicalModel(name))?.provider ?? '', name] : [name.slice(0, slash), name.slice(slash + 1)];
  return { provider, id, model: hostedModel(provider, id) };
}
