import { group } from 'd3-array';
import { entryOf } from '../../../support/collections.js';
import type { Thread } from '../trace.js';

const WINDOWS_PATH = /^([a-z]:([\\/]|$)|\\\\)/i;
/** Worktrees kept inside their repository. They are known by path alone, since most are deleted after use. */
const NESTED_WORKTREE = /[\\/](\.claude[\\/]|\.)worktrees[\\/][^\\/]+/g;

/** A working folder as a project: in its main checkout, with a capital drive letter and no separator at the end. */
export function projectPath(folder: string): string {
  return folder
    .replace(/^\\\\\?\\(?=[a-z]:)/i, '')
    .replace(/^[a-z]:(?=[\\/]|$)/, (drive) => drive.toUpperCase())
    .replace(NESTED_WORKTREE, '')
    .replace(/(?<=[^:\\/])[\\/]+$/, '');
}

/** Puts a thread in another project, and remembers where it ran. */
export function moveToProject(thread: Thread, project: string): void {
  if (project === thread.project) return;
  thread.folder ??= thread.project;
  thread.project = project;
}

/** Gives each project one path. Windows ignores letter case and the direction of slashes, and other systems may not. */
export function mergeProjects(threads: readonly Thread[]): void {
  const folders = new Set(threads.flatMap(({ project }) => project ?? []));
  const [spellings, projects] = [new Map<string, string>(), new Map<string | undefined, string>()];
  // In order, so that the spelling that is kept never depends on the order of files.
  for (const [path, folder] of Array.from(folders, (one) => [projectPath(one), one]).sort()) {
    const key = WINDOWS_PATH.test(path) ? path.toLowerCase().replaceAll('/', '\\') : path;
    const spelling = entryOf(spellings, key, () => path);
    projects.set(folder, spelling);
  }
  for (const thread of threads) {
    const project = projects.get(thread.project);
    if (project !== undefined) moveToProject(thread, project);
  }
  // A subagent or a summary can start after the agent has changed folder. It is still that session's work.
  for (const ofSession of group(threads, ({ session }) => session).values()) {
    const [project, ...others] = new Set(ofSession.flatMap((one) => (one.kind === 'main' && one.project) || []));
    if (project !== undefined && others.length === 0) for (const thread of ofSession) moveToProject(thread, project);
  }
}
