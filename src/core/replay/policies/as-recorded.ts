import { noTokens } from '../../../pricing/tokens.js';
import { compactionAt } from '../../workload/workload.js';
import type { Policy } from '../policy.js';
import { recordedEdit } from '../summary.js';

/** Compacts where the history did. A summary request that was not logged is either estimated or left out. */
export function asRecorded(unlogged: 'estimate' | 'omit'): Policy {
  return {
    name: 'as recorded',
    // The engine bills a manual compaction by itself, so here they all count as automatic.
    transform: (workload) => ({
      ...workload,
      fixedCalls: [...workload.fixedCalls, ...workload.recordedOnly],
      events: new Map(
        Array.from(workload.events, ([step, event]) => [
          step,
          event.kind === 'compaction' ? { ...event, manual: false } : event,
        ]),
      ),
    }),
    thresholds: () => ({ recorded: true }),
    edit(context) {
      const event = compactionAt(context.workload, context.step);
      if (!event) return undefined;
      const edit = recordedEdit(context, event);
      const recorded = event.request ?? (unlogged === 'omit' ? noTokens() : undefined);
      return { ...edit, summary: edit.summary && { ...edit.summary, recorded } };
    },
  };
}
