// Regular expressions for JSON as clients write it: no spaces, plain keys and only the short escapes.
// V8 compiles them to machine code with no warm-up, which follows a line in a third of the time that
// `JSON.parse` takes to build it. A line that was cut off, or fused with the next, never matches. What a string
// holds is not checked, since a call was billed whatever its text. Any other line is left to `JSON.parse`.

/** With no escape that `JSON.stringify` would write more briefly, so that its length is the usual one. */
export const STRING = String.raw`"[^"\\]*(?:\\[^u/][^"\\]*)*"`;
const SCALAR = String.raw`${STRING}|-?(?:0|[1-9]\d*)(?:\.\d+)?|null|true|false`;
const AFTER_MEMBER = String.raw`(?:,(?=")|(?=\}))`;

/** Captures a string that needs no decoding. */
export const named = (group: string): string => String.raw`"(?<${group}>[ !#-\[\]-~]*)"`;
export const namedOrNull = (group: string): string => `(?:null|${named(group)})`;
export const counted = (group: string): string => String.raw`(?<${group}>0|[1-9]\d*)`;

/** A pattern with named groups as one with plain ones, and the number of each. Names would cost an object a match. */
export function numbered(source: string): { pattern: RegExp; group: Record<string, number> } {
  const names: string[] = [];
  const plain = source.replace(/\(\?<(\w+)>/g, (_, name) => {
    names.push(name);
    return '(';
  });
  return { pattern: new RegExp(plain), group: Object.fromEntries(names.map((name, i) => [name, i + 1])) };
}

/** Any value with at most `depth` levels of objects and lists. */
function anyValue(depth: number): string {
  if (depth === 0) return `(?:${SCALAR})`;
  const inner = anyValue(depth - 1);
  return String.raw`(?:${SCALAR}|\{(?:"[\w-]+":${inner}${AFTER_MEMBER})*\}|\[(?:${inner}(?:,(?!\])|(?=\])))*\])`;
}

/**
 * An object with these members in this order, among others that nest at most `depth` deep. A key that
 * ends in `?` may be absent. A listed key anywhere else fails the match, so none can be overlooked.
 */
export function objectWith(members: [key: string, value: string][], depth: number): string {
  const names = [...new Set(members.map(([key]) => key.replace('?', '')))];
  const others = String.raw`(?:"(?!(?:${names.join('|')})")[\w-]+":${anyValue(depth)}${AFTER_MEMBER})*`;
  const parts = members.map(
    ([key, value]) => `(?:"${key.replace('?', '')}":${value}${AFTER_MEMBER}${others})${key.endsWith('?') ? '?' : ''}`,
  );
  return String.raw`\{${others}${parts.join('')}\}`;
}

const FLAT_VALUE = String.raw`(?:"[^"\\]*(?:\\.[^"\\]*)*"|[\w.+-]+)`;
const FLAT_MEMBER = String.raw`"\w+":${FLAT_VALUE}`;

/**
 * Captures the text of a member that comes before anything nested. It matches whether or not there is one,
 * since a failure would cost a search back through every string on the way.
 */
export function leadingText(key: string): RegExp {
  return new RegExp(String.raw`^\{(?:"(?!${key}")\w+":${FLAT_VALUE},)*(?:"${key}":"([\w-]+)")?`);
}

/** Members near the start of a line. No nested value is passed over on the way, so they are top-level ones. */
export function leadingMembers(members: string): string {
  return String.raw`^\{(?:${FLAT_MEMBER},)*?${members}`;
}

/** A member that only flat ones follow, to the end of the line. */
export function amongLastMembers(member: string): RegExp {
  return new RegExp(String.raw`,${member}(?:,${FLAT_MEMBER})*\}$`);
}

/** Members after a line's last nested object, which are top-level ones for the same reason. */
export function trailingMembers(members: string): string {
  return String.raw`\},${members}(?:,${FLAT_MEMBER})*\}$`;
}
