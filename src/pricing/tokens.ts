export const TOKEN_CLASSES = ['input', 'cacheRead', 'cacheWrite5m', 'cacheWrite1h', 'output'] as const;
export type TokenClass = (typeof TOKEN_CLASSES)[number];

/** Token counts by billing class. `input` is only what was neither read from the cache nor written to it. */
export type Tokens = Record<TokenClass, number>;

/** Dollars per million tokens of each class. */
export type Rates = Record<TokenClass, number>;

export function noTokens(): Tokens {
  return { input: 0, cacheRead: 0, cacheWrite5m: 0, cacheWrite1h: 0, output: 0 };
}

export function addTokens(total: Tokens, more: Tokens, times = 1): Tokens {
  total.input += more.input * times;
  total.cacheRead += more.cacheRead * times;
  total.cacheWrite5m += more.cacheWrite5m * times;
  total.cacheWrite1h += more.cacheWrite1h * times;
  total.output += more.output * times;
  return total;
}

export function promptTokens(tokens: Tokens): number {
  return tokens.input + tokens.cacheRead + tokens.cacheWrite5m + tokens.cacheWrite1h;
}

export function allTokens(tokens: Tokens): number {
  return promptTokens(tokens) + tokens.output;
}

/** The one function from tokens to dollars. */
export function usdOf(tokens: Tokens, rates: Rates): number {
  return (
    (tokens.input * rates.input +
      tokens.cacheRead * rates.cacheRead +
      tokens.cacheWrite5m * rates.cacheWrite5m +
      tokens.cacheWrite1h * rates.cacheWrite1h +
      tokens.output * rates.output) /
    1e6
  );
}
