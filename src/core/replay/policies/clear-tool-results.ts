import { REMOVED, toolResultTokens } from '../../workload/workload.js';
import { policyKind } from './kind.js';

/** Anthropic's `clear_tool_uses`: drops all but the newest results. The cache breaks at the first one dropped. */
export const clearToolResults = policyKind({
  key: 'clearToolResults',
  description: 'Clear old tool results',
  options: {
    above: { unit: 'tokens', usual: 100_000 },
    keep: { unit: 'count', usual: 3 },
    // Clearing less than this is not worth breaking the cache for.
    atLeast: { unit: 'tokens', usual: 0 },
  },
  create: ({ above: aboveTokens, keep: keepResults, atLeast: atLeastTokens }) => ({
    name: 'clearToolResults',
    needs: ['turns'],
    thresholds: () => ({ tokens: aboveTokens }),
    edit({ workload: { steps }, thread, step, firstWholeStep, tokens }) {
      let [kept, cleared, fromEnd, changedFromEnd] = [0, 0, 0, 0];
      let firstKept = step + 1;
      for (let earlier = step; earlier >= firstWholeStep; earlier--) {
        if (steps.flags[earlier] & REMOVED) continue;
        const result = toolResultTokens(steps, thread, earlier);
        if (result > 0 && kept++ < keepResults) firstKept = earlier;
        else if (result > 0) {
          cleared += result;
          // A step's growth is the previous output, then the result.
          changedFromEnd = fromEnd + result;
        }
        fromEnd += steps.growth[earlier];
      }
      const conversation = tokens - thread.prefixTokens;
      cleared = Math.min(cleared, conversation);
      if (cleared <= 0 || cleared < atLeastTokens) return undefined;
      return {
        tokens: tokens - cleared,
        unchangedTokens: Math.max(thread.prefixTokens, tokens - changedFromEnd),
        firstWholeStep: firstKept,
        rediscoveryShare: cleared / conversation,
      };
    },
  }),
});
