import { z } from 'zod';
import { modelNamed } from '../../clients/index.js';
import type { RateOverride } from '../../pricing/overrides.js';
import { formatNumber } from '../../support/format.js';
import { isObject } from '../../support/json.js';
import { EXAMPLES, parseQuantity, type Unit } from '../../support/quantity.js';
import { evaluateExpression, ValueError, type Variables } from './expression.js';

type Raw = number | string;
type Reader<Value> = z.ZodType<Value, Raw>;

/** The variables of the scenario being validated. zod has no way to pass them down to a field. */
let variables: Variables = {};

export function withVariables<Result>(given: unknown, validate: () => Result): Result {
  variables = isObject(given) ? given : {};
  try {
    return validate();
  } finally {
    variables = {};
  }
}

const MAX_BY_UNIT: Record<Unit, number> = { tokens: 1e8, count: 1e7, seconds: 1e8, share: 1, usd: 1e9, multiple: 1000 };

function quantityOf(raw: Raw, unit: Unit, most = MAX_BY_UNIT[unit]): number {
  if ((unit === 'tokens' || unit === 'count') && /^[1-9]\d{0,2}\.\d{3}$/.test(String(raw)) && typeof raw === 'string') {
    throw new ValueError('the point could mark decimals or thousands');
  }
  const value = evaluateExpression(raw, unit, variables);
  if (value >= 0 && value <= most) return value;
  throw new ValueError(
    unit === 'share' ? `it must be from 0% to ${most * 100}%` : `it must be from 0 to ${formatNumber(most)}`,
  );
}

/** A field that takes a number or text. If the text is a variable's name, that variable's value is used. */
function scalar<Value>(example: string, read: (raw: Raw) => Value): Reader<Value> {
  return z
    .union([z.number(), z.string()], { error: `expected a value such as ${example}` })
    .transform((given, context) => {
      const named = typeof given === 'string' && Object.hasOwn(variables, given) ? variables[given] : undefined;
      const raw = typeof named === 'string' || typeof named === 'number' ? named : given;
      try {
        return read(raw);
      } catch (error) {
        if (!(error instanceof ValueError)) throw error;
        context.addIssue({
          code: 'custom',
          message: `cannot use "${String(raw).slice(0, 60)}": ${error.message}. Write a value such as ${example}`,
        });
        return z.NEVER;
      }
    });
}

/** A quantity, or one of a few words in any letter case. */
export function quantityOr<const Word extends string>(unit: Unit, ...words: Word[]): Reader<number | Word> {
  const example = words.length > 0 ? `${EXAMPLES[unit]}, or ${words.join(', ')}` : EXAMPLES[unit];
  return scalar(example, (raw) => {
    const word = words.find((one) => one === String(raw).trim().toLowerCase());
    if (word) return word;
    return unit === 'tokens' ? Math.round(quantityOf(raw, unit)) : quantityOf(raw, unit);
  });
}

export const tokens: Reader<number> = quantityOr<never>('tokens');
export const count: Reader<number> = quantityOr<never>('count');
export const seconds: Reader<number> = quantityOr<never>('seconds');
export const share: Reader<number> = quantityOr<never>('share');
export const multiple: Reader<number> = quantityOr<never>('multiple');
export const usd: Reader<number> = quantityOr<never>('usd');

/** A share that may pass 100%. A bare 5 is refused, since it would quietly mean 500%. */
export const increase: Reader<number> = scalar('5%', (raw) =>
  quantityOf(raw, 'share', String(raw).includes('%') ? 100 : 0.999),
);

/** Tokens, or a share when written with `%`. */
export const size: Reader<{ tokens: number } | { share: number }> = scalar('150k or 60%', (raw) => {
  if (String(raw).trim().endsWith('%')) return { share: quantityOf(raw, 'share') };
  const value = quantityOf(raw, 'tokens');
  return value > 0 && value < 1 ? { share: value } : { tokens: value };
});

export const rate: Reader<RateOverride> = scalar('5, $0.25 or 0.1x', (raw) => {
  const timesInput = /[x×]\s*$/i.test(String(raw)) ? parseQuantity(String(raw), 'multiple') : undefined;
  return timesInput === undefined ? quantityOf(raw, 'usd') : { timesInput };
});

export const model: Reader<string> = scalar('a name', (raw) => {
  if (String(raw).trim() === '') throw new ValueError('it is empty');
  return modelNamed(String(raw).trim());
});

/** Tokens that are added, or with a minus sign taken away. */
export const tokenChange: Reader<number> = scalar('5k or -5k', (raw) => {
  const text = String(raw).trim().replace('−', '-');
  const plain = parseQuantity(text.replace(/^[+-]/, ''), 'tokens');
  const value =
    plain === undefined ? evaluateExpression(raw, 'tokens', variables) : text.startsWith('-') ? -plain : plain;
  if (Math.abs(value) <= MAX_BY_UNIT.tokens) return Math.round(value);
  throw new ValueError(`it must be within ${formatNumber(MAX_BY_UNIT.tokens)} of 0`);
});

export const paths: z.ZodType<string[], string | string[]> = z
  .union([z.string(), z.array(z.string()).min(1)], { error: 'expected a path or a list of paths' })
  .transform((given) => [given].flat());

/** A cache's lifetime. A bare 5 is refused, since it would quietly mean seconds. */
export const lifetime: Reader<number | 'none' | 'fading'> = scalar('5m or 1h, or none, fading', (raw) => {
  const word = String(raw).trim().toLowerCase();
  if (word === 'none' || word === 'fading') return word;
  if (Number(word) < 60) throw new ValueError(`a bare number is seconds, so add a unit. Did you mean ${word}m?`);
  return quantityOf(raw, 'seconds');
});
