import { formatTokens } from '../../../support/format.js';
import { PART_OF } from '../../trace/trace.js';
import type { OptionLever } from './lever.js';
import { latestParts, tokensOfParts } from './unused-parts.js';

/** A cut this large is priced and then divided, since a small one moves the bill less than timing luck does. */
const MOST_CUT_TOKENS = 10_000;

export const instructions: OptionLever = {
  name: 'instructions',
  propose(situation, known) {
    const tokens = tokensOfParts(situation, latestParts(situation, [PART_OF.instructions])) || known.instructionTokens;
    if (tokens !== undefined && tokens < 1000) return [];
    return [{ config: { context: { instructionTokens: -MOST_CUT_TOKENS } }, share: 1000 / MOST_CUT_TOKENS, tokens }];
  },
  describe: ({ tokens }, files) => `Each 1k tokens off ${files}${tokens ? ` (now ${formatTokens(tokens)})` : ''}`,
};
