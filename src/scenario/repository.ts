import { dirname, sep } from 'node:path';
import picomatch from 'picomatch';
import type { ClientProfile } from '../clients/client.js';
import { CLIENTS, clientWith } from '../clients/index.js';
import type { Config } from '../core/config/config.js';
import { matching, pathFrom } from '../settings/globs.js';
import { type ClientSettings, type InForce, type LoadedFile, sentBytes } from '../settings/in-force.js';
import { DISK, type Files, gitRoot, isWithin, projectFolders, type Surroundings } from '../settings/surroundings.js';
import { fileDigests, nameInRepository, type Unpriced } from '../settings/unpriced.js';
import { InputError } from '../support/errors.js';
import type { JsonObject } from '../support/json.js';
import type { ScenarioKeys } from './language/schema.js';

/** A checkout's files. A private one, such as a file that git ignores, is in nobody else's checkout. */
export interface Checkout extends Files {
  isPrivate?(path: string): boolean;
  /** For a change to a checkout: the unpriced settings before it, from which a removal is priced. */
  earlier?: Unpriced;
}

/** Where a scenario's settings, instruction files and traces come from. */
export interface ScenarioFiles {
  /** The folder that the scenario's paths are relative to. */
  folder: string;
  files: Checkout;
  /** A named file that is missing counts as empty, as it must when a change adds or deletes it. */
  isLenient?: boolean;
  /** A glob among the context's files may match nothing, since a baseline shows that it once did. */
  mayMatchNothing?: boolean;
  /** Gives other paths to read in the place of a scenario's traces. */
  tracePaths?(patterns: string[]): string[];
}

/** What was read from a scenario's `repository`, `settings` and `context.files`. */
export interface FromFiles extends Pick<ClientSettings, 'canOnlySave' | 'loggedServerName'> {
  inForce?: InForce;
  instructions?: LoadedFile[];
  skills?: LoadedFile[];
  unpriced: Unpriced;
  /** Those of the unpriced settings that this work does give a price, with their values. */
  priced?: Record<string, string>;
  subagentModels?: Record<string, string | undefined>;
  /** Why the client skips a whole settings file, by the file's name. */
  skippedFiles?: Record<string, string>;
  /** Where the settings name no model, recorded work stays on its models, or the scenario's `model` hides them. */
  withoutModel?: 'recorded' | 'hidden';
}

/** The model and the skipped files are kept with the unpriced settings, so that both kinds of gate remember them. */
export const MODEL_SETTING = 'the model setting';
export const SKIPPED_PREFIX = 'skipped file ';
export const otherClientPrefix = ({ title }: ClientProfile): string => `settings for ${title} in `;

function contextFiles(patterns: readonly string[], from: ScenarioFiles): LoadedFile[] {
  const paths = patterns.flatMap((pattern) => {
    const found = matching(pattern, from);
    if (found.length === 0 && !from.isLenient && !(from.mayMatchNothing && picomatch.scan(pattern).isGlob))
      throw new InputError(`No file matches ${pattern}. Check the pattern.`);
    return found;
  });
  return [...new Set(paths)].map((path) => ({ path, bytes: sentBytes(from.files.read(path) ?? '') }));
}

/** The top of the git repository that holds a folder, or else the folder. */
export function repositoryTop(folder: string): string {
  return gitRoot({ cwd: folder, home: undefined, env: {}, files: DISK }) ?? folder;
}

/**
 * A repository as everyone has it, seen from a folder in it. A link that leads out of it is not followed, and is
 * added to `outsideLinks`.
 */
export function repositoryAt(cwd: string, files: Checkout, outsideLinks = new Set<string>()): Surroundings {
  const isIgnored = files.isPrivate?.(cwd) === true;
  const root = isIgnored ? cwd : repositoryTop(cwd);
  const top = files.real(root);
  const leadsOut = (path: string): boolean => {
    if (isWithin(top, files.real(path))) return false;
    if (isWithin(root, path) && isWithin(top, files.real(dirname(path)))) outsideLinks.add(path);
    return true;
  };
  const isShared = (path: string): boolean => !leadsOut(path) && (isIgnored || !files.isPrivate?.(path));
  const confined: Files = {
    read: (path, maxMegabytes) => (isShared(path) ? files.read(path, maxMegabytes) : undefined),
    list: (path) => (isShared(path) ? files.list(path) : []),
    exists: (path) => isShared(path) && files.exists(path),
    real: (path) => (leadsOut(path) ? path : files.real(path)),
  };
  return { cwd, root, home: undefined, env: {}, files: confined };
}

/** The project settings of the other clients, which this client's work says nothing about. */
async function otherClientsFiles(own: ClientSettings, where: Surroundings): Promise<Unpriced> {
  const found: Unpriced = {};
  for (const { settings: load, profiles } of CLIENTS) {
    const settings = await load?.();
    if (!settings || settings === own) continue;
    const paths = projectFolders(where).flatMap((cwd) => {
      const { path, otherPaths = [] } = settings.file('project', { ...where, cwd });
      return [path, ...otherPaths];
    });
    Object.assign(
      found,
      fileDigests(paths, where, (name) => otherClientPrefix(profiles[0]) + name),
    );
  }
  return found;
}

