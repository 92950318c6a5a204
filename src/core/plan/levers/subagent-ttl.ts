import type { Ttl } from '../../replay/cache.js';
import { TTL_WORDS, TTLS } from '../../replay/cache.js';
import type { PlanLever } from './lever.js';

export const subagentTtl: PlanLever = {
  name: 'subagent-ttl',
  isFor: ({ settable }) => settable.includes('subagentTtl'),
  key: 'subagentTtl',
  threads: 'subagents',
  values: ({ work }) => (work.workload.threads.some(({ subagent }) => subagent) ? TTLS : []),
  dependsOnBilling: true,
  noun: "subagents' cache lifetime",
  describe: (value) => `Use the ${TTL_WORDS[value as Ttl]} cache for subagents`,
  show: String,
};
