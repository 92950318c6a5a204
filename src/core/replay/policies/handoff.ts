import type { Context, Edit } from '../policy.js';
import { cachedPrefix } from '../summary.js';
import { policyKind, tokensOfSize } from './kind.js';

/** The agent writes a file. The person clears the session, and one call reads it back. With no file, it is only cleared. */
export function handoffEdit(context: Context, fileTokens: number): Edit {
  const { tokens, roundTokens, thread, step, assumptions } = context;
  const before = tokens - roundTokens;
  return {
    tokens: thread.prefixTokens + fileTokens + roundTokens,
    unchangedTokens: cachedPrefix(context),
    sharedPrefix: true,
    firstStep: step,
    rediscoveryShare: 1,
    ...(fileTokens > 0 && {
      summary: { promptTokens: before, cacheableTokens: before, outputTokens: fileTokens },
      extraCalls: 1,
      waitSeconds: assumptions.seconds,
    }),
  };
}

export const handoff = policyKind({
  key: 'handoff',
  description: 'As a turn ends, write a handoff file, clear, and read it back',
  options: { above: { unit: 'size', usual: { share: 0.6 } }, file: { unit: 'tokens', usual: 3000 } },
  create: ({ above, file }) => ({
    name: 'handoff',
    needs: ['turns'],
    thresholds: (limitTokens) => ({ turnEndTokens: tokensOfSize(above, limitTokens) }),
    edit: (context) => handoffEdit(context, file),
  }),
});
