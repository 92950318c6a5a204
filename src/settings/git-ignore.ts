import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { orFault } from '../support/output-guard.js';
import { writeFile } from '../support/write-file.js';
import type { Transaction } from './transaction.js';

/** A client's folder may be a dotfiles repository, and ours within it holds a secret and backups with tokens. */
export function ignoreFolder(folder: string, write: Transaction['write'] = writeFile): void {
  const path = join(folder, '.gitignore');
  if (!existsSync(path)) write(path, '# This folder holds secrets and backups of settings.\n*\n');
}

/** For a folder that an earlier release made. A run that adds nothing to it goes on even if this fails. */
export function ignoreExistingFolder(folder: string): void {
  if (existsSync(folder)) orFault(() => ignoreFolder(folder));
}

/** Makes git ignore a personal file, through `.git/info/exclude`, which is never committed. */
export function ignoreInRepository(path: string, transaction: Transaction): void {
  const cwd = dirname(path);
  const git = (...args: string[]): { status: number | null; stdout: string } =>
    spawnSync('git', args, { cwd, encoding: 'utf8' });
  // Any other status means that it is ignored already, or that there is no repository or no git.
  if (git('check-ignore', '--quiet', basename(path)).status !== 1) return;
  const list = resolve(cwd, git('rev-parse', '--git-path', 'info/exclude').stdout.trim());
  const before = existsSync(list) ? readFileSync(list) : Buffer.alloc(0);
  const line = `**/${basename(cwd)}/${basename(path)}\n`;
  if (!before.includes(line)) transaction.write(list, Buffer.concat([before, Buffer.from(`\n${line}`)]));
}
