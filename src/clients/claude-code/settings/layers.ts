import { basename, dirname, join, resolve } from 'node:path';
import type { Scope } from '../../../settings/in-force.js';
import { jsonEditor } from '../../../settings/json-editor.js';
import { layerOf, type SettingsLayer } from '../../../settings/layers.js';
import { gitRoot, type Surroundings } from '../../../settings/surroundings.js';
import { parseObject } from '../../../support/json.js';
import { claudeFolder } from '../folders.js';
import { checkValues } from './accepted-values.js';

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

const MANAGED_FILE = 'managed-settings.json';
const DROP_IN_FOLDER = 'managed-settings.d';

export function isManaged(path: string): boolean {
  return basename(path) === MANAGED_FILE || basename(dirname(path)) === DROP_IN_FOLDER;
}

export function settingsPath(scope: Scope, where: Surroundings): string {
  if (scope === 'user') return join(claudeFolder(where), 'settings.json');
  return resolve(where.cwd ?? '', '.claude', scope === 'local' ? 'settings.local.json' : 'settings.json');
}

function managedPaths({ env, files }: Surroundings): string[] {
  const folder = env.COMPACTSIM_MANAGED_DIR || (MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code');
  const dropIns = files.list(join(folder, DROP_IN_FOLDER)).filter((name) => /^[^.].*\.json$/.test(name));
  return [...dropIns.toReversed().map((name) => join(folder, DROP_IN_FOLDER, name)), join(folder, MANAGED_FILE)];
}

/** Strongest first. */
export function settingsPaths(where: Surroundings): string[] {
  const { cwd, home } = where;
  const user = home === undefined ? [] : [settingsPath('user', where)];
  const inProject =
    cwd === undefined
      ? []
      : [
          settingsPath('local', { ...where, cwd: gitRoot(where) ?? cwd }),
          settingsPath('local', where),
          settingsPath('project', where),
        ];
  // In the home folder, the project's file is the user's.
  const managed = home === undefined ? [] : managedPaths(where);
  return [...new Set([...managed, ...inProject.filter((path) => !user.includes(path)), ...user])];
}

/** The files that the client uses, strongest first, and a sentence for each that it skips. */
export function layersOf(
  where: Surroundings,
  paths = settingsPaths(where),
): { layers: SettingsLayer[]; skipped: string[] } {
  const layers: SettingsLayer[] = [];
  const skipped: string[] = [];
  for (const origin of paths) {
    const [layer] = layerOf(origin, where.files.read(origin), jsonEditor, (place) =>
      skipped.push(`${place}: this is not a valid JSON object, so Claude Code skips the file`),
    );
    if (!layer) continue;
    const { accepted, rejectedKeys } = checkValues(layer.values);
    const keys = rejectedKeys.slice(0, 3).join(', ');
    if (keys && !isManaged(origin)) {
      skipped.push(`${origin} has a value for ${keys} that Claude Code rejects, so it skips the whole file`);
      continue;
    }
    if (keys) skipped.push(`Claude Code rejects the value of ${keys} in ${origin}, and uses the rest of the file`);
    layers.push({ origin, values: accepted });
  }
  return { layers, skipped };
}

/** Only one key in the client's state file matters here. The rest of that file is private. */
export function stateLayer(where: Surroundings): SettingsLayer[] {
  if (where.home === undefined) return [];
  const origin = join(where.env.CLAUDE_CONFIG_DIR || where.home, '.claude.json');
  const text = where.files.read(origin, MAX_STATE_MEGABYTES) ?? '';
  return text.includes('"autoCompactEnabled"')
    ? [{ origin, values: { autoCompactEnabled: parseObject(text)?.autoCompactEnabled } }]
    : [];
}

const MAX_STATE_MEGABYTES = 400;
