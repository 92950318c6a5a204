import type { Context, Policy } from '../policy.js';
import type { Profile } from '../profile.js';
import { summaryEdit } from '../summary.js';
import { policyKind } from './kind.js';

/** Clients wait about nine tenths of the cache's lifetime. */
export const SAFE_SHARE_OF_TTL = 0.9;

function compactWhenIdle(afterSeconds: number, aboveTokens: number, applies: (context: Context) => boolean): Policy {
  return {
    name: 'idle',
    thresholds: () => ({ idle: { seconds: afterSeconds, tokens: aboveTokens } }),
    edit: (context) => (applies(context) ? { ...summaryEdit(context, true), waitSeconds: 0 } : undefined),
  };
}

/** The idle compaction built into a client. It runs only in an interactive main thread whose cache outlasts the wait. */
export function clientIdle({ idle: builtIn }: Profile, aboveTokens = builtIn?.aboveTokens ?? 0): Policy | undefined {
  const applies = ({ thread, cacheSeconds }: Context): boolean =>
    !thread.subagent && !thread.recorded?.headless && cacheSeconds > (builtIn?.afterSeconds ?? 0);
  return builtIn && compactWhenIdle(builtIn.afterSeconds, aboveTokens, applies);
}

/** Compacts just before the cache expires, so that the person comes back to a small context. */
export const idle = policyKind({
  key: 'idle',
  description: 'Compact just before the cache expires',
  options: {
    after: { unit: 'seconds', usual: ({ cacheSeconds }) => cacheSeconds * SAFE_SHARE_OF_TTL },
    above: { unit: 'tokens', usual: 200_000 },
  },
  create: ({ after, above }) => ({ ...compactWhenIdle(after, above, () => true), needs: ['gaps'] }),
});
