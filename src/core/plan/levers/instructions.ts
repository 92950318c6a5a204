import { formatTokens } from '../../../support/format.js';
import { PART_OF } from '../../trace/trace.js';
import { cutOf } from './cut.js';
import type { OptionLever } from './lever.js';
import { latestParts, tokensOfParts } from './loaded-parts.js';

export const instructions: OptionLever = {
  name: 'instructions',
  isFor: ({ instructionFiles }) => instructionFiles !== undefined,
  propose({ work, instructionTokens }) {
    const tokens = tokensOfParts(work, latestParts(work, [PART_OF.instructions])) || instructionTokens;
    if (tokens !== undefined && tokens < 1000) return [];
    const text = `Each 1k tokens off ${work.profile.instructionFiles}${tokens ? ` (now ${formatTokens(tokens)})` : ''}`;
    return [{ ...cutOf('instructionTokens', 1000), text, tokens }];
  },
};
