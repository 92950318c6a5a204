import { z } from 'zod';
import { InputError } from '../../support/errors.js';
import { valueAt } from '../../support/json.js';
import { suggest } from '../../support/suggest.js';

export type KeyPath = readonly PropertyKey[];

/** Says where a key was written, as `file:line:column`. */
export type PlaceOf = (path: KeyPath) => string;

export function mistakeAt(placeOf: PlaceOf, path: KeyPath, message: string): InputError {
  const key = path.length > 0 ? `${path.map(String).join('.')}: ` : '';
  return new InputError(`${placeOf(path)}: ${key}${message}${/[.?]$/.test(message) ? '' : '.'}`);
}

const TYPE_NAMES: Record<string, string> = {
  object: 'keys and values',
  record: 'keys and values',
  array: 'a list',
  boolean: 'true or false',
  string: 'text',
};

function messageFor(issue: z.core.$ZodRawIssue, otherKeys: readonly string[]): string | undefined {
  if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
    const known = [...Object.keys(issue.inst.shape), ...(issue.path?.length ? [] : otherKeys)];
    return `there is no such key. ${suggest(issue.keys[0], known)}`;
  }
  if (issue.code === 'invalid_value')
    return `"${String(issue.input)}" is not known. ${suggest(String(issue.input), issue.values.map(String))}`;
  if (issue.code === 'invalid_type') return `expected ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
  if (issue.code === 'too_small') return 'the list is empty. Add a value or remove the key';
  return issue.code === 'invalid_key' ? 'a name is letters, digits and underscores, starting with a letter' : undefined;
}

/** Picks the error to show from a union: the last branch's if the value is a mapping or list, else the first's. */
function innermost(issue: z.core.$ZodIssue, value: unknown): { path: PropertyKey[]; message: string } {
  if (issue.code === 'unrecognized_keys') return { path: [...issue.path, issue.keys[0]], message: issue.message };
  if (issue.code !== 'invalid_union' || issue.message.startsWith('expected a ') || issue.errors.length === 0)
    return issue;
  const given = valueAt(value, issue.path);
  const [first] = (typeof given === 'object' && given !== null ? issue.errors.at(-1) : issue.errors[0]) ?? [];
  const inner = innermost(first, given);
  return { path: [...issue.path, ...inner.path], message: inner.message };
}

/** `otherKeys` are top-level keys that another schema checks, and that a misspelling may have meant. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  placeOf: PlaceOf,
  otherKeys: readonly string[] = [],
): z.output<Schema> {
  const result = schema.safeParse(value, { error: (issue) => messageFor(issue, otherKeys), jitless: true });
  if (result.success) return result.data;
  const { issues } = result.error;
  const { path, message } = innermost(issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0], value);
  throw mistakeAt(
    placeOf,
    path,
    valueAt(value, path) === undefined && path.length > 0 ? `this key is missing: ${message}` : message,
  );
}
