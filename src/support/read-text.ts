import { closeSync, fstatSync, openSync, readFileSync, readSync, statSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { errorCode, fileError, InputError } from './errors.js';
import { guard } from './output-guard.js';

/** UTF-8, or the encoding that a byte order mark names. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8');
}

export function readText(path: string, maxMegabytes: number): string {
  guard(path);
  try {
    if (statSync(path).size > maxMegabytes * 1e6) {
      throw new InputError(`${path} is over the limit of ${maxMegabytes} MB. Check that it is the right file.`);
    }
    return decodeText(readFileSync(path));
  } catch (error) {
    throw fileError('read', path, error);
  }
}

/** The end of a file, one character per byte. It is empty if the file can't be read. */
export function tailOf(path: string, mostBytes: number): string {
  guard(path);
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    const { size } = fstatSync(file);
    const bytes = Buffer.alloc(Math.min(size, mostBytes));
    return bytes.toString('latin1', 0, readSync(file, bytes, 0, bytes.length, size - bytes.length));
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    return '';
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
