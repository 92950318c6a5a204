import { relative, sep } from 'node:path';
import type { Checkout } from '../scenario/repository.js';
import { type Files, isWithin } from '../settings/surroundings.js';
import { type Change, sameText } from './change.js';
import { ROUNDING_USD } from './result.js';

/** Past this many changed files, the rest are priced together. */
const MAX_FILES_PRICED = 20;

/** What one changed file adds, or the last few together. */
export interface FileCost {
  paths: string[];
  name: string;
  usd: number;
}

/** The same files, adding the path of each that is read to a set. */
export function noting<Own extends Files>(files: Own, paths: Set<string>): Own {
  return {
    ...files,
    read(path: string) {
      paths.add(path);
      return files.read(path);
    },
  };
}

export function changedAmong(paths: Iterable<string>, { base, merged }: Change): string[] {
  const textOf = (path: string): string | undefined => (merged.isPrivate?.(path) ? undefined : merged.read(path));
  return [...paths].filter((path) => !sameText(base.read(path), textOf(path)));
}

/** The base's files, with the change made to only some of them. */
export function partlyMerged({ base, merged }: Change, taken: readonly string[]): Checkout {
  const sideOf = (path: string): Checkout => (taken.includes(path) ? merged : base);
  const added = (folder: string): string[] =>
    taken.flatMap((path) => (path !== folder && isWithin(folder, path) ? relative(folder, path).split(sep)[0] : []));
  return {
    read: (path) => sideOf(path).read(path),
    real: (path) => sideOf(path).real(path),
    isPrivate: (path) => sideOf(path).isPrivate?.(path) === true,
    exists: (path) => sideOf(path).exists(path) || added(path).length > 0,
    list: (folder) => [...new Set([...base.list(folder), ...added(folder)])].sort(),
  };
}

/** Prices each changed file on top of those before it, so that they add up to the whole change. Dearest first. */
export async function costByFile(
  change: Change,
  changed: readonly string[],
  { beforeUsd, afterUsd, usdOf }: { beforeUsd: number; afterUsd: number; usdOf(files: Checkout): Promise<number> },
): Promise<FileCost[]> {
  const costs: FileCost[] = [];
  const priced = changed.slice(0, MAX_FILES_PRICED);
  let lastUsd = beforeUsd;
  for (const [i, path] of priced.entries()) {
    const isLast = i === priced.length - 1;
    const usd = isLast ? afterUsd : await usdOf(partlyMerged(change, changed.slice(0, i + 1)));
    const paths = isLast ? changed.slice(i) : [path];
    // A link that has not itself changed is named by the file behind it.
    const real = change.merged.real(path);
    const name = change.base.name(real === change.base.real(path) ? real : path);
    costs.push({ paths, name: paths.length > 1 ? `${name} and ${paths.length - 1} more` : name, usd: usd - lastUsd });
    lastUsd = usd;
  }
  return costs.filter(({ usd }) => Math.abs(usd) > ROUNDING_USD).sort((a, b) => b.usd - a.usd);
}
