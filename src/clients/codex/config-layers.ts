import { join, resolve } from 'node:path';
import { projectFolders, type Surroundings } from '../../settings/surroundings.js';
import { tomlEditor } from '../../settings/toml-editor.js';
import { InputError } from '../../support/errors.js';
import { type JsonObject, valueAt } from '../../support/json.js';
import { codexFolder } from './folders.js';

export interface ConfigLayer {
  origin: string;
  values: JsonObject;
}

export function configPath(where: Surroundings, folder?: string): string {
  return folder === undefined ? join(codexFolder(where), 'config.toml') : resolve(folder, '.codex', 'config.toml');
}

/** The files that the client uses, strongest first, a sentence for each that it doesn't, and whether the project is distrusted. */
export function configLayers(
  where: Surroundings,
  paths?: string[],
): { layers: ConfigLayer[]; skipped: string[]; isUntrusted: boolean } {
  const skipped: string[] = [];
  const layerAt = (origin: string): ConfigLayer[] => {
    const text = where.files.read(origin);
    try {
      return text === undefined ? [] : [{ origin, values: tomlEditor.parse(text, origin) }];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      skipped.push(`${origin} is not valid TOML, so Codex can't use it`);
      return [];
    }
  };
  if (paths) return { layers: paths.flatMap(layerAt), skipped, isUntrusted: false };
  const userPath = where.home === undefined ? undefined : configPath(where);
  const user = userPath ? layerAt(userPath) : [];
  const folders = projectFolders(where);
  const trustOf = (folder: string): unknown => {
    const levelAt = (path: string): unknown => valueAt(user[0]?.values, ['projects', path, 'trust_level']);
    return where.root ? 'trusted' : (levelAt(folder) ?? levelAt(folders[0]));
  };
  const own = folders.toReversed().flatMap((folder) => {
    const path = configPath(where, folder);
    if (path === userPath || !where.files.exists(path)) return [];
    if (trustOf(folder) === 'trusted') return layerAt(path);
    skipped.push(`${path} is in a folder that Codex doesn't trust, so it skips it`);
    return [];
  });
  return {
    layers: [...own, ...user],
    skipped,
    isUntrusted: where.cwd !== undefined && trustOf(where.cwd) === 'untrusted',
  };
}
