import { basename, dirname, join, resolve } from 'node:path';
import type { Config } from '../../core/config/config.js';
import { maxWindow } from '../../core/replay/profile.js';
import { canonicalModel } from '../../pricing/model-id.js';
import {
  type ClientSettings,
  type Found,
  folderOfScope,
  type InForce,
  type KeyValue,
  type LoadedFile,
  loadedFile,
  requireAllRead,
  splitFound,
} from '../../settings/in-force.js';
import { finderOver, otherKeys, type SettingsLayer } from '../../settings/layers.js';
import { skillsIn } from '../../settings/skill-files.js';
import { firstFileOf, projectFolders, type Surroundings } from '../../settings/surroundings.js';
import { tomlEditor } from '../../settings/toml-editor.js';
import { fileDigests, otherFiles, scriptsOf, type Unpriced, withoutDisabledServers } from '../../settings/unpriced.js';
import { isObject, numberOf, parseObject, positiveOf, stringOf } from '../../support/json.js';
import { type Catalogue, catalogueIn, defaultModelIn, limitsIn } from './catalogue.js';
import { configLayers, configPath } from './config-layers.js';
import { codexFolder } from './folders.js';
import { CODEX, contextWindowOf, DEFAULT_MODEL } from './profile.js';

const LIMIT_KEY = 'model_auto_compact_token_limit';
const PRICED_KEYS = [
  'model',
  LIMIT_KEY,
  'model_context_window',
  'service_tier',
  'project_doc_max_bytes',
  'project_doc_fallback_filenames',
];
/** These change what is asked or shown, and nothing that is sent. */
const HARMLESS_KEYS = [
  'projects',
  'tui',
  'notify',
  'notice',
  'approval_policy',
  'sandbox_mode',
  'history',
  'file_opener',
];
/** The project's instructions are cut off here, unless a key says otherwise. */
const USUAL_MOST_BYTES = 32 * 1024;

/** Keys that were put below a table's heading, where they belong to the table. */
function misplacedKeys({ origin, values }: SettingsLayer): string[] {
  const tables = Object.entries(values).filter(([name]) => name !== 'profiles');
  const holds = (table: unknown, depth: number): boolean =>
    isObject(table) &&
    (LIMIT_KEY in table || (depth < 2 && Object.values(table).some((inner) => holds(inner, depth + 1))));
  return tables.flatMap(([name, table]) =>
    holds(table, 0) ? [`Codex ignores ${LIMIT_KEY} under [${name}] in ${origin}. Move it above the first table`] : [],
  );
}

function catalogueFaults(catalogue: Catalogue | undefined): string[] {
  return catalogue && !catalogue.models
    ? [`${catalogue.path} can't be read as a list of models, so the context windows of Codex's models are not known`]
    : [];
}

function windowKeys({ window }: Config): KeyValue[] {
  return window === undefined ? [] : [{ key: [LIMIT_KEY], value: window }];
}

function resolveConfig(where: Surroundings, inUse?: string, paths?: string[]): InForce {
  const { layers, broken, skipped } = configLayers(where, paths);
  const overridden: string[] = [];
  const find = finderOver(layers, overridden);
  const catalogue = catalogueIn(layers, where);
  const models = catalogue?.models;
  const fromCatalogue = <Value>(value: Value | undefined): Found<Value> | undefined =>
    catalogue && value !== undefined ? { value, origin: `the list of models in ${catalogue.path}` } : undefined;
  const named = find(['model'], stringOf) ?? fromCatalogue(models && defaultModelIn(models));
  const model = inUse ?? named?.value ?? DEFAULT_MODEL;
  const listed = models && limitsIn(models, model);
  const { usual, most } = listed ?? contextWindowOf(canonicalModel(model));
  const stated = find(['model_context_window'], positiveOf) ?? fromCatalogue(listed?.usual);
  const limitTokens = Math.min(stated?.value ?? usual, most);
  const limit = find([LIMIT_KEY], positiveOf) ?? fromCatalogue(listed?.compactAt);
  const [tier, scope, profile] = ['service_tier', `${LIMIT_KEY}_scope`, 'profile'].map((key) => find([key], stringOf));
  // With this scope the limit counts only the growth after the prefix, so it is no window.
  const countsBody = scope?.value === 'body_after_prefix';
  const window = Math.min(limit?.value ?? Infinity, maxWindow(CODEX, limitTokens));
  return {
    model,
    limitTokens,
    ...(catalogue && !models && { isLimitAssumed: true }),
    ...splitFound({
      model: named,
      limitTokens: stated && { ...stated, value: limitTokens },
      window: countsBody ? { value: 'auto', origin: scope.origin } : limit,
      fast: tier && { ...tier, value: tier.value === 'fast' || tier.value === 'priority' },
    }),
    window,
    trigger: window,
    ignored: [
      ...broken,
      ...catalogueFaults(catalogue),
      ...skipped,
      ...layers.flatMap(misplacedKeys),
      ...(profile ? [`Codex won't start with ${profile.origin}. Remove it`] : []),
      ...(countsBody
        ? [
            `compactsim can't model ${scope.origin}, and takes the limit to be the default. Remove it to follow any advice`,
          ]
        : []),
    ],
    overridden,
  };
}

