import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { InputError } from './errors.js';

/** Where this run's report will go. Every other read and write is checked against it. */
let output: { path: string; identity: string; wasFound: boolean } | undefined;

/** The path with its links followed, as far as it exists. */
export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    const absolute = resolve(path);
    return dirname(absolute) === absolute ? absolute : join(realPath(dirname(absolute)), basename(absolute));
  }
}

/** Equal for two paths to one file, through any kind of link, and whether or not it exists yet. */
function identityOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { bigint: true });
    return stats.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
  } catch {
    return realPath(path);
  }
}

export function reserveOutput(path: string): void {
  const identity = identityOf(path);
  output = identity === undefined ? undefined : { path, identity, wasFound: false };
}

/** Ends the reservation so that the report can be written. True if the file was among those found in a folder of logs. */
export function releaseOutput(): boolean {
  const wasFound = output?.wasFound === true;
  output = undefined;
  return wasFound;
}

export class OverwriteError extends InputError {
  constructor(path: string) {
    super(`${path} is an input, and compactsim never overwrites one. Choose another --output.`);
  }
}

/** Returns an `InputError` instead of throwing it, for a fault that may not matter. An `OverwriteError` is still thrown. */
export function orFault<Result>(attempt: () => Result): Result | InputError {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof InputError && !(error instanceof OverwriteError)) return error;
    throw error;
  }
}

/** Call before reading or writing any file. */
export function guard(path: string): void {
  if (output && identityOf(path) === output.identity) throw new OverwriteError(output.path);
}

/** Whether to read a log. One that was only found in a folder may be an earlier report, which shows at the end. */
export function admit(path: string, named: boolean): boolean {
  if (named) guard(path);
  if (!output || identityOf(path) !== output.identity) return true;
  output.wasFound = true;
  return false;
}
