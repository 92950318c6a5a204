/**
 * A 53-bit, non-zero stand-in for an id. Exports store these, so the function must never change.
 * It is not cryptographic: it hides ids only because they are long and random.
 */
export function hashId(id: string | undefined): number {
  if (id === undefined) return 0;
  let high = 0x811c9dc5;
  let low = 0x9e3779b9;
  for (let i = 0; i < id.length; i++) {
    const code = id.charCodeAt(i);
    high = Math.imul(high ^ code, 0x85ebca6b);
    high ^= high >>> 15;
    low = Math.imul(low ^ code, 0xc2b2ae35);
    low ^= low >>> 13;
  }
  low = Math.imul(low + high, 0x27d4eb2f);
  high = Math.imul(high ^ (low >>> 16), 0x165667b1);
  return (high >>> 11) * 2 ** 32 + (low >>> 0) || 1;
}

/** A short name for a hashed id, to show in reports. */
export function shortHash(hash: number): string {
  return hash.toString(16).padStart(14, '0').slice(-8);
}
