import { join, resolve } from 'node:path';
import type { Scope } from '../../../settings/in-force.js';
import { jsonEditor } from '../../../settings/json-editor.js';
import { layerOf, type SettingsLayer } from '../../../settings/layers.js';
import { gitRoot, type Surroundings } from '../../../settings/surroundings.js';
import { isObject, parseObject } from '../../../support/json.js';
import { claudeFolder } from '../folders.js';

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

const isList = Array.isArray;
const isA =
  (type: string) =>
  (value: unknown): boolean =>
    typeof value === type;

/** Known keys whose wrong type makes the client skip the whole file. It knows more than these. */
const TYPES: Record<string, (value: unknown) => boolean> = {
  model: isA('string'),
  env: isObject,
  permissions: isObject,
  statusLine: isObject,
  claudeMdExcludes: (value) => isList(value) && value.every(isA('string')),
  autoCompactEnabled: isA('boolean'),
  idleCompaction: isA('boolean'),
  fastMode: isA('boolean'),
  alwaysThinkingEnabled: isA('boolean'),
  includeCoAuthoredBy: isA('boolean'),
  cleanupPeriodDays: isA('number'),
};

export function settingsPath(scope: Scope, where: Surroundings): string {
  if (scope === 'user') return join(claudeFolder(where), 'settings.json');
  return resolve(where.cwd ?? '', '.claude', scope === 'local' ? 'settings.local.json' : 'settings.json');
}

function managedPaths({ env, files }: Surroundings): string[] {
  const folder = env.COMPACTSIM_MANAGED_DIR || (MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code');
  const dropIns = files.list(join(folder, 'managed-settings.d')).filter((name) => name.endsWith('.json'));
  return [
    ...dropIns.toReversed().map((name) => join(folder, 'managed-settings.d', name)),
    join(folder, 'managed-settings.json'),
  ];
}

/** Strongest first. */
export function settingsPaths(where: Surroundings): string[] {
  const { cwd, home } = where;
  const user = home === undefined ? [] : [settingsPath('user', where)];
  const own =
    cwd === undefined
      ? []
      : [
          settingsPath('local', { ...where, cwd: gitRoot(where) ?? cwd }),
          settingsPath('local', where),
          settingsPath('project', where),
        ];
  // In the home folder, the project's file is the user's.
  return [
    ...new Set([
      ...(home === undefined ? [] : managedPaths(where)),
      ...own.filter((path) => !user.includes(path)),
      ...user,
    ]),
  ];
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
    const mistyped = Object.keys(TYPES).find(
      (key) => layer.values[key] !== undefined && !TYPES[key](layer.values[key]),
    );
    if (mistyped)
      skipped.push(`${origin} has the wrong type of value for ${mistyped}, so Claude Code skips the whole file`);
    else layers.push(layer);
  }
  return { layers, skipped };
}

/** The one key of the client's own state that matters here. The rest of that file is private. */
export function stateLayer(where: Surroundings): SettingsLayer[] {
  if (where.home === undefined) return [];
  const origin = join(where.env.CLAUDE_CONFIG_DIR || where.home, '.claude.json');
  const text = where.files.read(origin, MAX_STATE_MEGABYTES) ?? '';
  return text.includes('"autoCompactEnabled"')
    ? [{ origin, values: { autoCompactEnabled: parseObject(text)?.autoCompactEnabled } }]
    : [];
}

const MAX_STATE_MEGABYTES = 400;
