/** The entry for a key, made on first use. */
export function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}

export function recordOf<Key extends string, Value>(
  keys: readonly Key[],
  valueFor: (key: Key, index: number) => Value,
): Record<Key, Value> {
  const record = {} as Record<Key, Value>;
  for (let i = 0; i < keys.length; i++) record[keys[i]] = valueFor(keys[i], i);
  return record;
}

export function addTo<Key>(totals: Map<Key, number>, key: Key, amount: number): void {
  totals.set(key, (totals.get(key) ?? 0) + amount);
}

const WORTH_RELEASING_BYTES = 1e6;

/** Empties a large array, so that its memory comes back at the next minor collection and not the next major one. */
export function release({ buffer }: ArrayBufferView): void {
  if (buffer instanceof ArrayBuffer && buffer.byteLength > WORTH_RELEASING_BYTES)
    structuredClone(buffer, { transfer: [buffer] });
}

/** A copy of a string. One that was cut from a line would keep the whole line in memory. */
export function detached(text: string): string {
  return JSON.parse(JSON.stringify(text));
}
