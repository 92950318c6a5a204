import type { Policy } from '../policy.js';
import { summaryEdit } from '../summary.js';

/** Claude Code waits about 54 minutes of its one-hour cache. */
export const IDLE_SHARE_OF_TTL = 0.9;

/** Compacts just before the cache expires, so that the person comes back to a small context. */
export function compactWhenIdle(options: { afterSeconds: number; aboveTokens: number }): Policy {
  return {
    name: 'idle',
    needs: ['gaps'],
    thresholds: () => ({ idle: { seconds: options.afterSeconds, tokens: options.aboveTokens } }),
    edit: (context) => ({ ...summaryEdit(context, true), waitSeconds: 0 }),
  };
}
