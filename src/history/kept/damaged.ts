import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { DISK } from '../../settings/surroundings.js';
import { errorCode, fileError } from '../../support/errors.js';
import { listSome } from '../../support/format.js';
import { OWNER_ONLY } from './folder.js';

const damagedFolder = (folder: string): string => join(folder, 'damaged');

/** False if another run has moved the file first. */
export function setAside(folder: string, path: string): boolean {
  try {
    mkdirSync(damagedFolder(folder), { recursive: true, mode: OWNER_ONLY.folder });
    renameSync(path, join(damagedFolder(folder), `${basename(path)}.${randomUUID().slice(0, 8)}`));
    return true;
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return false;
    throw fileError('write', path, error);
  }
}

/** The hook can't say what it found, so every run names what has been set aside. */
export function damageNotes(folder: string): string[] {
  const names = DISK.list(damagedFolder(folder));
  if (names.length === 0) return [];
  return [
    `Part of the kept history was damaged, and has been set aside in ${damagedFolder(folder)}: ${listSome(names)}. What it held is left out, unless the logs still have it. Delete that folder to stop this note.`,
  ];
}
