const HEAD_BYTES = 512;
const CLOSING_BRACE = 125;

// Keys with scalar values, then "type". No nested value is passed over, so the key found is a top-level one.
const LEADING_TYPE = /^\{(?:"\w+":(?:"[^"\\]*(?:\\.[^"\\]*)*"|[\w.+-]+),)*?"type":"([\w-]+)"/;

/**
 * A record's top-level `type`, where the start of its line proves it. Most bytes of a log are in records
 * that hold no usage, and this lets a reader pass them unparsed. Undefined means: parse the line.
 */
export function leadingType(bytes: Buffer, start: number, end: number): string | undefined {
  if (bytes[end - 1] !== CLOSING_BRACE) return undefined;
  return LEADING_TYPE.exec(bytes.toString('latin1', start, Math.min(end, start + HEAD_BYTES)))?.[1];
}
