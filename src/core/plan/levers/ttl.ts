import type { Ttl } from '../../replay/cache.js';
import { TTL_WORDS, TTLS } from '../../replay/cache.js';
import type { PlanLever } from './lever.js';

export const ttl: PlanLever = {
  name: 'ttl',
  isFor: ({ settable }) => settable.includes('ttl'),
  key: 'ttl',
  threads: 'main',
  values: () => TTLS,
  dependsOnBilling: true,
  noun: 'cache lifetime',
  describe: (value) => `Use the ${TTL_WORDS[value as Ttl]} cache`,
  show: String,
};
