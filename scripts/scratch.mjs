import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'compactsim-')));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** An environment in which no client, peer or compactsim can see the machine's own history or settings. */
export const SCRATCH_ENV = {
  PATH: process.env.PATH,
  HOME: join(scratch, 'home'),
  USERPROFILE: join(scratch, 'home'),
  CLAUDE_CONFIG_DIR: join(scratch, 'home', '.claude'),
  CODEX_HOME: join(scratch, 'home', '.codex'),
  COMPACTSIM_MANAGED_DIR: join(scratch, 'managed'),
};

export function output(command, args, options = {}) {
  return execFileSync(command, args, {
    cwd: scratch,
    env: SCRATCH_ENV,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    stdio: 'pipe',
    ...options,
  });
}

/** npm needs its own configuration, and is found through `npm run`, which also works on Windows. */
export function npm(args, cwd = scratch) {
  if (!process.env.npm_execpath) throw new Error('Run this through npm run.');
  return output(process.execPath, [process.env.npm_execpath, ...args], { cwd, env: process.env });
}
