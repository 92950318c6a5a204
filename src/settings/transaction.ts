import { existsSync, readFileSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileError, InputError, messageOf } from '../support/errors.js';
import { writeFile } from '../support/write-file.js';

/** Changes to files that `allOrNothing` can take back. */
export interface Transaction {
  write(path: string, content: string | Buffer, mode?: number): void;
  remove(path: string): void;
}

/** Innermost first. */
function missingFolders(path: string): string[] {
  const folder = dirname(path);
  return existsSync(folder) || folder === path ? [] : [folder, ...missingFolders(folder)];
}

/** Gives the step that puts a file back as it is now. */
function restorerOf(path: string): () => void {
  if (existsSync(path)) {
    const [bytes, { mode }] = [readFileSync(path), statSync(path)];
    return () => writeFile(path, bytes, mode);
  }
  return () => rmSync(path, { force: true });
}

/** Runs `work`. If it throws, every file that it changed is put back first. */
export function allOrNothing<Result>(work: (transaction: Transaction) => Result): Result {
  const restorers: (() => void)[] = [];
  const change = (path: string, action: () => void): void => {
    const folders = missingFolders(path);
    restorers.push(() => {
      for (const folder of folders.filter(existsSync)) rmdirSync(folder);
    });
    try {
      const restore = restorerOf(path);
      action();
      restorers.push(restore);
    } catch (error) {
      throw fileError('write', path, error);
    }
  };
  try {
    return work({
      write: (path, content, mode) => change(path, () => writeFile(path, content, mode)),
      remove: (path) => change(path, () => rmSync(path, { force: true })),
    });
  } catch (error) {
    try {
      // Newest first, so that a file which can't be put back still has its undo record.
      for (const restore of restorers.toReversed()) restore();
    } catch (second) {
      throw new InputError(
        `${messageOf(error)} Some files had changed by then and could not be put back: ${messageOf(second)} Mend that and run the same command again, which finishes the change.`,
      );
    }
    throw error instanceof InputError ? new InputError(`${error.message} No file was changed.`) : error;
  }
}
