import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Trace } from '../../core/trace/trace.js';
import { errorCode, fileError } from '../../support/errors.js';
import { guard } from '../../support/output-guard.js';
import { writeFile } from '../../support/write-file.js';
import { setAside } from './damaged.js';
import { nameFor, OWNER_ONLY } from './folder.js';
import { checkedFile, type KeptFile, keptBytes } from './format.js';

/** `logs` has a file for each log, named LOG-STATE. `packs` has what was in logs that are gone. */
type Shelf = 'logs' | 'packs';

const KEPT_NAME = /^[0-9a-f-]+\.kept$/;
const UNFINISHED_NAME = /\.kept\.\d+$/;
const ABANDONED_MILLISECONDS = 3_600_000;

export const keyOfLog = (logPath: string): string => nameFor(resolve(logPath));
export const keyInName = (name: string): string => name.split('-')[0];

/**
 * The files of a kept history. Each is written whole, under a name that follows from what it holds, and is removed
 * only once another holds the same calls. So no lock is needed, and at worst a call is there twice until it is merged.
 */
export class Store {
  constructor(readonly folder: string) {}

  names(shelf: Shelf, pattern = KEPT_NAME): string[] {
    try {
      return readdirSync(join(this.folder, shelf)).filter((name) => pattern.test(name));
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return [];
      throw fileError('read', join(this.folder, shelf), error);
    }
  }

  /** Undefined if another run has just replaced the file, or if it is damaged, in which case it is set aside. */
  open(shelf: Shelf, name: string): KeptFile | undefined {
    const path = join(this.folder, shelf, name);
    guard(path);
    try {
      const file = checkedFile(path, readFileSync(path));
      if (!file) setAside(this.folder, path);
      return file;
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return undefined;
      throw fileError('read', path, error);
    }
  }

  write(shelf: Shelf, name: string, trace: Trace, logPath?: string): void {
    this.change(shelf, () => mkdirSync(join(this.folder, shelf), { recursive: true, mode: OWNER_ONLY.folder }));
    writeFile(join(this.folder, shelf, name), keptBytes(trace, logPath), OWNER_ONLY.file);
  }

  remove(shelf: Shelf, name: string): void {
    this.change(shelf, () => rmSync(join(this.folder, shelf, name), { force: true }));
  }

  /** Removes what a killed run had half written. */
  tidy(): void {
    for (const shelf of ['logs', 'packs'] as const) {
      for (const name of this.names(shelf, UNFINISHED_NAME)) {
        const stats = statSync(join(this.folder, shelf, name), { throwIfNoEntry: false });
        if (stats && Date.now() - stats.mtimeMs > ABANDONED_MILLISECONDS) this.remove(shelf, name);
      }
    }
  }

  private change(shelf: Shelf, action: () => void): void {
    try {
      action();
    } catch (error) {
      throw fileError('write', join(this.folder, shelf), error);
    }
  }
}
