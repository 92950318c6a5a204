import { SAFE_SHARE_OF_TTL } from './idle.js';
import { policyKind } from './kind.js';

/** Reads the cache before it expires, so that a pause costs a few reads and no rewrite. */
export const keepWarm = policyKind({
  key: 'keepWarm',
  description: 'Renew the cache during a pause',
  options: {
    pings: { unit: 'count', usual: 4 },
    every: { unit: 'seconds', usual: ({ cacheSeconds }) => cacheSeconds * SAFE_SHARE_OF_TTL },
  },
  create: ({ pings, every }) => ({
    name: 'keepWarm',
    needs: ['gaps'],
    thresholds: () => ({ pauseSeconds: every }),
    pings: ({ thread }) => (thread.subagent ? undefined : { everySeconds: every, most: Math.floor(pings) }),
  }),
});
