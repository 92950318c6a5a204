import type { Policy } from '../policy.js';
import { summaryEdit } from '../summary.js';

/** A size, or a share of the window. With no window set, the share is of the model's limit. */
export type Size = { tokens: number } | { share: number; window?: number };

export function tokensOfSize(size: Size, limitTokens: number): number {
  return 'tokens' in size ? size.tokens : size.share * Math.min(size.window ?? Infinity, limitTokens);
}

/** Compacts as a turn ends, while the cache is warm and no task is half done: the "60% rule". */
export function compactAtTurnEnd(above: Size): Policy {
  return {
    name: 'turnEnd',
    needs: ['turns'],
    thresholds: (limitTokens) => ({ turnEndTokens: tokensOfSize(above, limitTokens) }),
    edit: (context) => summaryEdit(context, true),
  };
}
