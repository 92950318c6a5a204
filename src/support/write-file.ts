import {
  accessSync,
  appendFileSync,
  constants,
  existsSync,
  mkdirSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { fileError, InputError } from './errors.js';
import { guard, realPath } from './output-guard.js';

const ANY_WRITE_BIT = 0o222;

/** The file grows first, so that a full disk stops the write before any old byte is lost. */
function overwrite(path: string, bytes: Buffer, oldSize: number): void {
  try {
    appendFileSync(path, bytes.subarray(oldSize));
  } catch (error) {
    truncateSync(path, oldSize);
    throw error;
  }
  writeFileSync(path, bytes, { flag: 'r+' });
  truncateSync(path, bytes.length);
}

/** A rename replaces a file even if it is read-only, so check first. */
function requireWritable(path: string): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return;
  if ((stats.mode & ANY_WRITE_BIT) === 0)
    throw new InputError(`${path} is read-only, so it was left as it is. Make it writable, or choose another file.`);
  accessSync(path, constants.W_OK);
}

/** Throws whatever can be known beforehand to stop `writeFile`, which also needs to add a file to the folder. */
export function requireReplaceable(path: string): void {
  try {
    requireWritable(path);
    if ((statSync(path, { throwIfNoEntry: false })?.nlink ?? 1) > 1) return;
    let folder = dirname(realPath(path));
    while (!existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
    accessSync(folder, constants.W_OK);
  } catch (error) {
    throw fileError('write', path, error);
  }
}

/** Replaces a file in one step, keeping its mode and any link to it. */
export function writeFile(path: string, content: string | Buffer, mode?: number): void {
  guard(path);
  try {
    mkdirSync(dirname(path), { recursive: true });
    requireWritable(path);
    const stats = statSync(path, { throwIfNoEntry: false });
    // Renaming would destroy a device or a pipe, such as /dev/stdout, and would part a file from its hard links.
    if (stats && !stats.isFile()) writeFileSync(path, content);
    else if (stats && stats.nlink > 1) overwrite(path, Buffer.from(content), stats.size);
    // The library takes a short write, as on a full disk, for a whole one, so Node fills its file instead.
    else writeFileAtomic.sync(path, '', { mode, tmpfileCreated: (temporary) => writeFileSync(temporary, content) });
  } catch (error) {
    throw fileError('write', path, error);
  }
}
