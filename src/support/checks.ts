// Checks on what a program passes to the library. Each throws an InputError that names the value.
import { InputError } from './errors.js';
import { isObject } from './json.js';
import { suggest } from './suggest.js';

export type Check = (value: unknown, name: string) => void;

function shown(value: unknown): string {
  if (value === undefined) return 'missing';
  if (typeof value === 'string') return JSON.stringify(value.slice(0, 40));
  if (typeof value === 'function') return 'a function';
  return Array.isArray(value) ? 'a list' : isObject(value) ? 'an object' : String(value);
}

export function mustBe(wanted: string, test: (value: unknown) => boolean): Check {
  return (value, name) => {
    if (!test(value)) throw new InputError(`${name} is ${shown(value)}, and must be ${wanted}.`);
  };
}

export const TEXT = mustBe('text', (value) => typeof value === 'string' && value !== '');
export const FLAG = mustBe('true or false', (value) => typeof value === 'boolean');
export const FUNCTION = mustBe('a function', (value) => typeof value === 'function');
export const OBJECT = mustBe('an object', isObject);

export function oneOf(words: readonly unknown[]): Check {
  return mustBe(`one of ${words.join(', ')}`, (value) => words.includes(value));
}

export function numberFrom(least: number, ...words: unknown[]): Check {
  return mustBe(
    [`a number of ${least} or more`, ...words].join(', or '),
    (value) => words.includes(value) || (Number.isFinite(value) && Number(value) >= least),
  );
}

export function listOf(check: Check, leastLength = 0): Check {
  const wanted = leastLength > 0 ? 'a list that is not empty' : 'a list';
  return (value, name) => {
    mustBe(wanted, () => Array.isArray(value) && value.length >= leastLength)(value, name);
    for (const [i, item] of (value as unknown[]).entries()) check(item, `${name}[${i}]`);
  };
}

/** An object with no keys but these. Where none is required, the object may be left out. */
export function fields(checks: Record<string, Check>, ...required: string[]): Check {
  return (value = {}, name) => {
    OBJECT(value, name);
    const given = value as Record<string, unknown>;
    for (const key of [...Object.keys(given).filter((one) => given[one] !== undefined), ...required]) {
      if (!Object.hasOwn(checks, key))
        throw new InputError(`${name}.${key} is not known. ${suggest(key, Object.keys(checks))}`.trim());
      checks[key](given[key], `${name}.${key}`);
    }
  };
}
