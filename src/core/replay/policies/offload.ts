import { StepWriter } from '../../workload/step-writer.js';
import { toolResultTokens } from '../../workload/workload.js';
import type { Policy } from '../policy.js';

export interface OffloadOptions {
  aboveTokens: number;
  /** What stays in the context: a path and the first lines. */
  previewTokens: number;
  /** The share of each result that the agent goes back for. This is the policy's re-discovery. */
  readBackShare: number;
}

/** The output of a call that only asks for a file. */
const READ_CALL_OUTPUT = 100;

/** Moves large tool results to files, as Deep Agents does. Reading some of one back takes a call. */
export function offload({ aboveTokens, previewTokens, readBackShare }: OffloadOptions): Policy {
  return {
    name: 'offload',
    needs: ['turns'],
    transform(workload) {
      const writer = new StepWriter(workload);
      for (const thread of workload.threads) {
        writer.startThread(thread);
        for (let step = thread.start; step < thread.end; step++) {
          const result = toolResultTokens(workload.steps, thread, step);
          if (result <= Math.max(aboveTokens, previewTokens)) {
            writer.copy(step);
            continue;
          }
          const growth = workload.steps.growth[step] - result + previewTokens;
          if (readBackShare === 0) writer.copy(step, { growth });
          else {
            writer.copy(step, { growth, output: READ_CALL_OUTPUT });
            writer.addLike(step, {
              growth: READ_CALL_OUTPUT + result * readBackShare,
              output: workload.steps.output[step],
            });
          }
        }
      }
      return writer.finish();
    },
  };
}