function instructionFiles(where: Surroundings): LoadedFile[] {
  const { layers, isUntrusted } = configLayers(where);
  const find = finderOver(layers);
  const firstIn = (folder: string, others: readonly unknown[] = []): LoadedFile[] =>
    firstFileOf(
      ['AGENTS.override.md', 'AGENTS.md', ...others].map((name) => join(folder, basename(String(name)))),
      where,
    ).map(loadedFile);
  const fallbacks = find(['project_doc_fallback_filenames'], (raw) => (Array.isArray(raw) ? raw : undefined))?.value;
  let room = find(['project_doc_max_bytes'], numberOf)?.value ?? USUAL_MOST_BYTES;
  const inProject = (isUntrusted ? [] : projectFolders(where))
    .flatMap((folder) => firstIn(folder, fallbacks))
    .flatMap((file) => {
      const bytes = Math.min(file.bytes, room);
      room -= bytes;
      return bytes > 0 ? [{ ...file, bytes }] : [];
    });
  return [...(where.home === undefined ? [] : firstIn(codexFolder(where))), ...inProject];
}

function unpricedSettings(where: Surroundings, paths?: string[]): Unpriced {
  const { layers } = configLayers(where, paths);
  const keys = otherKeys(layers, [...PRICED_KEYS, ...HARMLESS_KEYS], 'mcp_servers');
  const hooks = [
    ...layers.map(({ values }) => values.hooks),
    ...projectFolders(where).map((folder) => parseObject(where.files.read(join(folder, '.codex', 'hooks.json')) ?? '')),
  ];
  // Keys such as model_instructions_file hold a path, which is relative to the config file.
  const named = layers.flatMap(({ origin, values }) =>
    Object.entries(values).flatMap(([key, path]) =>
      key.endsWith('_file') && typeof path === 'string' && where.root ? resolve(dirname(origin), path) : [],
    ),
  );
  return {
    ...withoutDisabledServers(keys, layers, 'mcp_servers'),
    ...scriptsOf('a hook', hooks, where, '.codex'),
    // The files in `rules` say which commands need approval.
    ...fileDigests([...named, ...otherFiles(where, '.codex', ['config.toml', 'skills', 'rules'])], where),
  };
}

export const codexSettings: ClientSettings = {
  resolve: resolveConfig,
  instructionFiles,
  skills(where) {
    const inProject = projectFolders(where).flatMap((folder) => [join(folder, '.agents'), join(folder, '.codex')]);
    const inHome = where.home === undefined ? [] : [join(where.home, '.agents'), codexFolder(where)];
    return skillsIn([...inHome, ...inProject], where);
  },
  unpriced: unpricedSettings,
  folder: codexFolder,
  file: (scope, where) => ({ path: configPath(where, folderOfScope('Codex', scope, where)), editor: tomlEditor }),
  keysFor(changes, _, where) {
    const keys = windowKeys(changes);
    const { layers, broken } = configLayers(where);
    if (keys.length > 0) requireAllRead([...broken, ...catalogueFaults(catalogueIn(layers, where))]);
    return keys;
  },
  forTeam: { file: 'managed_config.toml', keysFor: windowKeys },
};
