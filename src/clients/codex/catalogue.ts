import { dirname, resolve } from 'node:path';
import type { SettingsLayer } from '../../settings/layers.js';
import { type Surroundings, withHome } from '../../settings/surroundings.js';
import { type JsonObject, objectOf, parseObject, positiveOf, stringOf } from '../../support/json.js';
import { contextWindowOf } from './profile.js';

const CATALOGUE_KEY = 'model_catalog_json';

/** A list of models that replaces the one that Codex ships. */
export interface Catalogue {
  path: string;
  /** Undefined if the file can't be read. */
  models?: JsonObject[];
}

export function catalogueIn(layers: readonly SettingsLayer[], { files, home }: Surroundings): Catalogue | undefined {
  const layer = layers.find(({ values }) => stringOf(values[CATALOGUE_KEY]));
  if (!layer) return undefined;
  const path = resolve(dirname(layer.origin), withHome(String(layer.values[CATALOGUE_KEY]), home ?? '~'));
  const models = parseObject(files.read(path) ?? '')?.models;
  return { path, models: Array.isArray(models) && models.length > 0 ? models.map(objectOf) : undefined };
}

/** The first model in the picker. */
export function defaultModelIn(models: readonly JsonObject[]): string | undefined {
  const ordered = models.toSorted((a, b) => Number(a.priority) - Number(b.priority));
  return stringOf((ordered.find(({ visibility }) => visibility === 'list') ?? ordered[0]).slug);
}

/** Codex takes the longest slug that the model's name starts with, and tries again without a `provider/` before it. */
export function limitsIn(
  models: readonly JsonObject[],
  model: string,
): { usual: number; most: number; compactAt?: number } {
  const longestFirst = models.toSorted((a, b) => String(b.slug).length - String(a.slug).length);
  const [entry] = [model, model.replace(/^[\w-]+\//, '')].flatMap((name) =>
    longestFirst.filter(({ slug }) => name.startsWith(String(slug))),
  );
  const unlisted = contextWindowOf('');
  if (!entry) return unlisted;
  const most = positiveOf(entry.max_context_window);
  return {
    usual: positiveOf(entry.context_window) ?? most ?? unlisted.usual,
    most: most ?? Infinity,
    compactAt: positiveOf(entry.auto_compact_token_limit),
  };
}
