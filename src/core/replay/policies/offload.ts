import { StepWriter } from '../../workload/step-writer.js';
import { toolResultTokens } from '../../workload/workload.js';
import type { Policy } from '../policy.js';
import { type OptionValues, type PolicySurroundings, policyKind } from './kind.js';

const OPTIONS = {
  above: { unit: 'tokens', usual: ({ profile }: PolicySurroundings) => profile.offloadAboveTokens ?? 20_000 },
  // What stays in the context: a path and the first lines.
  preview: { unit: 'tokens', usual: 200 },
  // The share of each result that the agent goes back for. This is the policy's re-discovery.
  readBack: { unit: 'share', usual: 0.3 },
} as const;

/** The output of a call that only asks for a file. */
const READ_CALL_OUTPUT = 100;

function create(options: OptionValues<typeof OPTIONS>): Policy {
  const { above: aboveTokens, preview: previewTokens, readBack: readBackShare } = options;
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

/** Moves large tool results to files, as Deep Agents does. Reading some of one back takes a call. */
export const offload = policyKind({
  key: 'offload',
  description: 'Move large tool results to files',
  options: OPTIONS,
  create,
  isBuiltInto: ({ offloadAboveTokens }) => offloadAboveTokens !== undefined,
});
