import { policyKind } from './kind.js';

/** Re-attaches standing instructions after each summary, which keeps few of them (Wang et al., 2026). */
export const pinned = policyKind({
  key: 'pinned',
  description: 'Instructions re-attached after each compaction',
  options: { tokens: { unit: 'tokens', usual: 0 } },
  isScalar: true,
  create: ({ tokens }) => ({ name: 'pinned', reattachedTokens: tokens }),
});
