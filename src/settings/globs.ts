import { homedir } from 'node:os';
import { join, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { type Files, filesBelow, withHome } from './surroundings.js';

export function pathFrom(folder: string, path: string): string {
  return resolve(folder, withHome(path, homedir()));
}

/** The files that a path, a folder or a glob stands for. */
export function matching(pattern: string, { folder, files }: { folder: string; files: Files }): string[] {
  const literal = pathFrom(folder, pattern);
  if (files.exists(literal)) return files.list(literal).length > 0 ? filesBelow(literal, files) : [literal];
  const { base, glob } = picomatch.scan(pattern.replaceAll('\\', '/'));
  if (!glob) return [];
  const from = pathFrom(folder, base);
  const matches = picomatch(glob, { dot: true });
  const pruned = {
    ...files,
    list: (path: string) => files.list(path).filter((name) => name !== 'node_modules' && name !== '.git'),
  };
  const candidates =
    glob.includes('/') || glob.includes('**')
      ? filesBelow(from, pruned)
      : files.list(from).map((name) => join(from, name));
  return candidates.filter((path) => matches(relative(from, path).replaceAll(sep, '/')));
}
