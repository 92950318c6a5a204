import { join, resolve } from 'node:path';
import { finderOver, layerOf, type SettingsLayer } from '../../settings/layers.js';
import { projectFolders, type Surroundings } from '../../settings/surroundings.js';
import { tomlEditor } from '../../settings/toml-editor.js';
import { stringOf } from '../../support/json.js';
import { codexFolder } from './folders.js';

export function configPath(where: Surroundings, folder?: string): string {
  return folder === undefined ? join(codexFolder(where), 'config.toml') : resolve(folder, '.codex', 'config.toml');
}

/** An administrator's two files: one beats every other, and one gives defaults. */
function managedPaths(where: Surroundings): { strongest: string; weakest: string } {
  const moved = where.env.COMPACTSIM_MANAGED_DIR;
  const isWindows = process.platform === 'win32';
  return {
    strongest: join(moved || (isWindows ? codexFolder(where) : '/etc/codex'), 'managed_config.toml'),
    weakest: join(moved || (isWindows ? 'C:\\ProgramData\\OpenAI\\Codex' : '/etc/codex'), 'config.toml'),
  };
}

/** The files that the client uses, strongest first, and a sentence for each that is broken or in an untrusted folder. */
export function configLayers(
  where: Surroundings,
  paths?: string[],
): { layers: SettingsLayer[]; broken: string[]; skipped: string[]; isUntrusted: boolean } {
  const broken: string[] = [];
  const skipped: string[] = [];
  const layerAt = (origin: string): SettingsLayer[] =>
    layerOf(origin, where.files.read(origin), tomlEditor, (place) =>
      broken.push(`${place}: this is not valid TOML, so Codex can't use the file`),
    );
  if (paths) return { layers: paths.flatMap(layerAt), broken, skipped, isUntrusted: false };
  const userPath = where.home === undefined ? undefined : configPath(where);
  const { strongest, weakest } = managedPaths(where);
  const managed = userPath ? layerAt(strongest) : [];
  const user = userPath ? [userPath, weakest].flatMap(layerAt) : [];
  const folders = projectFolders(where);
  const trustOf = (folder: string): unknown => {
    const levelAt = (path: string): unknown =>
      finderOver([...managed, ...user])(['projects', path, 'trust_level'], stringOf)?.value;
    return where.root ? 'trusted' : (levelAt(folder) ?? levelAt(folders[0]));
  };
  const inProject = folders.toReversed().flatMap((folder) => {
    const path = configPath(where, folder);
    if (path === userPath || !where.files.exists(path)) return [];
    if (trustOf(folder) === 'trusted') return layerAt(path);
    skipped.push(`${path} is in a folder that Codex doesn't trust, so it skips it`);
    return [];
  });
  return {
    layers: [...managed, ...inProject, ...user],
    broken,
    skipped,
    isUntrusted: where.cwd !== undefined && trustOf(where.cwd) === 'untrusted',
  };
}
