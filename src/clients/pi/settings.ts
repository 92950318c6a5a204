import { join, resolve } from 'node:path';
import { limitOf } from '../../core/replay/tally.js';
import { canonicalModel } from '../../pricing/model-id.js';
import { PriceList } from '../../pricing/price-list.js';
import {
  CannotSet,
  type ClientSettings,
  digestOf,
  folderOfScope,
  type InForce,
  loadedFile,
  requireAllRead,
  splitFound,
} from '../../settings/in-force.js';
import { jsonEditor } from '../../settings/json-editor.js';
import { finderOver, layerOf, namesAt, otherKeys, type SettingsLayer, splitModelName } from '../../settings/layers.js';
import { skillsIn } from '../../settings/skill-files.js';
import { firstFileOf, foldersDownTo, projectFolders, type Surroundings } from '../../settings/surroundings.js';
import { fileDigests, otherFiles } from '../../settings/unpriced.js';
import { booleanOf, type JsonObject, parseObject, positiveOf, stringOf, valueAt } from '../../support/json.js';
import { piFolder } from './folders.js';
import { DEFAULT_MODEL, PI, USUAL_RESERVE_TOKENS } from './profile.js';
import { limitOfModel } from './settings-models.js';

const PRICED_KEYS = ['defaultProvider', 'defaultModel', 'cacheWarming'];
const HARMLESS_KEYS = [
  'theme',
  'notices',
  'quietStartup',
  'sessionDir',
  'externalEditor',
  'terminal',
  'lastChangelogVersion',
];
const TOKEN_FIELDS = ['reserveTokens', 'keepRecentTokens'];
const CONTEXT_FILES = ['AGENTS.override.md', 'AGENTS.md', 'AGENTS.MD', 'CLAUDE.md', 'CLAUDE.MD'];

function settingsPath(where: Surroundings, folder?: string): string {
  return folder === undefined ? join(piFolder(where), 'settings.json') : resolve(folder, '.pi', 'settings.json');
}

function userFile(where: Surroundings, name: string): JsonObject | undefined {
  return where.home === undefined ? undefined : parseObject(where.files.read(join(piFolder(where), name)) ?? '');
}

/** The nearest decision on the folder or one above it, or else the user's default. */
function isTrusted(where: Surroundings): boolean {
  if (where.root) return true;
  const decisions = userFile(where, 'trust.json');
  const nearest = foldersDownTo(where)
    .map((folder) => valueAt(decisions, [where.files.real(folder)]))
    .findLast((one) => typeof one === 'boolean');
  return nearest ?? userFile(where, 'settings.json')?.defaultProjectTrust === 'always';
}

/** Strongest first. */
function piLayers(where: Surroundings, paths?: string[]): { layers: SettingsLayer[]; skipped: string[] } {
  const skipped: string[] = [];
  const project = where.cwd === undefined ? [] : [settingsPath(where, where.cwd)].filter(where.files.exists);
  const trusted = paths || isTrusted(where) ? project : [];
  if (trusted !== project)
    skipped.push(...project.map((path) => `${path} is in a folder that pi doesn't trust yet, so it skips it`));
  const layers = (paths ?? [...trusted, ...(where.home === undefined ? [] : [settingsPath(where)])]).flatMap((path) =>
    layerOf(path, where.files.read(path), jsonEditor, (place) =>
      skipped.push(`${place}: this is not strict JSON, so pi skips the file`),
    ),
  );
  return { layers, skipped };
}

function overrideKey(name: string, field: string): string[] {
  const { provider, id } = splitModelName(name);
  return ['compaction', 'modelOverrides', `${provider}/${id}`, field];
}

const countOf = (raw: unknown): number | undefined =>
  typeof raw === 'number' && Number.isSafeInteger(raw) && raw >= 0 ? raw : undefined;

/** A model's own value beats the general one, whichever file each is in. */
const keysOf = (name: string, field: string): string[][] => [overrideKey(name, field), ['compaction', field]];

function faultsIn({ origin, values }: SettingsLayer, name: string): string[] {
  return TOKEN_FIELDS.flatMap((field) => keysOf(name, field))
    .filter((key) => valueAt(values, key) !== undefined && countOf(valueAt(values, key)) === undefined)
    .map((key) => `${origin} has no whole number for ${key.join('.')}, which is an error to pi`);
}

