export const TRACE_FORMAT = 'compactsim-trace';
export const TRACE_VERSION = 3;

/** Columns stored as plain lists of numbers, and left out when all zero. */
export const NUMBER_COLUMNS = [
  'input',
  'cacheRead',
  'cacheWrite5m',
  'cacheWrite1h',
  'output',
  'unloggedOutput',
  'flags',
  'tools',
  'missReason',
  'webSearches',
] as const;

const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
const DIGIT_VALUES = Array.from({ length: 128 }, (_, code) => DIGITS.indexOf(String.fromCharCode(code)));
const HASH_LENGTH = 9;

/** Each hash as nine base-64 digits, with nothing between them. */
export function encodeHashes(hashes: ArrayLike<number>): string {
  const text = Buffer.alloc(hashes.length * HASH_LENGTH);
  for (let i = 0; i < hashes.length; i++) {
    for (let place = HASH_LENGTH - 1, rest = hashes[i]; place >= 0; place--, rest = Math.floor(rest / 64)) {
      text[i * HASH_LENGTH + place] = DIGITS.charCodeAt(rest & 63);
    }
  }
  return text.toString('latin1');
}

/** NaN where the text holds no hash at that position. */
export function decodeHash(text: string, position = 0): number {
  let hash = 0;
  for (let i = position * HASH_LENGTH; i < (position + 1) * HASH_LENGTH; i++) {
    const digit = DIGIT_VALUES[text.charCodeAt(i)];
    if (!(digit >= 0)) return Number.NaN;
    hash = hash * 64 + digit;
  }
  return hash;
}
