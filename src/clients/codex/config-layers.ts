import { join, resolve } from 'node:path';
import { layerOf, type SettingsLayer } from '../../settings/layers.js';
import { projectFolders, type Surroundings } from '../../settings/surroundings.js';
import { tomlEditor } from '../../settings/toml-editor.js';
import { valueAt } from '../../support/json.js';
import { codexFolder } from './folders.js';

export function configPath(where: Surroundings, folder?: string): string {
  return folder === undefined ? join(codexFolder(where), 'config.toml') : resolve(folder, '.codex', 'config.toml');
}

/** The files that the client uses, strongest first, a sentence for each that it doesn't, and whether the project is distrusted. */
export function configLayers(
  where: Surroundings,
  paths?: string[],
): { layers: SettingsLayer[]; skipped: string[]; isUntrusted: boolean } {
  const skipped: string[] = [];
  const layerAt = (origin: string): SettingsLayer[] =>
    layerOf(origin, where.files.read(origin), tomlEditor, (place) =>
      skipped.push(`${place}: this is not valid TOML, so Codex can't use the file`),
    );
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
