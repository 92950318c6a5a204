import type { OptionLever } from './lever.js';
import { cheaperModel } from './model.js';

export const subagentModel: OptionLever = {
  name: 'subagent-model',
  propose(situation) {
    const cheaper = cheaperModel(situation);
    return cheaper && situation.work.workload.threads.some(({ subagent }) => subagent)
      ? [{ config: { subagentModel: cheaper }, model: cheaper }]
      : [];
  },
  describe: (proposal) => `${proposal.model} for subagents`,
};
