import { resolve } from 'node:path';
import type { Checkout } from '../../scenario/repository.js';
import { DISK, type Files, isWithin } from '../../settings/surroundings.js';
import { realPath } from '../../support/output-guard.js';
import { AbsentContent } from './absent.js';
import { gitList, gitTop, NoGit } from './commands.js';

/** What git knows of the working tree around a folder. Without git, nothing is private or absent. */
interface WorkingTree {
  isPrivate(path: string): boolean;
  guarding(files: Files): Files;
}

function topIfAny(folder: string): string | undefined {
  try {
    return gitTop(folder);
  } catch (error) {
    if (error instanceof NoGit) return undefined;
    throw error;
  }
}

export function workingTreeAround(folder: string): WorkingTree {
  const top = topIfAny(folder);
  if (top === undefined) return { isPrivate: () => false, guarding: (files) => files };
  const absent = new AbsentContent(top);
  let ignored: string[] | undefined;
  return {
    guarding: (files) => absent.guarding(files),
    isPrivate(path) {
      ignored ??= gitList(['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'], top).map(
        (name) => resolve(top, name),
      );
      const places = [path, realPath(path)];
      return ignored.some((one) => places.some((place) => place.startsWith(one) && isWithin(one, place)));
    },
  };
}

/** The files on disk, with those that git ignores marked as private. */
export function checkoutAround(folder: string): Checkout {
  const { isPrivate, guarding } = workingTreeAround(folder);
  return { ...guarding(DISK), isPrivate };
}
