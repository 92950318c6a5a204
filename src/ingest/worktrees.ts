import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { moveToProject } from '../core/trace/merge/projects.js';
import type { Thread } from '../core/trace/trace.js';
import { entryOf } from '../support/collections.js';

const MAX_LINK_BYTES = 8192;

/** The git folder that a checkout uses. In a worktree or a submodule, `.git` is a file that names it. */
function gitFolderOf(folder: string): string | undefined {
  const path = join(folder, '.git');
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile() || stats.size > MAX_LINK_BYTES) return stats && path;
    return resolve(folder, /^gitdir: (.+)/.exec(readFileSync(path, 'utf8'))?.[1] ?? path);
  } catch {
    // A folder that can't be read stays a project by itself.
    return undefined;
  }
}

/** For a folder in a git worktree, the same folder in the main checkout. Any other is returned as it is. */
export function inMainCheckout(folder: string): string {
  // Looking at a Windows share would use the network.
  if (!isAbsolute(folder) || /^[\\/]{2}/.test(folder)) return folder;
  for (let root = folder; root !== dirname(root); root = dirname(root)) {
    const git = gitFolderOf(root);
    if (git === undefined) continue;
    if (git === join(root, '.git')) break;
    if (basename(dirname(git)) !== 'worktrees') continue;
    const shared = dirname(dirname(git));
    // A bare repository such as app.git has no checkout, so it names the project itself.
    return join(basename(shared).startsWith('.') ? dirname(shared) : shared, relative(root, folder));
  }
  return folder;
}

/** Counts the work in each worktree that is still on this machine under its repository. */
export function foldWorktrees(threads: readonly Thread[]): void {
  const known = new Map<string, string>();
  for (const thread of threads) {
    const { project } = thread;
    if (!project) continue;
    const repository = entryOf(known, project, () => inMainCheckout(project));
    moveToProject(thread, repository);
  }
}
