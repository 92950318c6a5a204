import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import type { Checkout } from '../../scenario/repository.js';
import { DISK, isWithin } from '../../settings/surroundings.js';
import { errorCode, InputError } from '../../support/errors.js';
import { realPath } from '../../support/output-guard.js';

const MAX_OUTPUT_BYTES = 2 ** 30;

class NoGit extends InputError {}

/** Use only git's plumbing commands, which never run a repository's filters, hooks or pager. */
export function git(args: string[], cwd: string): { ok: boolean; output: Buffer } {
  const { error, status, stdout } = spawnSync('git', args, {
    cwd,
    maxBuffer: MAX_OUTPUT_BYTES,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  if (errorCode(error) === 'ENOENT')
    throw new NoGit('--base needs git, which is not on the PATH. Install it, as with apt-get install git.');
  if (error) throw new InputError(`git ${args[0]} failed: ${error.message}. Run it by hand to see why.`);
  return { ok: status === 0, output: stdout };
}

/** The one line that a command prints, if it succeeds. */
export function gitLine(args: string[], cwd: string): string | undefined {
  const { ok, output } = git(args, cwd);
  return ok ? output.toString().replace(/\r?\n$/, '') : undefined;
}

/** The items that a command prints with `-z`. */
export function gitList(args: string[], cwd: string): string[] {
  return git(args, cwd).output.toString().split('\0').filter(Boolean);
}

export function gitTop(folder: string): string | undefined {
  const top = gitLine(['rev-parse', '--show-toplevel'], folder);
  return top && realPath(top);
}

function ignoredAround(folder: string): string[] {
  try {
    const top = gitTop(folder);
    if (top === undefined) return [];
    const names = gitList(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'], top);
    return names.map((name) => resolve(top, name));
  } catch (error) {
    if (error instanceof NoGit) return [];
    throw error;
  }
}

/** The files on disk, with those that git ignores marked as private. Without git, none is private. */
export function checkoutAround(folder: string): Required<Checkout> {
  let ignored: string[] | undefined;
  return {
    ...DISK,
    isPrivate(path) {
      ignored ??= ignoredAround(folder);
      const places = [path, realPath(path)];
      return ignored.some((one) => places.some((place) => place.startsWith(one) && isWithin(one, place)));
    },
  };
}
