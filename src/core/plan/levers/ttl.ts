import { TTLS } from '../../replay/cache.js';
import type { PlanLever } from './lever.js';

export const ttl: PlanLever = {
  name: 'ttl',
  isFor: ({ settable }) => settable.includes('ttl'),
  key: 'ttl',
  threads: 'main',
  values: () => TTLS,
  dependsOnBilling: true,
  describe: (value) => `${value} cache`,
  show: String,
};
