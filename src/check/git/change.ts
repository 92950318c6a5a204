import { readFileSync, statSync } from 'node:fs';
import type { Checkout } from '../../scenario/repository.js';
import { DISK, type Files, isWithin } from '../../settings/surroundings.js';
import { InputError } from '../../support/errors.js';
import { guard } from '../../support/output-guard.js';
import { workingTreeAround } from './checkout.js';
import { git, gitLine, gitTop } from './commands.js';
import { Commit } from './commit.js';

/** The working tree as a change to a git ref. */
export interface Change {
  /** The ref, as it was given. */
  ref: string;
  base: Commit;
  /** The files of `base`, for the agent to load. As in `merged`, content that was not fetched is an error. */
  baseFiles: Files;
  /** The files as merging would leave them. */
  merged: Checkout;
  /** What the change does to a file. It works on files that are too large to read as text. */
  effectOn(path: string): 'added' | 'changed' | 'deleted' | undefined;
}

const withLineFeeds = (text: string | undefined): string | undefined => text?.replaceAll('\r\n', '\n');

export const sameText = (a: string | undefined, b: string | undefined): boolean =>
  withLineFeeds(a) === withLineFeeds(b);

function commitsOf(ref: string, folder: string): { base: Commit; fork: Commit } {
  const root = gitTop(folder);
  if (root === undefined)
    throw new InputError(
      '--base needs a git repository that git trusts, and this folder is in none. Run it in a clone, made with git clone; git status says what is wrong.',
    );
  const id = gitLine(['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`], root);
  const isKnown = id !== undefined && /^[\da-f]+$/.test(id);
  const forkId = isKnown ? gitLine(['merge-base', id, 'HEAD'], root) : undefined;
  if (forkId === undefined && gitLine(['rev-parse', '--is-shallow-repository'], root) === 'true')
    throw new InputError(
      `This clone is shallow, and lacks ${isKnown ? 'its history back to ' : ''}${ref}. Run git fetch --unshallow origin "+refs/heads/*:refs/remotes/origin/*", or check out with fetch-depth: 0.`,
    );
  if (!isKnown)
    throw new InputError(
      `git does not know "${ref}". Check its spelling, or run git fetch origin and name the branch as origin/NAME.`,
    );
  const base = new Commit(root, id);
  return { base, fork: forkId === undefined || forkId === id ? base : new Commit(root, forkId) };
}

/** Merges three versions of a file. Where both sides changed the same lines, the working tree wins. */
function mergedText(base: Commit, texts: string[]): string {
  const paths = texts.map((text, i) => base.writeScratch(`side-${i}`, withLineFeeds(text) ?? ''));
  const { ok, output } = git(['merge-file', '--stdout', '--ours', ...paths], base.root);
  return ok ? output.toString() : texts[0];
}

/** Keeps what the base has gained since the branch forked, because that is not part of the change. */
function mergedFiles(base: Commit, fork: Commit): Files {
  const exists = (path: string): boolean => (DISK.exists(path) === fork.exists(path) ? base : DISK).exists(path);
  return {
    exists,
    real: (path) => (DISK.real(path) === fork.real(path) ? base : DISK).real(path),
    list(folder) {
      const [onDisk, atFork] = [DISK, fork].map((files) => new Set(files.list(folder)));
      const kept = base.list(folder).filter((name) => !atFork.has(name) || onDisk.has(name));
      return [...new Set([...kept, ...onDisk])].sort();
    },
    read(path, maxMegabytes) {
      const [onDisk, atFork, inBase] = [DISK, fork, base].map((files) => files.read(path, maxMegabytes));
      if (sameText(onDisk, atFork)) return inBase;
      return onDisk === undefined || atFork === undefined || inBase === undefined || sameText(atFork, inBase)
        ? onDisk
        : mergedText(base, [onDisk, atFork, inBase]);
    },
  };
}

/** The caller must close `base` when it is done. */
export function changeTo(ref: string, folder: string): Change {
  const { base, fork } = commitsOf(ref, folder);
  const { isPrivate, guarding } = workingTreeAround(folder);
  const files = guarding(base === fork ? DISK : mergedFiles(base, fork));
  return {
    ref,
    base,
    baseFiles: guarding(base),
    merged: {
      ...files,
      isPrivate,
      read(path, maxMegabytes) {
        const text = files.read(path, maxMegabytes);
        if (text !== undefined && isPrivate(path) && !base.exists(path))
          throw new InputError(
            `git ignores ${base.name(path)}, so ${ref} has none to compare it with. Commit it, leave it out of the scenario, or check against a baseline.`,
          );
        return text;
      },
    },
    effectOn(path) {
      guard(path);
      if (!isWithin(base.root, base.real(path))) return undefined;
      // A file outside a sparse checkout must not pass for deleted, and reading it says so.
      if (!DISK.exists(path)) files.read(path);
      const [onDisk, atFork, inBase] = [
        DISK.exists(path) && statSync(path).isFile() ? readFileSync(path) : undefined,
        fork.bytes(path),
        base.bytes(path),
      ].map((bytes) => bytes?.toString('latin1'));
      if (sameText(onDisk, atFork) || sameText(onDisk, inBase) || (inBase === undefined && base.exists(path)))
        return undefined;
      return inBase === undefined ? 'added' : onDisk === undefined ? 'deleted' : 'changed';
    },
  };
}
