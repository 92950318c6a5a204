import { hasNewTokenizer } from './model-id.js';

/** Characters for each token billed, before and after the change of tokenizer at Opus 4.7, from public histories. */
const CHARACTERS_PER_TOKEN = {
  /** Files, instructions and tool results. */
  text: { older: 3, newer: 2.2 },
  /** Newer models think before they summarise, and that is billed too. */
  summary: { older: 3.8, newer: 1.65 },
  /** An answer as it is logged, in bytes of JSON. It is 2.9 to 4.1 by model. */
  answer: { older: 3.4, newer: 3.4 },
};

/** The range of real tool results. */
export const TEXT_DENSITY = {
  least: CHARACTERS_PER_TOKEN.text.newer,
  usual: CHARACTERS_PER_TOKEN.text.older,
  most: 4.2,
};

export function tokensIn(characters: number, kind: keyof typeof CHARACTERS_PER_TOKEN, model: string): number {
  return Math.round(characters / CHARACTERS_PER_TOKEN[kind][hasNewTokenizer(model) ? 'newer' : 'older']);
}
