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

/** A file as a list of one layer. For one that doesn't parse, `skipped` gets the line, and what the client then does. */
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

export type Finder = <Value>(
  path: readonly string[],
  read: (raw: unknown) => Value | undefined,
) => Found<Value> | undefined;

/** Looks keys up in layers, strongest first. `overridden` gets a sentence for each value that another hides. */
export function finderOver(layers: readonly SettingsLayer[], overridden: string[] = []): Finder {
  return (path, read) => {
    const [first, ...rest] = layers.flatMap(({ origin, values }) => {
      const value = read(valueAt(values, path));
      return value === undefined ? [] : [{ value, origin: `${path.join('.')} in ${origin}` }];
    });
    for (const { origin, value } of rest)
      if (value !== first.value) overridden.push(`${origin} is overridden by ${first.origin}`);
    return first;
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
