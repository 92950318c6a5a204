import { expect } from 'vitest';

// Every class has a rate of its own, so a token billed in the wrong class shows in the dollars too.
export const RATES = { input: 10, output: 50, cacheRead: 1, cacheWrite5m: 12.5, cacheWrite1h: 20 };

/** Token counts are in thousands, and the dollars are at `RATES`. */
export function expectTokens(result, { input = 0, read = 0, write5m = 0, write1h = 0, output }) {
  const thousands = [input, read, write5m, write1h, output];
  expect(Object.values(result.tokens)).toEqual(thousands.map((count) => Math.round(count * 1000)));
  expect(result.usd).toBeCloseTo((input * 10 + read + write5m * 12.5 + write1h * 20 + output * 50) / 1000, 9);
}
