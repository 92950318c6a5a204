// A JSON parser for log lines that checks everything and builds only what a shape asks for. Logs are mostly
// text that no reader needs, and building it is most of what `JSON.parse` costs. State is kept in module
// variables and positions are passed by value, since this is the hottest code in the project.
import type { JsonObject } from '../support/json.js';
import { type CompiledShape, type Field, slotOf } from './shape.js';

const QUOTE = 34;
const BACKSLASH = 92;
const COMMA = 44;
const COLON = 58;
const OPEN_BRACE = 123;
const CLOSE_BRACE = 125;
const OPEN_BRACKET = 91;
const CLOSE_BRACKET = 93;
const MAX_DEPTH = 500;
/** Positions that stand for an outcome. Each is past the end of any line. */
const BROKEN = 0x3ffffff0;
const UNWANTED = BROKEN + 1;
const SIMPLE_ESCAPES = new Uint8Array(256);
for (const letter of '"\\/bfnrt') SIMPLE_ESCAPES[letter.charCodeAt(0)] = 1;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

let bytes: Buffer = Buffer.alloc(0);
let words: DataView = new DataView(bytes.buffer);
let end = 0;
/** What the last call of a `read` function built. */
let value: unknown;
let textBytes = 0;
/** Counts escapes, so that a caller can tell whether a string had any. */
let escapes = 0;
let wantsType: ((type: string) => boolean) | undefined;

function skipSpace(from: number): number {
  let at = from;
  while (at < end && (bytes[at] === 32 || bytes[at] === 9 || bytes[at] === 13)) at++;
  return at;
}

/** The first byte that is not a space. Clients write none, so the loop is seldom entered. */
function next(at: number): number {
  return at < end && bytes[at] > 32 ? at : skipSpace(at);
}

/** From just after a backslash. Keeps `textBytes` at the decoded size. */
function skipUnicodeEscape(at: number): number {
  const digits = bytes.toString('latin1', at + 1, Math.min(at + 5, end));
  if (bytes[at] !== 117 || !/^[\da-f]{4}$/i.test(digits)) return BROKEN;
  const code = Number.parseInt(digits, 16);
  const isSurrogate = code >= 0xd800 && code <= 0xdfff;
  textBytes += (code < 0x80 ? 1 : code < 0x800 || isSurrogate ? 2 : 3) - 6;
  return at + 5;
}

/** From just after the opening quote to just after the closing one, four bytes at a time. */
function skipString(from: number): number {
  const view = words;
  const last = end - 4;
  let at = from;
  for (;;) {
    while (at <= last) {
      const word = view.getInt32(at, true);
      // The top bit of each byte that is a quote, a backslash or a control code. The lowest one is exact.
      const found = (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) & ~word & 0x80808080;
      if (found !== 0) {
        at += (31 - Math.clz32(found & -found)) >> 3;
        break;
      }
      at += 4;
    }
    if (at >= end) return BROKEN;
    const byte = bytes[at++];
    if (byte === QUOTE) return at;
    if (byte < 32) return BROKEN;
    if (byte !== BACKSLASH) continue;
    escapes++;
    if (SIMPLE_ESCAPES[bytes[at]] === 1) {
      textBytes--;
      at++;
    } else at = skipUnicodeEscape(at);
  }
}

/** A number, `true`, `false` or `null`. */
function readScalar(from: number): number {
  let at = from;
  let whole = 0;
  while (at < end && bytes[at] >= 48 && bytes[at] <= 57) whole = whole * 10 + bytes[at++] - 48;
  const following = bytes[at];
  const digits = at - from;
  if (
    digits > 0 &&
    digits < 10 &&
    (digits === 1 || bytes[from] !== 48) &&
    (following === COMMA || following === CLOSE_BRACE)
  ) {
    value = whole | 0;
    return at;
  }
  const word = from + 4 < end ? words.getInt32(from, false) : 0;
  if (word === 0x6e756c6c || word === 0x74727565) {
    value = word === 0x74727565 ? true : null;
    return from + 4;
  }
  if (word === 0x66616c73 && bytes[from + 4] === 101) {
    value = false;
    return from + 5;
  }
  while (at < end && bytes[at] > 32 && bytes[at] !== COMMA && (bytes[at] & ~32) !== CLOSE_BRACKET) at++;
  const text = bytes.toString('latin1', from, at);
  value = Number(text);
  return NUMBER.test(text) ? at : BROKEN;
}

function holds(text: string, start: number, length: number): boolean {
  if (text.length !== length) return false;
  for (let i = length - 1; i >= 0; i--) if (bytes[start + i] !== text.charCodeAt(i)) return false;
  return true;
}

