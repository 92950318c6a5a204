import type { Policy } from '../policy.js';

/** Re-attaches standing instructions after each summary, which keeps few of them (Wang et al., 2026). */
export function pinInstructions(tokens: number): Policy {
  return { name: 'pinned', reattachedTokens: tokens };
}
