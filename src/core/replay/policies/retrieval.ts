import { WRITE_BITS, WRITES_5M, withCopies } from '../../workload/workload.js';
import { firstStepWithin } from '../summary.js';
import { policyKind } from './kind.js';

/** Bounds the context by dropping its oldest part, with no summary, and fetches passages in its place. */
export const retrieval = policyKind({
  key: 'retrieval',
  description: 'Bound the context, and fetch passages',
  options: {
    // The most that the context holds, passages aside.
    bound: { unit: 'tokens', usual: 100_000 },
    // Fetched anew for every call and sent last, so never cached.
    passages: { unit: 'tokens', usual: 4000 },
    // The share of the conversation that stays when the bound is reached.
    keep: { unit: 'share', usual: 0.5 },
  },
  create: ({ bound: boundTokens, passages: passageTokens, keep: keepShare }) => ({
    name: 'retrieval',
    transform(original) {
      const workload = withCopies(original, 'growth', 'uncached', 'flags');
      const { growth, uncached, flags } = workload.steps;
      const threads = workload.threads.map((thread) => {
        growth[thread.start] += passageTokens;
        for (let step = thread.start; step < thread.end; step++) {
          // An implicit cache has no uncached tail of its own, so it needs a mark to have one.
          if (!(flags[step] & WRITE_BITS)) [flags[step], uncached[step]] = [flags[step] | WRITES_5M, 0];
          uncached[step] += passageTokens;
        }
        return { ...thread, prefixTokens: thread.prefixTokens + passageTokens };
      });
      return { ...workload, threads };
    },
    thresholds: () => ({ tokens: boundTokens + passageTokens }),
    edit(context) {
      const { tokens, roundTokens, thread } = context;
      const conversation = tokens - thread.prefixTokens;
      const kept = Math.max(roundTokens, conversation * keepShare);
      if (kept >= conversation) return undefined;
      return {
        tokens: thread.prefixTokens + kept,
        unchangedTokens: thread.prefixTokens - passageTokens,
        firstStep: firstStepWithin(context, kept),
        rediscoveryShare: 1 - kept / conversation,
      };
    },
  }),
});
