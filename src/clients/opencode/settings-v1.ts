import { join } from 'node:path';
import { canonicalModel } from '../../pricing/model-id.js';
import { matching } from '../../settings/globs.js';
import {
  CannotSet,
  type ClientSettings,
  folderOfScope,
  type InForce,
  type LoadedFile,
  loadedFile,
  requireAllRead,
} from '../../settings/in-force.js';
import { jsoncEditor } from '../../settings/json-editor.js';
import { type Finder, finderOver, namesAt, otherKeys, splitModelName } from '../../settings/layers.js';
import { skillsIn } from '../../settings/skill-files.js';
import { type Files, firstFileOf, projectFolders, type Surroundings } from '../../settings/surroundings.js';
import { digests, fileDigests, otherFiles, withoutDisabledServers } from '../../settings/unpriced.js';
import {
  arrayOf,
  booleanOf,
  isObject,
  type JsonObject,
  numberOf,
  objectOf,
  parseObject,
  positiveOf,
  stringOf,
  valueAt,
} from '../../support/json.js';
import { isOn, type Major, opencodeConfigFile, opencodeLayers, searchedFolders } from './config-layers.js';
import { cacheFolder, configFolder } from './folders.js';
import { inForceFor } from './in-force.js';
import {
  DEFAULT_MODEL,
  type Limit,
  MOST_OUTPUT_TOKENS,
  OPENCODE,
  reserveOf,
  triggerUnder,
  usualLimit,
} from './profile.js';

const KNOWN_KEYS = [
  '$schema',
  'model',
  'provider',
  'compaction',
  'theme',
  'keybinds',
  'tui',
  'share',
  'autoupdate',
  'username',
  'formatter',
  'watcher',
];
const MAX_OPTION_DEPTH = 10;
const MAX_CATALOGUE_MEGABYTES = 100;
const OUTPUT_VARIABLE = 'OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX';

function limitKey(name: string): string[] {
  const { provider, id } = splitModelName(name);
  return ['provider', provider, 'models', id, 'limit'];
}

interface Catalogue {
  providers?: JsonObject;
  faults: string[];
}

const catalogues = new WeakMap<Files, Catalogue>();

/** The list of models that the client fetched. It is large, so it is parsed once. */
export function catalogueOf(where: Surroundings): Catalogue {
  const { files, env, home } = where;
  if (home === undefined) return { faults: [] };
  const known = catalogues.get(files);
  if (known) return known;
  const path = env.OPENCODE_MODELS_PATH || join(cacheFolder(where), 'models.json');
  const text = files.read(path, MAX_CATALOGUE_MEGABYTES) ?? '';
  const providers = parseObject(text);
  const faults =
    text.trim() && !providers ? [`${path} is not valid JSON, so the limits of OpenCode's models are not known`] : [];
  catalogues.set(files, { providers, faults });
  return { providers, faults };
}

/** The room that the client leaves for one answer. */
function outputOf({ output }: Limit, { env }: Surroundings): number {
  const most = Number(env[OUTPUT_VARIABLE]);
  return Math.min(output, Number.isInteger(most) && most > 0 ? most : MOST_OUTPUT_TOKENS);
}

function reserveHere(limit: Limit, where: Surroundings, reserved?: number): number {
  return reserveOf({ ...limit, output: outputOf(limit, where) }, reserved);
}

function triggerHere(limit: Limit, where: Surroundings, reserved?: number): number {
  return limit.input
    ? triggerUnder(limit, reserveHere(limit, where, reserved))
    : Math.max(1, limit.context - outputOf(limit, where));
}

/** A model's limits before any config: from the list that the client fetched, or else those that it ships. */
export function listedLimit(where: Surroundings, name: string): Limit | undefined {
  const { provider, id } = splitModelName(name);
  const listed = objectOf(valueAt(catalogueOf(where).providers, [provider, 'models', id, 'limit']));
  const [context, input, output] = [listed.context, listed.input, listed.output].map(positiveOf);
  return context && output ? { context, input, output } : usualLimit(provider, canonicalModel(id));
}

function limitsOf(
  where: Surroundings,
  name: string,
  find: Finder,
): { listed?: Limit; effective?: Limit; origin?: string; reserved?: number } {
  const listed = listedLimit(where, name);
  const [context, input, output] = ['context', 'input', 'output'].map((key) =>
    find([...limitKey(name), key], positiveOf),
  );
  const reserved = find(['compaction', 'reserved'], numberOf);
  const effective =
    context && output ? { context: context.value, input: input?.value ?? listed?.input, output: output.value } : listed;
  return {
    listed,
    effective,
    origin:
      (input ?? context ?? (effective?.input ? reserved : undefined))?.origin ??
      (effective && triggerHere(effective, where) !== triggerUnder(effective) ? OUTPUT_VARIABLE : undefined),
    reserved: reserved?.value,
  };
}

function resolveOpencode(where: Surroundings, inUse?: string, paths?: string[]): InForce {
  const { layers, skipped } = opencodeLayers(where, paths);
  const overridden: string[] = [];
  const find = finderOver(layers, overridden);
  const named = find(['model'], stringOf);
  const name = inUse ?? named?.value ?? DEFAULT_MODEL;
  const { listed, effective, origin, reserved } = limitsOf(where, name, find);
  const trigger = effective && triggerHere(effective, where, reserved);
  const listedTrigger = listed && triggerHere(listed, where);
  const auto = find(['compaction', 'auto'], booleanOf);
  const off = isOn(where, 'OPENCODE_DISABLE_AUTOCOMPACT')
    ? 'OPENCODE_DISABLE_AUTOCOMPACT'
    : auto?.value === false
      ? auto.origin
      : undefined;
  return {
    ...inForceFor(
      OPENCODE,
      { name, named, trigger, listedTrigger, origin, off },
      { tailTokens: find(['compaction', 'preserve_recent_tokens'], numberOf) },
    ),
    ignored: [
      ...skipped,
      ...catalogueOf(where).faults,
      ...(reserved !== undefined && !effective?.input
        ? ['OpenCode ignores compaction.reserved for a model with no limit.input']
        : []),
    ],
    overridden,
  };
}

