import { join, resolve } from 'node:path';
import { jsoncEditor } from '../../settings/json-editor.js';
import { layerOf, type SettingsLayer } from '../../settings/layers.js';
import { foldersDownTo, gitRoot, projectFolders, type Surroundings } from '../../settings/surroundings.js';
import { isObject, type JsonObject, objectOf } from '../../support/json.js';
import { configFolder } from './folders.js';

export type Major = 1 | 2;

/** Strongest first. */
const PROJECT_NAMES = ['opencode.jsonc', 'opencode.json'];
const USER_NAMES = [...PROJECT_NAMES, 'config.json'];
const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/opencode',
  win32: 'C:\\ProgramData\\opencode',
};

const pathsIn = (folder: string | undefined, names = PROJECT_NAMES): string[] =>
  folder ? names.map((name) => resolve(folder, name)) : [];

export function isOn({ env }: Surroundings, variable: string): boolean {
  return /^(1|true)$/i.test(env[variable] ?? '');
}

/** Outermost first. Version 2 always looks all the way up, and outside a repository version 1 looks all the way up. */
export function searchedFolders(where: Surroundings, major: Major = 1): string[] {
  if (isOn(where, 'OPENCODE_DISABLE_PROJECT_CONFIG')) return [];
  return major === 1 && gitRoot(where) ? projectFolders(where) : foldersDownTo(where);
}

/** Strongest first. In version 2, `OPENCODE_CONFIG_DIR` takes the place of the usual folder. */
function userPaths(where: Surroundings, major: Major): string[] {
  return major === 1
    ? pathsIn(configFolder(where), USER_NAMES)
    : pathsIn(where.env.OPENCODE_CONFIG_DIR || configFolder(where));
}

/** The file that the client would edit: the strongest that exists. */
export function opencodeConfigFile(
  where: Surroundings,
  folder?: string,
  major: Major = 1,
): { path: string; otherPaths: string[] } {
  const paths = folder === undefined ? userPaths(where, major) : pathsIn(folder);
  const path = paths.find(where.files.exists) ?? paths[1];
  const ofAnyVersion = folder === undefined ? new Set([...userPaths(where, 1), ...userPaths(where, 2)]) : paths;
  return { path, otherPaths: [...ofAnyVersion].filter((other) => other !== path) };
}

/** The key that would stop the client from starting. It checks more than these. */
function faultIn({ model, provider = {}, compaction = {} }: JsonObject, major: Major): string | undefined {
  if (major === 1 && model !== undefined && typeof model !== 'string') return 'model';
  if (!isObject(provider)) return 'provider';
  if (
    !isObject(compaction) ||
    (major === 1 && typeof (compaction.reserved ?? 0) !== 'number') ||
    typeof (compaction.auto ?? true) !== 'boolean'
  )
    return 'compaction';
  const limits = Object.values(provider).flatMap((one) =>
    Object.values(objectOf(objectOf(one).models)).flatMap((settings) => objectOf(settings).limit ?? []),
  );
  const isWhole = ({ context, output, input = 0 }: JsonObject): boolean =>
    [context, output, input].every((value) => typeof value === 'number');
  return limits.map(objectOf).every(isWhole) ? undefined : 'a limit, which needs numbers for both context and output';
}

function version1Origins(where: Surroundings): string[] {
  const { env, home } = where;
  const folders = searchedFolders(where);
  const managed =
    home === undefined
      ? []
      : pathsIn(env.COMPACTSIM_MANAGED_DIR || (MANAGED_FOLDERS[process.platform] ?? '/etc/opencode'));
  const weaker = [
    ...pathsIn(env.OPENCODE_CONFIG_DIR),
    // Of these folders the outermost wins, and of plain files the innermost.
    ...[...(home === undefined ? [] : [home]), ...folders].flatMap((folder) => pathsIn(join(folder, '.opencode'))),
    ...folders.toReversed().flatMap((folder) => pathsIn(folder)),
    ...(env.OPENCODE_CONFIG ? [resolve(env.OPENCODE_CONFIG)] : []),
    ...(home === undefined ? [] : userPaths(where, 1)),
  ];
  return [...managed, 'OPENCODE_CONFIG_CONTENT', ...weaker];
}

function version2Origins(where: Surroundings): string[] {
  const { env, home } = where;
  const folders = searchedFolders(where, 2).toReversed();
  return [
    'OPENCODE_CONFIG_CONTENT',
    ...folders.flatMap((folder) => pathsIn(join(folder, '.opencode'))),
    ...folders.flatMap((folder) => pathsIn(folder)),
    ...(env.OPENCODE_CONFIG ? [resolve(env.OPENCODE_CONFIG)] : []),
    ...(home === undefined ? [] : userPaths(where, 2)),
  ];
}

/** Strongest first, and a sentence for each file that the client would refuse. */
export function opencodeLayers(
  where: Surroundings,
  paths?: string[],
  major: Major = 1,
): { layers: SettingsLayer[]; skipped: string[] } {
  const { env, home, files } = where;
  const outcome = major === 1 ? "OpenCode won't start" : "OpenCode can't use it as written";
  const skipped: string[] = [];
  const layers = (paths ?? [...new Set((major === 1 ? version1Origins : version2Origins)(where))]).flatMap((origin) => {
    const written = origin === 'OPENCODE_CONFIG_CONTENT' ? env[origin] : files.read(origin);
    const text = home === undefined ? written : written?.replace(/\{env:([^}]+)\}/g, (_, name) => env[name] ?? '');
    const parsed = layerOf(origin, text, jsoncEditor, (place) =>
      skipped.push(`${place}: this is not valid JSONC, so ${outcome}`),
    );
    const fault = parsed[0] && faultIn(parsed[0].values, major);
    if (fault) skipped.push(`${origin} has a wrong value for ${fault}, so ${outcome}`);
    return fault ? [] : parsed;
  });
  return { layers, skipped };
}
