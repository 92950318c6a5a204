import { modelTitle } from '../../../support/format.js';
import type { OptionLever } from './lever.js';
import { cheaperModel } from './model.js';

export const subagentModel: OptionLever = {
  name: 'subagent-model',
  isFor: ({ settable }) => settable.includes('subagentModel'),
  whenNothing: 'no subagent ran, or the client has no cheaper model',
  propose({ work }) {
    const cheaper = cheaperModel(work);
    return cheaper && work.workload.threads.some(({ subagent }) => subagent)
      ? [{ config: { subagentModel: cheaper }, text: `${modelTitle(cheaper)} for subagents`, model: cheaper }]
      : [];
  },
};
