import { formatTokens } from '../../../support/format.js';
import { PART_OF } from '../../trace/trace.js';
import { cutOf } from './cut.js';
import type { OptionLever } from './lever.js';
import { latestParts, tokensOfParts } from './unused-parts.js';

export const instructions: OptionLever = {
  name: 'instructions',
  propose(situation, known) {
    const tokens = tokensOfParts(situation, latestParts(situation, [PART_OF.instructions])) || known.instructionTokens;
    if (tokens !== undefined && tokens < 1000) return [];
    return [{ ...cutOf('instructionTokens', 1000), tokens }];
  },
  describe: ({ tokens }, files) => `Each 1k tokens off ${files}${tokens ? ` (now ${formatTokens(tokens)})` : ''}`,
};
