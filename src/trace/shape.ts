/** A value that is kept whole. */
export const WHOLE = 'whole';
/** Not a key of the record, but the decoded size in bytes of all the strings in its object. */
export const TEXT_BYTES = 'textBytes';

/** The keys to keep from an object, or from each object in a list. */
export interface Shape {
  readonly [key: string]: Shape | typeof WHOLE | typeof TEXT_BYTES;
}

export interface Field {
  name: string;
  bytes: Buffer;
  inner: CompiledShape | undefined;
  /** The last string seen here. Most repeat, and comparing is cheaper than decoding. */
  last: string;
  /** The next field in the same slot. */
  next: Field | undefined;
}

export interface CompiledShape {
  slots: (Field | undefined)[];
  textBytesKey: string | undefined;
}

const SLOTS = 128;

export function slotOf(bytes: Uint8Array, start: number, end: number): number {
  return ((end - start) * 7 + bytes[start] + bytes[end - 1] * 3) & (SLOTS - 1);
}

export function compileShape(shape: Shape): CompiledShape {
  const compiled: CompiledShape = { slots: new Array(SLOTS).fill(undefined), textBytesKey: undefined };
  for (const [name, kept] of Object.entries(shape)) {
    if (kept === TEXT_BYTES) {
      compiled.textBytesKey = name;
      continue;
    }
    const bytes = Buffer.from(name);
    const slot = slotOf(bytes, 0, bytes.length);
    const inner = kept === WHOLE ? undefined : compileShape(kept);
    compiled.slots[slot] = { name, bytes, inner, last: '', next: compiled.slots[slot] };
  }
  return compiled;
}

/** A shape that keeps these keys whole. */
export function keys(...names: string[]): Shape {
  return Object.fromEntries(names.map((name) => [name, WHOLE]));
}
