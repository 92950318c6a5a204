import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { fileError } from './errors.js';

/** Replaces a file in one step, keeping its mode and any symbolic link to it. */
export function writeFile(path: string, content: string | Buffer, mode?: number): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    // Renaming over a device or a pipe, such as /dev/stdout, would destroy it.
    if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) writeFileSync(path, content);
    // The library takes a short write, as on a full disk, for a whole one, so Node fills its file instead.
    else writeFileAtomic.sync(path, '', { mode, tmpfileCreated: (temporary) => writeFileSync(temporary, content) });
  } catch (error) {
    throw fileError('write', path, error);
  }
}
