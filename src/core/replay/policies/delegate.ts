import { StepWriter } from '../../workload/step-writer.js';
import {
  isPlainHit,
  toolResultTokens,
  type Workload,
  type WorkThread,
  WRITE_BITS,
  WRITES_5M,
} from '../../workload/workload.js';
import type { Policy } from '../policy.js';
import { type OptionValues, policyKind } from './kind.js';

const OPTIONS = {
  // Of the calls that follow a tool result.
  share: { unit: 'share', usual: 0.3 },
  calls: { unit: 'count', usual: 10 },
  // A subagent's first context: its prompt, tools and brief.
  start: { unit: 'tokens', usual: 17_000 },
  // What comes back into the main context.
  report: { unit: 'tokens', usual: 1500 },
  // The share of what a subagent read that the main thread reads again. This is the policy's re-discovery.
  readBack: { unit: 'share', usual: 0.2 },
  model: { unit: 'model', usual: undefined },
} as const;

type DelegateOptions = OptionValues<typeof OPTIONS>;

/** The output of the call that briefs a subagent. */
const BRIEF_OUTPUT = 300;

/** Runs of exploring steps, spread evenly so that they make up the share. */
function tasksIn(
  { steps }: Workload,
  thread: WorkThread,
  { share, calls: callsPerTask }: DelegateOptions,
): Map<number, number> {
  const explores = (step: number): boolean =>
    step < thread.end && isPlainHit(steps, step) && toolResultTokens(steps, thread, step) > 0;
  const ends = new Map<number, number>();
  let owed = 0;
  for (let step = thread.start; step < thread.end; step++) {
    if (!explores(step)) continue;
    owed += share;
    if (owed < 1) continue;
    let end = step + 1;
    while (end - step < callsPerTask && explores(end)) end++;
    ends.set(step, end);
    owed += (end - step - 1) * share - (end - step);
    step = end - 1;
  }
  return ends;
}

function create(options: DelegateOptions): Policy {
  return {
    name: 'delegate',
    needs: ['turns'],
    transform(workload) {
      const { steps } = workload;
      const writer = new StepWriter(workload);
      const model = options.model === undefined ? {} : { model: writer.addModel(options.model) };
      for (const thread of workload.threads) {
        const tasks = thread.subagent ? new Map<number, number>() : tasksIn(workload, thread, options);
        writer.startThread(thread);
        for (let step = thread.start; step < thread.end; step++) {
          const end = tasks.get(step);
          if (end === undefined) {
            writer.copy(step);
            continue;
          }
          let [read, gapSeconds] = [0, 0];
          for (let moved = step; moved < end; moved++) {
            read += toolResultTokens(steps, thread, moved);
            gapSeconds += steps.gapSeconds[moved];
          }
          const growth = BRIEF_OUTPUT + options.report + read * options.readBack;
          writer.addLike(step, { growth, gapSeconds, output: steps.output[end - 1] });
          step = end - 1;
        }
        for (const [start, end] of tasks) {
          writer.startThread({ ...thread, subagent: true, afterEnd: undefined, prefixTokens: options.start });
          // A subagent's cache is the short one, whatever the main thread's is.
          const writes = steps.flags[start] & WRITE_BITS && WRITES_5M;
          writer.addLike(start, { ...model, growth: options.start, output: BRIEF_OUTPUT }, writes);
          for (let step = start; step < end; step++) {
            const output = step === end - 1 ? options.report : steps.output[step];
            const moved = { ...model, growth: steps.growth[step], gapSeconds: steps.gapSeconds[step], output };
            writer.addLike(step, moved, writes);
          }
        }
      }
      return writer.finish();
    },
  };
}

/** Hands runs of exploring to subagents, each with its own context and cache. Only a report comes back. */
export const delegate = policyKind({
  key: 'delegate',
  description: 'Hand exploring to subagents',
  options: OPTIONS,
  create,
});
