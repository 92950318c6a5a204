import { spawnSync } from 'node:child_process';
import { errorCode, InputError } from '../../support/errors.js';
import { realPath } from '../../support/output-guard.js';

const MAX_OUTPUT_BYTES = 2 ** 30;

export const SUBMODULE_MODE = '160000';

export class NoGit extends InputError {}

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
