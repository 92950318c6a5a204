import { accessSync, constants, existsSync, readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { guard, realPath } from '../support/output-guard.js';
import { readText } from '../support/read-text.js';

const MAX_FILE_MEGABYTES = 20;

/** Files as a client would find them: on disk, in a git ref, or as a change would leave them. */
export interface Files {
  /** Undefined for anything but a file that can be read. */
  read(path: string, maxMegabytes?: number): string | undefined;
  exists(path: string): boolean;
  /** The names in a folder, in order. */
  list(folder: string): string[];
  /** The path with its links followed. */
  real(path: string): string;
}

/** Everything that a client's settings depend on. */
export interface Surroundings {
  /** Undefined gives what applies outside any project. */
  cwd: string | undefined;
  /** Undefined leaves out the user's and the machine's files. */
  home: string | undefined;
  env: Readonly<Record<string, string | undefined>>;
  files: Files;
  /** Set to look at one repository alone: it is trusted, and nothing above it is read. */
  root?: string;
}

export const DISK: Files = {
  read(path, maxMegabytes = MAX_FILE_MEGABYTES) {
    guard(path);
    try {
      accessSync(path, constants.R_OK);
    } catch {
      return undefined;
    }
    return statSync(path).isFile() ? readText(path, maxMegabytes) : undefined;
  },
  exists: existsSync,
  list(folder) {
    try {
      return readdirSync(folder).sort();
    } catch {
      return [];
    }
  },
  real: realPath,
};

export function thisMachine(cwd?: string): Surroundings {
  return { cwd, home: homedir(), env: process.env, files: DISK };
}

/** For working out what to write: a file that is there but can't be read is an error, not an empty file. */
export const STRICT_DISK: Files = {
  ...DISK,
  read: (path, maxMegabytes = MAX_FILE_MEGABYTES) => (existsSync(path) ? readText(path, maxMegabytes) : undefined),
};

export function withFile(where: Surroundings, path: string, text: string): Surroundings {
  const { files } = where;
  const isIt = (other: string): boolean => files.real(other) === files.real(path);
  const changed: Files = {
    ...files,
    read: (other, maxMegabytes) => (isIt(other) ? text : files.read(other, maxMegabytes)),
    exists: (other) => isIt(other) || files.exists(other),
  };
  return { ...where, files: changed };
}

/** A path with its leading `~` spelt out. */
export function withHome(path: string, home: string): string {
  return path.replace(/^~(?=$|[/\\])/, () => home);
}

/** The first of some files that holds anything, as a list of one or none. */
export function firstFileOf(paths: readonly string[], { files }: Surroundings): { path: string; text: string }[] {
  const path = paths.find((one) => files.read(one)?.trim());
  return path === undefined ? [] : [{ path, text: files.read(path) ?? '' }];
}

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The working folder and those above it, outermost first. */
export function foldersDownTo({ cwd, root }: Surroundings): string[] {
  const folders = cwd === undefined ? [] : [cwd];
  while (folders.length > 0 && folders[0] !== root && dirname(folders[0]) !== folders[0])
    folders.unshift(dirname(folders[0]));
  return folders;
}

export function gitRoot(where: Surroundings): string | undefined {
  return where.root ?? foldersDownTo(where).findLast((folder) => where.files.exists(join(folder, '.git')));
}

/** The folders from the git root down to the working folder, or that alone outside a repository. */
export function projectFolders(where: Surroundings): string[] {
  const folders = foldersDownTo(where);
  return folders.slice(folders.indexOf(gitRoot(where) ?? where.cwd ?? ''));
}

/** Every file below a folder. A folder that links lead back to is gone through once. */
export function filesBelow(folder: string, files: Files, seen = new Set<string>()): string[] {
  if (seen.has(files.real(folder))) return [];
  seen.add(files.real(folder));
  return files.list(folder).flatMap((name) => {
    const path = join(folder, name);
    return files.list(path).length > 0 ? filesBelow(path, files, seen) : [path];
  });
}
