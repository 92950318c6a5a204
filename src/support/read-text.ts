import { readFileSync, statSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { fileError, InputError } from './errors.js';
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
