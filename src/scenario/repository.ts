import { dirname, relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { CLIENTS, clientWith } from '../clients/index.js';
import type { Config } from '../core/config/config.js';
import { matching, pathFrom } from '../settings/globs.js';
import { type InForce, type LoadedFile, sentBytes } from '../settings/in-force.js';
import { type Files, isWithin, type Surroundings } from '../settings/surroundings.js';
import { InputError } from '../support/errors.js';
import type { JsonObject } from '../support/json.js';
import type { ScenarioKeys } from './language/schema.js';

/** A checkout's files. A private one, such as a file that git ignores, is in nobody else's checkout. */
export interface Checkout extends Files {
  isPrivate?(path: string): boolean;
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
export interface FromFiles {
  inForce?: InForce;
  instructions?: LoadedFile[];
  skills?: LoadedFile[];
  unpriced: Record<string, string>;
}

function contextFiles(patterns: readonly string[], from: ScenarioFiles): LoadedFile[] {
  const paths = patterns.flatMap((pattern) => {
    const found = matching(pattern, from);
    if (found.length === 0 && !from.isLenient && !(from.mayMatchNothing && picomatch.scan(pattern).isGlob))
      throw new InputError(`No file matches ${pattern}. Check the pattern.`);
    return found;
  });
  return [...new Set(paths)].map((path) => ({ path, bytes: sentBytes(from.files.read(path) ?? '') }));
}

/** A repository as everyone has it. A link that leads out of it is not followed, and is added to `outsideLinks`. */
export function repositoryAt(root: string, files: Checkout, outsideLinks = new Set<string>()): Surroundings {
  const top = files.real(root);
  const hasPrivateFiles = files.isPrivate?.(root) === false;
  const leadsOut = (path: string): boolean => {
    if (isWithin(top, files.real(path))) return false;
    if (isWithin(root, path) && isWithin(top, files.real(dirname(path)))) outsideLinks.add(path);
    return true;
  };
  const isShared = (path: string): boolean => !leadsOut(path) && !(hasPrivateFiles && files.isPrivate?.(path));
  const confined: Files = {
    read: (path) => (isShared(path) ? files.read(path) : undefined),
    list: (path) => (isShared(path) ? files.list(path) : []),
    exists: (path) => isShared(path) && files.exists(path),
    real: (path) => (leadsOut(path) ? path : files.real(path)),
  };
  return { cwd: root, root, home: undefined, env: {}, files: confined };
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
  const settings = await (owner.settings ?? (file === undefined ? undefined : CLIENTS[0].settings))?.();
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
  const loaded = root === undefined ? undefined : settings.instructionFiles(where);
  const instructions = loaded
    ? [...loaded, ...(listed ?? []).filter((one) => !loaded.some((other) => isSame(one, other)))]
    : listed;
  const paths = path === undefined ? undefined : [path];
  const found = {
    instructions,
    skills: root === undefined ? undefined : settings.skills(where),
    unpriced: settings.unpriced(where, paths),
  };
  for (const link of outsideLinks)
    found.unpriced[`link ${relative(root ?? '', link).replaceAll(sep, '/')}, which leads out of the repository`] =
      'set';
  return (model) => {
    const inForce = settings.resolve(where, model, paths);
    // The scenario named this file, so a value in it that does nothing is a mistake.
    if (path !== undefined && inForce.ignored.length > 0) throw new InputError(`${inForce.ignored[0]}.`);
    return { ...found, inForce };
  };
}

/** Splits a config into scenario keys and the parts that have no key. */
export function asKeys({ config, origins, limitTokens }: InForce): { keys: JsonObject; rest: Config } {
  const { model, window, ttl, subagentTtl, subagentModel, ...rest } = config;
  const cache = { ...(ttl && { ttl }), ...(subagentTtl && { subagentTtl }) };
  const keys = { cache, ...(subagentModel && { subagentModel }), ...(origins.window && { policy: { window } }) };
  return { keys, rest: model === undefined ? rest : { ...rest, limitTokens } };
}
