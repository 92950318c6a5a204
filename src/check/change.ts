import { readFileSync, statSync } from 'node:fs';
import type { Checkout } from '../scenario/repository.js';
import { DISK, type Files, isWithin } from '../settings/surroundings.js';
import { InputError } from '../support/errors.js';
import { guard } from '../support/output-guard.js';
import { Commit } from './commit.js';
import { checkoutAround, git, gitLine, gitTop } from './git.js';

/** The working tree as a change to a git ref. */
export interface Change {
  /** The ref, as it was given. */
  ref: string;
  base: Commit;
  /** The files as merging would leave them. */
  merged: Checkout;
  /** What the change does to a file of any size. */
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

/** Where both sides changed the same lines, the working tree's stay. */
function mergedText(base: Commit, texts: string[]): string {
  const paths = texts.map((text, i) => base.keep(`side-${i}`, withLineFeeds(text) ?? ''));
  const { ok, output } = git(['merge-file', '--stdout', '--ours', ...paths], base.root);
  return ok ? output.toString() : texts[0];
}

/** What the base has changed since the branch left it is no part of the change, and stays as the base has it. */
function mergedFiles(base: Commit, fork: Commit): Files {
  const exists = (path: string): boolean => (DISK.exists(path) === fork.exists(path) ? base : DISK).exists(path);
  return {
    exists,
    real: (path) => (DISK.real(path) === fork.real(path) ? base : DISK).real(path),
    list(folder) {
      const [own, earlier] = [DISK, fork].map((files) => new Set(files.list(folder)));
      const kept = base.list(folder).filter((name) => !earlier.has(name) || own.has(name));
      return [...new Set([...kept, ...own])].sort();
    },
    read(path) {
      const [own, earlier, later] = [DISK, fork, base].map((files) => files.read(path));
      if (sameText(own, earlier)) return later;
      return own === undefined || earlier === undefined || later === undefined || sameText(earlier, later)
        ? own
        : mergedText(base, [own, earlier, later]);
    },
  };
}

/** Close its `base` when done. */
export function changeTo(ref: string, folder: string): Change {
  const { base, fork } = commitsOf(ref, folder);
  const files = base === fork ? DISK : mergedFiles(base, fork);
  const { isPrivate } = checkoutAround(folder);
  return {
    ref,
    base,
    merged: {
      ...files,
      isPrivate,
      read(path) {
        const text = files.read(path);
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
      const [own, earlier, later] = [
        DISK.exists(path) && statSync(path).isFile() ? readFileSync(path) : undefined,
        fork.bytes(path),
        base.bytes(path),
      ].map((bytes) => bytes?.toString('latin1'));
      if (sameText(own, earlier) || sameText(own, later) || (later === undefined && base.exists(path)))
        return undefined;
      return later === undefined ? 'added' : own === undefined ? 'deleted' : 'changed';
    },
  };
}
