import { join } from 'node:path';
import { visit } from 'jsonc-parser';
import { canonicalModel } from '../../pricing/model-id.js';
import { jsoncEditor } from '../../settings/json-editor.js';
import { layerOf, splitModelName } from '../../settings/layers.js';
import type { Surroundings } from '../../settings/surroundings.js';
import { arrayOf, type JsonObject, objectOf, positiveOf, valueAt } from '../../support/json.js';
import { piFolder } from './folders.js';
import { contextWindowOf } from './profile.js';

const MAX_CATALOGUE_MEGABYTES = 100;
/** What pi gives a model that models.json defines without a `contextWindow`. */
const UNSTATED_WINDOW_TOKENS = 128_000;

function blockCommentLine(text: string): number | undefined {
  let found: number | undefined;
  if (text.includes('/*'))
    visit(text, {
      onComment(offset, _, line) {
        if (text[offset + 1] === '*') found ??= line + 1;
      },
    });
  return found;
}

/**
 * The context window that pi gives a model, which it doesn't log: from the user's models.json, else the list that pi
 * fetched, else the one that it ships. It is unknown if one of those can't be read, and `faults` then says why.
 */
export function limitOfModel(where: Surroundings, name: string): { limit?: number; faults: string[] } {
  const { provider, id } = splitModelName(name);
  const faults: string[] = [];
  const pathOf = (file: string): string => join(piFolder(where), file);
  const read = (file: string): JsonObject | undefined => {
    const text = where.home === undefined ? '' : (where.files.read(pathOf(file), MAX_CATALOGUE_MEGABYTES) ?? '');
    const [layer] = layerOf(pathOf(file), text, jsoncEditor, (place) =>
      faults.push(`${place}: this is not valid JSON, so the context windows of pi's models are not known`),
    );
    const line = layer && blockCommentLine(text);
    if (!line) return layer?.values;
    faults.push(`${pathOf(file)}:${line}: pi allows only // comments, so it skips the file`);
    return undefined;
  };
  const entryIn = (owner: unknown): JsonObject | undefined =>
    arrayOf(objectOf(owner).models)
      .map(objectOf)
      .findLast((one) => one.id === id && (one.type ?? 'chat') === 'chat');
  const providerSettings = valueAt(read('models.json'), ['providers', provider]);
  const defined = entryIn(providerSettings);
  const stated =
    valueAt(providerSettings, ['modelOverrides', id, 'contextWindow']) ??
    (defined && (defined.contextWindow ?? UNSTATED_WINDOW_TOKENS));
  if (stated !== undefined && !positiveOf(stated))
    faults.push(`${pathOf('models.json')} has a contextWindow that is not a positive number, which is an error to pi`);
  const limit =
    positiveOf(stated ?? entryIn(valueAt(read('models-store.json'), [provider]))?.contextWindow) ??
    contextWindowOf(provider, canonicalModel(id));
  return { limit: faults.length > 0 ? undefined : limit, faults };
}
