/** What a number measures, which decides the suffixes that it may carry. */
export type Unit = 'tokens' | 'count' | 'seconds' | 'share' | 'usd' | 'multiple';

const MAGNITUDES = { k: 1e3, m: 1e6 };
const each = (names: string, factor: number): Record<string, number> =>
  Object.fromEntries(names.split(' ').map((name) => [name, factor]));

/** Lower-case suffixes and what each multiplies by. */
const SUFFIXES: Record<Unit, Record<string, number>> = {
  tokens: { ...MAGNITUDES, tokens: 1, 'k tokens': 1e3, 'm tokens': 1e6 },
  count: { ...MAGNITUDES, calls: 1, call: 1 },
  seconds: {
    ms: 0.001,
    ...each('s sec secs second seconds', 1),
    ...each('m min mins minute minutes', 60),
    ...each('h hr hrs hour hours', 3600),
    ...each('d day days', 86_400),
  },
  share: { '%': 0.01 },
  usd: { k: 1e3, usd: 1 },
  multiple: { x: 1, '×': 1 },
};

export const EXAMPLES: Record<Unit, string> = {
  tokens: '200k, 1M or 200000',
  count: '100 or 10k',
  seconds: '30 s, 45 min or 1h',
  share: '60% or 0.6',
  usd: '5 or $0.25',
  multiple: '0.1x',
};

// Thousands may be grouped by commas, spaces or underscores. A leading zero shows a decimal comma instead.
const QUANTITY = /^(\$ ?)?([1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?|\d[\d_]*(?:\.\d*)?(?:e[+-]?\d+)?|\.\d+) ?(.*)$/;
const MAX_QUANTITY_LENGTH = 40;

/** Reads a value as people write it (`200k`, `45 min`, `60%`), or gives undefined. */
export function parseQuantity(text: string, unit: Unit): number | undefined {
  if (text.length > MAX_QUANTITY_LENGTH) return undefined;
  const [, dollar, digits, suffix] = QUANTITY.exec(text.trim().toLowerCase().replace(/\s+/g, ' ')) ?? [];
  if (digits === undefined || (dollar && unit !== 'usd')) return undefined;
  if (suffix && !Object.hasOwn(SUFFIXES[unit], suffix)) return undefined;
  const value = Number(digits.replace(/[,_ ]/g, '')) * (suffix ? SUFFIXES[unit][suffix] : 1);
  // Fifteen digits drop the binary residue of products such as 1.1 × 1000.
  return Number.isFinite(value) ? Number(value.toPrecision(15)) : undefined;
}
