import { summaryEdit } from '../summary.js';
import { policyKind, tokensOfSize } from './kind.js';

/** Compacts as a turn ends, while the cache is warm and no task is half done: the "60% rule". */
export const turnEnd = policyKind({
  key: 'turnEnd',
  description: 'Compact when a turn ends past this size, or this share of the window',
  options: { above: { unit: 'size', usual: { share: 0.6 } } },
  isScalar: true,
  create: ({ above }) => ({
    name: 'turnEnd',
    needs: ['turns'],
    thresholds: (limitTokens) => ({ turnEndTokens: tokensOfSize(above, limitTokens) }),
    edit: (context) => summaryEdit(context, true),
  }),
});
