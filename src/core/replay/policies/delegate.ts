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

export interface DelegateOptions {
  /** The share of the calls that follow a tool result. */
  share: number;
  callsPerTask: number;
  /** A subagent's first context: its prompt, tools and brief. */
  startTokens: number;
  /** What comes back into the main context. */
  reportTokens: number;
  /** The share of what a subagent read that the main thread reads again. This is the policy's re-discovery. */
  readBackShare: number;
  model?: string;
}

/** The output of the call that briefs a subagent. */
const BRIEF_OUTPUT = 300;

/** Runs of exploring steps, spread evenly so that they make up the share. */
function tasksIn(
  { steps }: Workload,
  thread: WorkThread,
  { share, callsPerTask }: DelegateOptions,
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

/** Hands runs of exploring to subagents, each with its own context and cache. Only a report comes back. */
export function delegate(options: DelegateOptions): Policy {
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
          const growth = BRIEF_OUTPUT + options.reportTokens + read * options.readBackShare;
          writer.addLike(step, { growth, gapSeconds, output: steps.output[end - 1] });
          step = end - 1;
        }
        for (const [start, end] of tasks) {
          writer.startThread({ ...thread, subagent: true, prefixTokens: options.startTokens });
          // A subagent's cache is the short one, whatever the main thread's is.
          const writes = steps.flags[start] & WRITE_BITS && WRITES_5M;
          writer.addLike(start, { ...model, growth: options.startTokens, output: BRIEF_OUTPUT }, writes);
          for (let step = start; step < end; step++) {
            const output = step === end - 1 ? options.reportTokens : steps.output[step];
            writer.addLike(
              step,
              { ...model, growth: steps.growth[step], gapSeconds: steps.gapSeconds[step], output },
              writes,
            );
          }
        }
      }
      return writer.finish();
    },
  };
}
