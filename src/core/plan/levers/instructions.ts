import { formatTokens } from '../../../support/format.js';
import { PART_OF } from '../../trace/trace.js';
import type { OptionLever } from './lever.js';
import { latestParts, tokensOfParts } from './loaded-parts.js';

export const instructions: OptionLever = {
  name: 'instructions',
  isFor: ({ instructionFiles }) => instructionFiles !== undefined,
  whenNothing: 'the instruction files hold under 1k tokens',
  propose({ work, inputs }) {
    const tokens =
      tokensOfParts(work, latestParts(work, [PART_OF.instructions])) ||
      inputs.settings?.instructionTokens(work.mainModel);
    if (tokens !== undefined && tokens < 1000) return [];
    const text = `Cut 1k tokens from ${work.profile.instructionFiles}${tokens ? ` (now ${formatTokens(tokens)})` : ''}`;
    return [{ config: { context: { instructionTokens: -1000 } }, text, tokens }];
  },
};
