import { handoffEdit } from './handoff.js';
import { policyKind } from './kind.js';

/** The person knows that they are leaving, and hands off while the cache is still warm. */
export const clearOnBreak = policyKind({
  key: 'clearOnBreak',
  description: 'Before a long pause, write a handoff file and clear',
  options: {
    after: { unit: 'seconds', usual: ({ cacheSeconds }) => cacheSeconds },
    above: { unit: 'tokens', usual: 100_000 },
    file: { unit: 'tokens', usual: 3000 },
  },
  create: ({ after, above, file }) => ({
    name: 'clearOnBreak',
    needs: ['gaps'],
    thresholds: () => ({ idle: { seconds: after, tokens: above } }),
    edit: (context) =>
      context.thread.subagent ? undefined : { ...handoffEdit(context, file), atSeconds: 0, waitSeconds: 0 },
  }),
});
