import { basename, join, relative, resolve, sep } from 'node:path';
import { isObject, valueAt } from '../support/json.js';
import { digestOf } from './in-force.js';
import type { SettingsLayer } from './layers.js';
import { filesBelow, isWithin, projectFolders, type Surroundings } from './surroundings.js';

/**
 * Settings that no replay can price, by name, each with a digest of its value. A part of something else is named
 * "PART of WHOLE", as in "model of subagent reviewer".
 */
export type Unpriced = Record<string, string>;

export const SERVER_PREFIX = 'MCP server ';
export const PROSE_PREFIX = 'prose of ';
export const subagentModelName = (subagent: string): string => `model of subagent ${subagent}`;

/** A hook can be a compiled program, which is far larger than any file of settings. */
export const MAX_SCRIPT_MEGABYTES = 400;
const EFFORT_LEVELS = ['off', 'none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];
const NEVER_LOADED =
  /^(README(\.md)?|LICENSE(\.\w+)?|\.git(ignore|attributes|keep)?|\.DS_Store|node_modules|__pycache__)$/i;

export function digests(entries: readonly (readonly [name: string, value: unknown])[]): Unpriced {
  return Object.fromEntries(entries.flatMap(([name, value]) => (value === undefined ? [] : [[name, digestOf(value)]])));
}

export const serversIn = (unpriced: Unpriced): string[] =>
  Object.keys(unpriced).flatMap((name) => (name.startsWith(SERVER_PREFIX) ? name.slice(SERVER_PREFIX.length) : []));

/** For clients in which `enabled: false` switches a server off. */
export function withoutDisabledServers(unpriced: Unpriced, layers: SettingsLayer[], serversKey: string): Unpriced {
  const isOff = (server: string): boolean =>
    layers.map(({ values }) => valueAt(values, [serversKey, server, 'enabled'])).find((on) => on !== undefined) ===
    false;
  const off = serversIn(unpriced).flatMap((server) => (isOff(server) ? SERVER_PREFIX + server : []));
  return Object.fromEntries(Object.entries(unpriced).filter(([name]) => !off.includes(name)));
}

/** An effort that is not set depends on the model and the person, and can be anything from low up. */
export function lowersEffort(name: string, before = digestOf('low'), after = digestOf('max')): boolean {
  const [from, to] = [before, after].map((digest) => EFFORT_LEVELS.findIndex((level) => digestOf(level) === digest));
  return /effort|ThinkingLevel/i.test(name) && to >= 0 && to <= from;
}

export function nameInRepository(path: string, { root, cwd }: Surroundings): string {
  return relative(root ?? cwd ?? '', path).replaceAll(sep, '/');
}

export function fileDigests(paths: string[], where: Surroundings, named = (path: string): string => path): Unpriced {
  return digests(
    paths.map((path) => [
      named(nameInRepository(path, where)),
      where.files.read(path, MAX_SCRIPT_MEGABYTES)?.replaceAll('\r\n', '\n'),
    ]),
  );
}

/** The files in a client's folder, such as `.claude`, in the project. `known` names entries to leave out. */
export function otherFiles(where: Surroundings, clientFolder: string, known: readonly string[]): string[] {
  const { files } = where;
  const list = (folder: string): string[] => files.list(folder).filter((name) => !NEVER_LOADED.test(name));
  return projectFolders(where).flatMap((project) => {
    const folder = join(project, clientFolder);
    const isKnown = (name: string): boolean => known.includes(name);
    return filesBelow(folder, {
      ...files,
      list: (path) => list(path).filter((name) => path !== folder || !isKnown(name)),
    });
  });
}

function commandsIn(value: unknown, isCommand = false): string[] {
  if (typeof value === 'string') return isCommand ? [value] : [];
  if (Array.isArray(value)) return value.flatMap((item) => commandsIn(item, isCommand));
  return isObject(value)
    ? Object.entries(value).flatMap(([key, inner]) => commandsIn(inner, key === 'command' || key === 'args'))
    : [];
}

/** A leading variable or substitution, such as `$CLAUDE_PROJECT_DIR/`, is taken for the project's folder. */
const PROJECT_FOLDER = /(?:\$\w+|\$\{[^}]*\}|\$\([^)]*\)|%\w+%)"?[/\\]/g;
const WORD = /"([^"]*)"|'([^']*)'|[^\s"';&|<>()=]+/g;

/** The paths in the repository that the `command` and `args` within a value may name. */
export function pathsRunBy(value: unknown, where: Surroundings): string[] {
  const words = commandsIn(value).flatMap((command) => {
    const plain = command.replace(PROJECT_FOLDER, (start) => (start.includes('"') ? '"' : ''));
    const quoted = Array.from(plain.matchAll(WORD), ([word, double, single]) => double ?? single ?? word);
    return [plain, ...quoted, ...plain.split(/[\s"']+/)];
  });
  const folders = projectFolders(where);
  const paths = words.flatMap((word) =>
    /^[^\0\n]{1,200}$/.test(word) ? folders.map((one) => resolve(one, word)) : [],
  );
  return [...new Set(paths)].filter((path) => isWithin(folders[0], path) && basename(path) !== 'package.json');
}

/** The scripts that a hook or a server runs. Those in `clientFolder` are left to `otherFiles`. */
export function scriptsOf(owner: string, value: unknown, where: Surroundings, clientFolder: string): Unpriced {
  const paths = pathsRunBy(value, where).filter(
    (path) => !nameInRepository(path, where).split('/').includes(clientFolder),
  );
  return fileDigests(paths, where, (path) => `script ${path} of ${owner}`);
}