function readString(from: number, field: Field | undefined): number {
  const escapesBefore = escapes;
  const after = skipString(from + 1);
  if (after === BROKEN) return after;
  const length = after - from - 2;
  textBytes += length;
  if (field === undefined) return after;
  if (escapes !== escapesBefore) value = JSON.parse(bytes.toString('utf8', from, after));
  else if (holds(field.last, from + 1, length)) value = field.last;
  else {
    const text = bytes.toString('utf8', from + 1, after - 1);
    // Only where each byte is a character can the two be compared later.
    if (text.length === length) field.last = text;
    value = text;
  }
  return after;
}

function fieldAt(shape: CompiledShape, key: Uint8Array, start: number, stop: number): Field | undefined {
  for (let field = shape.slots[slotOf(key, start, stop)]; field !== undefined; field = field.next) {
    const name = field.bytes;
    let i = stop - start;
    if (name.length !== i) continue;
    while (--i >= 0 && name[i] === key[start + i]);
    if (i < 0) return field;
  }
  return undefined;
}

function escapedField(shape: CompiledShape, from: number, after: number): Field | undefined {
  const key = Buffer.from(JSON.parse(bytes.toString('utf8', from, after)));
  return fieldAt(shape, key, 0, key.length);
}

/** With no shape, the object is only checked. */
function readObject(from: number, shape: CompiledShape | undefined, depth: number): number {
  const object: JsonObject | undefined = shape === undefined ? undefined : {};
  const textBefore = textBytes;
  let at = next(from + 1);
  if (at < end && bytes[at] !== CLOSE_BRACE) {
    for (;;) {
      if (bytes[at] !== QUOTE) return BROKEN;
      const escapesBefore = escapes;
      const textAtKey = textBytes;
      const after = skipString(at + 1);
      textBytes = textAtKey;
      const colon = next(after);
      if (colon >= end || bytes[colon] !== COLON) return BROKEN;
      let field: Field | undefined;
      if (shape !== undefined)
        field = escapes === escapesBefore ? fieldAt(shape, bytes, at + 1, after - 1) : escapedField(shape, at, after);
      at = next(readValue(next(colon + 1), field, depth));
      if (at >= end) return BROKEN;
      if (field !== undefined && object !== undefined) {
        object[field.name] = value;
        if (depth === 1 && field.name === 'type' && typeof value === 'string' && wantsType?.(value) === false)
          return UNWANTED;
      }
      if (bytes[at] !== COMMA) break;
      at = next(at + 1);
    }
  }
  if (at >= end || bytes[at] !== CLOSE_BRACE) return BROKEN;
  if (object !== undefined && shape?.textBytesKey !== undefined) object[shape.textBytesKey] = textBytes - textBefore;
  value = object;
  return at + 1;
}

function readList(from: number, field: Field | undefined, depth: number): number {
  const list: unknown[] | undefined = field === undefined ? undefined : [];
  let at = next(from + 1);
  if (at < end && bytes[at] !== CLOSE_BRACKET) {
    for (;;) {
      at = next(readValue(at, field, depth));
      if (at >= end) return BROKEN;
      list?.push(value);
      if (bytes[at] !== COMMA) break;
      at = next(at + 1);
    }
  }
  value = list;
  return at < end && bytes[at] === CLOSE_BRACKET ? at + 1 : BROKEN;
}

/** With no field, the value is only checked. */
function readValue(at: number, field: Field | undefined, depth: number): number {
  if (at >= end) return BROKEN;
  const first = bytes[at];
  if (first === QUOTE) return readString(at, field);
  if (first !== OPEN_BRACE && first !== OPEN_BRACKET) return readScalar(at);
  if (depth >= MAX_DEPTH) return BROKEN;
  const shaped = field?.inner === undefined ? undefined : field;
  const after = first === OPEN_BRACE ? readObject(at, shaped?.inner, depth + 1) : readList(at, shaped, depth + 1);
  if (field !== shaped && after < BROKEN) value = JSON.parse(bytes.toString('utf8', at, after));
  return after;
}

/**
 * The parts of a line's object that a shape names, or undefined if the line is not a JSON object. Reading
 * stops early, with `unwanted`, at a top-level `type` that `wants` declines.
 */
export function scanLine(
  buffer: Buffer,
  start: number,
  stop: number,
  shape: CompiledShape,
  wants?: (type: string) => boolean,
): JsonObject | 'unwanted' | undefined {
  if (buffer !== bytes) {
    bytes = buffer;
    words = new DataView(buffer.buffer, buffer.byteOffset, buffer.length);
  }
  end = stop;
  textBytes = escapes = 0;
  // A line that was cut short has to be read to its end, to be counted as broken.
  wantsType = buffer[stop - 1] === CLOSE_BRACE ? wants : undefined;
  const from = next(start);
  if (from >= end || buffer[from] !== OPEN_BRACE) return undefined;
  const after = readObject(from, shape, 1);
  if (after === UNWANTED) return 'unwanted';
  return after < BROKEN && next(after) === end ? (value as JsonObject) : undefined;
}
