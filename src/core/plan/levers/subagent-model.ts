import type { OptionLever } from './lever.js';
import { cheaperModel } from './model.js';

export const subagentModel: OptionLever = {
  name: 'subagent-model',
  isFor: ({ settable }) => settable.includes('subagentModel'),
  propose({ work }) {
    const cheaper = cheaperModel(work);
    return cheaper && work.workload.threads.some(({ subagent }) => subagent)
      ? [{ config: { subagentModel: cheaper }, text: `${cheaper} for subagents`, model: cheaper }]
      : [];
  },
};
