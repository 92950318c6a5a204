import type { Policy } from '../policy.js';
import { cachedPrefix } from '../summary.js';
import { type Size, tokensOfSize } from './turn-end.js';

/** As a turn ends, the agent writes a handoff file. The person clears the session, and one call reads it back. */
export function handoff(options: { above: Size; fileTokens: number }): Policy {
  return {
    name: 'handoff',
    needs: ['turns'],
    thresholds: (limitTokens) => ({ turnEndTokens: tokensOfSize(options.above, limitTokens) }),
    edit(context) {
      const { tokens, roundTokens, thread, step, assumptions } = context;
      const before = tokens - roundTokens;
      return {
        tokens: thread.prefixTokens + options.fileTokens + roundTokens,
        unchangedTokens: cachedPrefix(context),
        sharedPrefix: true,
        summary: { promptTokens: before, cacheableTokens: before, outputTokens: options.fileTokens },
        firstStep: step,
        rediscoveryShare: 1,
        extraCalls: 1,
        waitSeconds: assumptions.seconds,
      };
    },
  };
}
