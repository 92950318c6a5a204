import { type Dirent, existsSync, readdirSync, type Stats, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { globSync, isDynamicPattern } from 'tinyglobby';
import { fileError, InputError } from '../support/errors.js';

export interface LogFile {
  path: string;
  bytes: number;
  /** Known for a file that was found in a folder. */
  modifiedMilliseconds?: number;
  /** The user named it, so it is an error for it to be unreadable or unknown. */
  named: boolean;
  /** Standard input or a pipe, which can be read only once. */
  piped?: boolean;
  /** Changes whenever the file does. One that was written a moment ago has none. */
  stamp?: string;
}

export const STDIN = '-';
const LOG_PATTERN = '**/*.{jsonl,ndjson,json,jsonl.record,log,csv,tsv,gz,zst,db}';
/** The pi-subagents extension keeps a second copy of its sessions' calls in `subagent-artifacts`. */
const NEVER_LOGS = [
  '**/node_modules/**',
  '**/.git/**',
  '**/*.meta.json',
  '**/tool-results/**',
  '**/subagent-artifacts/**',
];
const FINE_TICK_MILLISECONDS = 50;
const COARSE_TICK_MILLISECONDS = 2000;

function statOf(path: string): Stats {
  try {
    return statSync(path);
  } catch (error) {
    throw fileError('read', path, error);
  }
}

/** A second write within one tick of the file system's clock would leave the times as they are. */
function stampOf({ dev, ino, size, mtimeMs, ctimeMs }: Stats, named: boolean): string | undefined {
  const tickMilliseconds = mtimeMs % 1000 === 0 ? COARSE_TICK_MILLISECONDS : FINE_TICK_MILLISECONDS;
  const isSettled = Math.abs(Date.now() - Math.max(mtimeMs, ctimeMs)) > tickMilliseconds;
  return isSettled ? `${dev} ${ino} ${size} ${mtimeMs} ${ctimeMs} ${named}` : undefined;
}

function foundFile(path: string): LogFile {
  try {
    const stats = statSync(path);
    return { path, bytes: stats.size, named: false, stamp: stampOf(stats, false), modifiedMilliseconds: stats.mtimeMs };
  } catch {
    // Reading it will fail too, and count it.
    return { path, bytes: 0, named: false };
  }
}

function filesIn(folder: string): LogFile[] {
  // The library passes over a folder that it can't open. Listing it as a file gets it counted as unreadable.
  const unopened: string[] = [];
  const listFolder = (path: string, options: { withFileTypes: true }): Dirent[] => {
    try {
      return readdirSync(path, options);
    } catch (error) {
      unopened.push(path);
      throw error;
    }
  };
  const fs = { readdirSync: listFolder as typeof readdirSync };
  const found = globSync(LOG_PATTERN, {
    cwd: folder,
    absolute: true,
    dot: true,
    ignore: NEVER_LOGS,
    caseSensitiveMatch: false,
    fs,
  });
  return [...found, ...unopened].map(foundFile);
}

/** The files that a glob matches, or the path itself. A glob that matches nothing is an error. */
export function expandGlob(pattern: string, cwd: string): string[] {
  const literal = resolve(cwd, pattern);
  const glob = process.platform === 'win32' ? pattern.replaceAll('\\', '/') : pattern;
  if (existsSync(literal) || !isDynamicPattern(glob)) return [literal];
  const matches = globSync(glob, { cwd, absolute: true, dot: true, ignore: ['**/node_modules/**'] });
  if (matches.length === 0) throw new InputError(`No file matches ${pattern}. Check the pattern.`);
  return matches.sort();
}

function filesAt(path: string): LogFile[] {
  const stats = statOf(path);
  if (stats.isDirectory()) return filesIn(path);
  const piped = !stats.isFile();
  return [{ path, bytes: stats.size, named: true, piped, stamp: piped ? undefined : stampOf(stats, true) }];
}

/** Every log under the given files, folders and globs. Largest first. */
export function discover(paths: readonly string[], cwd: string): LogFile[] {
  const files = paths.flatMap((path) =>
    path === STDIN ? [{ path, bytes: 0, named: true, piped: true }] : expandGlob(path, cwd).flatMap(filesAt),
  );
  const distinct = new Map(files.map((file) => [file.path, file]));
  return [...distinct.values()].sort((a, b) => b.bytes - a.bytes);
}