export function instructionFiles(where: Surroundings, major: Major): LoadedFile[] {
  const { home, files } = where;
  const folders = searchedFolders(where);
  const skipsClaudes =
    isOn(where, 'OPENCODE_DISABLE_CLAUDE_CODE') || isOn(where, 'OPENCODE_DISABLE_CLAUDE_CODE_PROMPT');
  const isRead = (path: string): boolean => !(skipsClaudes && path.endsWith('CLAUDE.md'));
  const userFiles =
    home === undefined
      ? []
      : firstFileOf([join(configFolder(where), 'AGENTS.md'), join(home, '.claude', 'CLAUDE.md')].filter(isRead), where);
  // The first of these names that is anywhere in the project is the only one read.
  const project =
    ['AGENTS.md', 'CLAUDE.md', 'CONTEXT.md']
      .filter(isRead)
      .map((name) => folders.flatMap((folder) => firstFileOf([join(folder, name)], where)))
      .find((found) => found.length > 0) ?? [];
  const patterns = opencodeLayers(where, undefined, major)
    .layers.flatMap(({ values }) => arrayOf(values.instructions).map(String))
    .filter((pattern) => !/^https?:/.test(pattern) && (home !== undefined || !/^[~/]/.test(pattern)));
  const named = patterns
    .flatMap((pattern) => folders.flatMap((folder) => matching(pattern, { folder, files })))
    .flatMap((path) => firstFileOf([path], where));
  return [...new Map([...userFiles, ...project, ...named].map((file) => [file.path, loadedFile(file)])).values()];
}

/** Every value under `provider`, such as a model's effort, apart from the limits, which are priced, and the titles. */
function providerOptions(value: unknown, key: string): [string, unknown][] {
  if (/\.(limit|name)$/.test(key)) return [];
  return isObject(value) && key.split('.').length < MAX_OPTION_DEPTH
    ? Object.entries(value).flatMap(([name, inner]) => providerOptions(inner, `${key}.${name}`))
    : [[key, value]];
}

export function unpricedIn(where: Surroundings, paths: string[] | undefined, major: Major): Record<string, string> {
  const { layers } = opencodeLayers(where, paths, major);
  const compaction = Object.assign({}, ...layers.toReversed().map(({ values }) => values.compaction));
  const pricedKeys = ['auto', 'reserved', ...(major === 2 ? ['buffer'] : [])];
  const rest = Object.fromEntries(Object.entries(compaction).filter(([key]) => !pricedKeys.includes(key)));
  const blocks = major === 2 ? ['provider', 'providers'] : ['provider'];
  const keys = otherKeys([...layers, { origin: '', values: rest }], [...KNOWN_KEYS, ...blocks, 'instructions'], 'mcp');
  const priced = instructionFiles(where, major).map(({ path }) => path);
  const others = otherFiles(where, '.opencode', ['opencode.json', 'opencode.jsonc', 'skills', 'themes', 'plans']);
  return {
    ...withoutDisabledServers(keys, layers, 'mcp'),
    ...digests(
      layers
        .toReversed()
        .flatMap(({ values }) =>
          blocks.flatMap((block) =>
            block === 'provider' || block in values ? providerOptions(values[block], block) : [],
          ),
        ),
    ),
    ...fileDigests(
      others.filter((path) => !priced.includes(path)),
      where,
    ),
  };
}

export const version1Settings: ClientSettings = {
  resolve: resolveOpencode,
  namedModels(where) {
    const { layers } = opencodeLayers(where);
    return namesAt(layers, ['provider']).flatMap((provider) =>
      namesAt(layers, ['provider', provider, 'models']).map((id) => `${provider}/${id}`),
    );
  },
  instructionFiles: (where) => instructionFiles(where, 1),
  skills(where) {
    const { home } = where;
    const within = (folder: string): string[] => ['.opencode', '.claude', '.agents'].map((name) => join(folder, name));
    const folders = [
      ...(home === undefined ? [] : [configFolder(where), ...within(home)]),
      ...projectFolders(where).flatMap(within),
    ];
    return skillsIn(folders, where);
  },
  unpriced: (where, paths) => unpricedIn(where, paths, 1),
  folder: configFolder,
  file: (scope, where) => ({
    ...opencodeConfigFile(where, folderOfScope('OpenCode', scope, where)),
    editor: jsoncEditor,
  }),
  keysFor({ window }, name, where) {
    if (typeof window !== 'number') return [];
    const { layers, skipped } = opencodeLayers(where);
    requireAllRead([...skipped, ...catalogueOf(where).faults]);
    const { effective, reserved } = limitsOf(where, name, finderOver(layers));
    if (!effective)
      throw new CannotSet(
        `The limits that OpenCode gives this model are not known. Set ${limitKey(name).join('.')} to its context and output, and run again.`,
      );
    // The client won't start with a limit that lacks either of the other two.
    const limit = {
      context: effective.context,
      input: window + reserveHere(effective, where, reserved),
      output: effective.output,
    };
    return Object.entries(limit).map(([key, value]) => ({
      key: [...limitKey(name), key],
      value,
      isCompanion: key !== 'input',
    }));
  },
  forTeam: { file: 'opencode.json' },
};