function resolvePi(where: Surroundings, inUse?: string, paths?: string[]): InForce {
  const { layers, skipped } = piLayers(where, paths);
  const overridden: string[] = [];
  const find = finderOver(layers, overridden);
  const [provider, named] = ['defaultProvider', 'defaultModel'].map((key) => find([key], stringOf));
  const settingName = named && (provider ? `${provider.value}/${named.value}` : named.value);
  const name = inUse ?? settingName ?? DEFAULT_MODEL;
  const { model, id } = splitModelName(name);
  const { limit: known, faults } = limitOfModel(where, name);
  const limitTokens = known ?? limitOf({ model: canonicalModel(model) }, new PriceList(), PI);
  const [reserve, tailTokens] = TOKEN_FIELDS.map((field) =>
    keysOf(name, field)
      .map((key) => find(key, countOf))
      .find(Boolean),
  );
  const enabled = find(['compaction', 'enabled'], booleanOf);
  const window = Math.max(1, limitTokens - (reserve?.value ?? USUAL_RESERVE_TOKENS));
  const isOff = enabled?.value === false;
  const user = finderOver(layers.filter(({ origin }) => where.home !== undefined && origin === settingsPath(where)));
  return {
    model: id,
    settingName,
    limitTokens,
    isLimitAssumed: known === undefined,
    ...splitFound({
      model: named && { ...named, value: splitModelName(settingName ?? '').model },
      limitTokens: known === undefined ? undefined : { value: known, origin: '' },
      window: isOff ? { value: 'none', origin: enabled.origin } : reserve && { ...reserve, value: window },
      tailTokens,
      ttl: where.env.PI_CACHE_RETENTION === 'long' ? { value: '1h', origin: 'PI_CACHE_RETENTION' } : undefined,
      warming: user(['cacheWarming'], (raw) => (raw === 'off' || raw === 'streaming' ? raw : undefined)),
    }),
    window,
    trigger: isOff ? null : window,
    ignored: [
      ...skipped,
      ...faults,
      ...layers.flatMap((layer) => faultsIn(layer, name)),
      ...(reserve && known !== undefined && reserve.value >= known && !isOff
        ? [
            `pi compacts before every call, since ${reserve.origin} is no less than the context window of ${known}. Lower it, or run --apply`,
          ]
        : []),
    ],
    overridden,
  };
}

const userFolders = (where: Surroundings): string[] => (where.home === undefined ? [] : [piFolder(where)]);
const trustedFolders = (where: Surroundings): string[] =>
  where.cwd !== undefined && isTrusted(where) ? [join(where.cwd, '.pi')] : [];

export const piSettings: ClientSettings = {
  resolve: resolvePi,
  namedModels: (where) => namesAt(piLayers(where).layers, ['compaction', 'modelOverrides']),
  instructionFiles(where) {
    const added = firstFileOf(
      [...trustedFolders(where), ...userFolders(where)].map((folder) => join(folder, 'APPEND_SYSTEM.md')),
      where,
    );
    const folders = new Set([...userFolders(where), ...foldersDownTo(where)]);
    const pathsIn = (folder: string): string[] => CONTEXT_FILES.map((name) => join(folder, name));
    return [...added, ...[...folders].flatMap((folder) => firstFileOf(pathsIn(folder), where))].map(loadedFile);
  },
  skills(where) {
    const shared = [
      ...(where.home === undefined ? [] : [where.home]),
      ...(isTrusted(where) ? projectFolders(where) : []),
    ].map((folder) => join(folder, '.agents'));
    return skillsIn([...userFolders(where), ...trustedFolders(where), ...shared], where);
  },
  unpriced(where, paths) {
    const { layers } = piLayers(where, paths);
    const tail = finderOver(layers)(['compaction', 'keepRecentTokens'], positiveOf);
    return {
      ...otherKeys(layers, [...PRICED_KEYS, ...HARMLESS_KEYS, 'compaction'], 'mcpServers'),
      ...(tail && { 'compaction.keepRecentTokens': digestOf(tail.value) }),
      ...fileDigests(otherFiles(where, '.pi', ['settings.json', 'APPEND_SYSTEM.md', 'skills']), where),
    };
  },
  folder: piFolder,
  file: (scope, where) => ({ path: settingsPath(where, folderOfScope('pi', scope, where)), editor: jsonEditor }),
  keysFor({ window }, name, where) {
    if (typeof window !== 'number') return [];
    const { limit, faults } = limitOfModel(where, name);
    requireAllRead(faults);
    const key = overrideKey(name, 'reserveTokens');
    // A reserve worked out from the wrong window could make pi compact before every call.
    if (limit === undefined)
      throw new CannotSet(
        `The context window that pi gives this model is not known. Set ${key.join('.')} to that window less ${window}.`,
      );
    return [{ key, value: limit - window }];
  },
  forTeam: { file: '.pi/settings.json' },
};
