import { arrayOf, objectOf } from '../../support/json.js';

/** The attributes of an OTLP resource, log record or span, each without the wrapper that names its type. */
export function attributesOf(holder: unknown): Map<unknown, unknown> {
  const pairs = arrayOf(objectOf(holder).attributes).map(objectOf);
  return new Map(pairs.map(({ key, value }) => [key, Object.values(objectOf(value))[0]]));
}
