import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { thisMachine } from '../../settings/surroundings.js';
import { tomlEditor } from '../../settings/toml-editor.js';
import { InputError } from '../../support/errors.js';
import { type JsonObject, positiveOf, stringOf, valueAt } from '../../support/json.js';
import { guard } from '../../support/output-guard.js';
import { readText } from '../../support/read-text.js';
import type { Found } from '../claude-code/settings.js';
import { codexFolder } from './folders.js';

export const LIMIT_KEY = 'model_auto_compact_token_limit';

export function codexConfigPath(project?: string): string {
  return project === undefined
    ? resolve(codexFolder(thisMachine()), 'config.toml')
    : resolve(project, '.codex', 'config.toml');
}

/** Advice is still worth giving when a file doesn't parse. Writing to one is refused elsewhere. */
function valuesOf(path: string): JsonObject {
  guard(path);
  try {
    return existsSync(path) ? tomlEditor.parse(readText(path, 5), path) : {};
  } catch (error) {
    if (error instanceof InputError) return {};
    throw error;
  }
}

/** The limit that one file sets. Its chosen profile beats its top-level key. */
export function codexLimit(path: string): Found<number> | undefined {
  const values = valuesOf(path);
  const profile = stringOf(values.profile);
  const ofProfile = profile === undefined ? undefined : positiveOf(valueAt(values, ['profiles', profile, LIMIT_KEY]));
  if (ofProfile) return { value: ofProfile, origin: `the profile "${profile}" in ${path}` };
  const value = positiveOf(values[LIMIT_KEY]);
  return value ? { value, origin: path } : undefined;
}

/** With this scope the limit counts only the growth after the prefix, so it means something else. */
export function countsBodyOnly(path: string): boolean {
  return valuesOf(path)[`${LIMIT_KEY}_scope`] === 'body_after_prefix';
}

export function codexLimitInForce(project?: string): Found<number> | undefined {
  return codexLimit(codexConfigPath(project)) ?? codexLimit(codexConfigPath());
}
