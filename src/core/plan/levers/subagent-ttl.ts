import { TTLS } from '../../replay/cache.js';
import type { PlanLever } from './lever.js';

export const subagentTtl: PlanLever = {
  name: 'subagent-ttl',
  isFor: ({ settable }) => settable.includes('subagentTtl'),
  key: 'subagentTtl',
  threads: 'subagents',
  values: ({ work }) => (work.workload.threads.some(({ subagent }) => subagent) ? TTLS : []),
  dependsOnBilling: true,
  describe: (value) => `${value} cache for subagents`,
  show: String,
};