/** A sentence about a whole file starts with its path. */
function skippedFilesIn({ ignored }: InForce, { root }: Surroundings): Record<string, string> {
  const start = `${root}${sep}`;
  const sentences = ignored.flatMap((text) => (root && text.startsWith(start) ? text.slice(start.length) : []));
  return Object.fromEntries(
    sentences.map((text) => [/^.*?\.(jsonc?|toml)\b/.exec(text)?.[0].replaceAll('\\', '/') ?? text, text]),
  );
}

/** Never reads the user's settings or the environment. `model` applies where the files name no model. */
export async function readFiles(
  keys: ScenarioKeys,
  profile: string,
  from: ScenarioFiles,
): Promise<(model?: string) => FromFiles> {
  const { repository, settings: file, context } = keys;
  const listed = context?.files && contextFiles(context.files, from);
  if (repository === undefined && file === undefined) return () => ({ instructions: listed, unpriced: {} });
  const owner = clientWith(profile);
  // A custom agent has no settings format, so its `settings` file is read as the first client's.
  const settings = await (owner.settings ?? (file === undefined ? undefined : CLIENTS[0].settings))?.(profile);
  if (!settings)
    throw new InputError(
      `The profile ${profile} has no settings files, so it can't take a repository. Choose a client's profile.`,
    );
  const path = file === undefined ? undefined : pathFrom(from.folder, file);
  const root = repository === undefined ? undefined : pathFrom(from.folder, repository);
  const missing = [path, root].find((one) => one !== undefined && !from.files.exists(one));
  if (missing !== undefined && !from.isLenient)
    throw new InputError(`Cannot read ${missing}: it does not exist. Check the path.`);
  const outsideLinks = new Set<string>();
  const where =
    root === undefined
      ? { cwd: undefined, home: undefined, env: {}, files: from.files }
      : repositoryAt(root, from.files, outsideLinks);
  const isSame = (a: LoadedFile, b: LoadedFile): boolean => from.files.real(a.path) === from.files.real(b.path);
  const loaded = root === undefined ? undefined : settings.instructionFiles(where, 'by the first read');
  const instructions = loaded
    ? [...loaded, ...(listed ?? []).filter((one) => !loaded.some((other) => isSame(one, other)))]
    : listed;
  const paths = path === undefined ? undefined : [path];
  const asSet = settings.resolve(where, undefined, paths);
  const { switchingModel } = asSet;
  // A mix of models has no price, so the work stays where it was before the change.
  const setModel = switchingModel ? from.files.earlier?.[MODEL_SETTING] : asSet.config.model;
  const skippedFiles = skippedFilesIn(asSet, where);
  const found = {
    instructions,
    skills: root === undefined ? undefined : settings.skills(where),
    unpriced: { ...settings.unpriced(where, paths), ...(await otherClientsFiles(settings, where)) },
    subagentModels: settings.subagentModels?.(where),
    skippedFiles,
    canOnlySave: settings.canOnlySave,
    loggedServerName: settings.loggedServerName,
  };
  const marks = [
    ...Array.from(outsideLinks, (link) => `link ${nameInRepository(link, where)}, which leads out of the repository`),
    ...Object.keys(skippedFiles).map((name) => SKIPPED_PREFIX + name),
    ...(switchingModel ? [`the model ${switchingModel}, which mixes two models`] : []),
  ];
  for (const mark of marks) found.unpriced[mark] = 'set';
  if (setModel !== undefined) found.unpriced[MODEL_SETTING] = setModel;
  return (model) => {
    const inUse = model ?? (switchingModel && (setModel ?? settings.resolve(where, undefined, []).model));
    const inForce = inUse === undefined ? asSet : settings.resolve(where, inUse, paths);
    // The scenario named this file, so a value in it that does nothing is a mistake.
    if (path !== undefined && inForce.ignored.length > 0) throw new InputError(`${inForce.ignored[0]}.`);
    return {
      ...found,
      inForce: switchingModel ? { ...inForce, config: { ...inForce.config, model: setModel } } : inForce,
    };
  };
}

/** Splits a config into scenario keys and the parts that have no key. */
export function asKeys({ config, origins, limitTokens }: InForce): { keys: JsonObject; rest: Config } {
  const { model, window, ttl, subagentTtl, subagentModel, ...rest } = config;
  const cache = { ...(ttl && { ttl }), ...(subagentTtl && { subagentTtl }) };
  const keys = { cache, ...(subagentModel && { subagentModel }), ...(origins.window && { policy: { window } }) };
  return { keys, rest: model === undefined ? rest : { ...rest, limitTokens } };
}
