import { createHash } from 'node:crypto';
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { InputError } from '../support/errors.js';
import { parseObject } from '../support/json.js';
import { guard } from '../support/output-guard.js';
import { readText } from '../support/read-text.js';
import { requireReplaceable } from '../support/write-file.js';
import { ignoreExistingFolder, ignoreFolder } from './git-ignore.js';
import type { Transaction } from './transaction.js';

/** One key that compactsim wrote. A missing `before` means that the key was not there. */
export interface KeyChange {
  key: string[];
  before?: unknown;
  after: unknown;
  /** The client needs it while any key beside it is set. */
  isCompanion?: boolean;
}

export interface Entry {
  changes: KeyChange[];
  /** Objects that were added only to hold our keys, deepest first. */
  addedParents: string[][];
  /** What the file held after our last write, while nobody else has edited it. */
  writtenHash?: string;
  fileExisted: boolean;
}

export const JOURNAL_FOLDER = 'compactsim';
const OWNER_ONLY = 0o600;
const MAX_RECORD_MEGABYTES = 20;

export function hashOf(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

/**
 * What one feature changed in one file, with a backup from before. Both live in the client's own folder:
 * beside a project's settings they could be committed, secrets and all.
 */
export class Journal {
  readonly backupPath: string;
  private readonly path: string;

  constructor(clientFolder: string, settingsPath: string, feature: string) {
    const stem = join(clientFolder, JOURNAL_FOLDER, `${feature}-${hashOf(settingsPath).slice(0, 8)}`);
    this.path = `${stem}.undo`;
    this.backupPath = `${stem}-${basename(settingsPath)}.bak`;
    for (const path of [this.path, this.backupPath]) guard(path);
    ignoreExistingFolder(dirname(stem));
  }

  read(): Entry | undefined {
    if (!existsSync(this.path)) return undefined;
    const entry = parseObject(readText(this.path, MAX_RECORD_MEGABYTES));
    if (Array.isArray(entry?.changes) && Array.isArray(entry.addedParents)) return entry as unknown as Entry;
    throw new InputError(`${this.path} is damaged. Delete it; the earlier settings are in ${this.backupPath}.`);
  }

  /** The folder on the way to the record that may not be opened, if any. Nobody can then tell whether there is one. */
  closedFolder(): string | undefined {
    let folder = dirname(this.path);
    while (!existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
    try {
      accessSync(folder, constants.X_OK);
      return undefined;
    } catch {
      return statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? folder : undefined;
    }
  }

  /** Throws whatever can be known to stop a write. */
  requireReady(): void {
    this.read();
    requireReplaceable(this.path);
  }

  write(entry: Entry, transaction: Transaction): void {
    this.keep(this.path, `${JSON.stringify(entry, null, 2)}\n`, transaction);
  }

  clear(transaction: Transaction): void {
    transaction.remove(this.path);
  }

  backUp(content: Buffer, transaction: Transaction): void {
    this.keep(this.backupPath, content, transaction);
  }

  private keep(path: string, content: string | Buffer, { write }: Transaction): void {
    ignoreFolder(dirname(path), write);
    write(path, content, OWNER_ONLY);
  }
}
