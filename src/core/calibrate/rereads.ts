import type { Thread } from '../trace/trace.js';
import { MAX_ROUND_TOKENS, type Steps } from '../workload/workload.js';

export interface Rereads {
  files: number;
  calls: number;
  tokens: number;
  output: number;
}

/**
 * Gives the files that the steps `from` to `to` read, which the thread had read before `from`. A call's
 * growth is shared evenly among its tool uses. Ask in ascending order of `from`.
 */
export function rereadFinder(
  steps: Steps,
  tools: Uint8Array,
  thread: Pick<Thread, 'start' | 'end' | 'reads'>,
): (from: number, to: number) => Rereads {
  const { reads, start } = thread;
  const readBefore = new Set<number>();
  let next = 0;
  return (from, to) => {
    for (; next < reads.length && start + reads[next] < from; next += 2) readBefore.add(reads[next + 1]);
    const found: Rereads = { files: 0, calls: 0, tokens: 0, output: 0 };
    const counted: number[] = [];
    for (let i = next; i < reads.length && start + reads[i] < Math.min(to, thread.end - 1); i += 2) {
      const [step, file] = [start + reads[i], reads[i + 1]];
      if (!readBefore.has(file) || counted.includes(file)) continue;
      counted.push(file);
      const share = 1 / Math.max(1, tools[step]);
      found.files++;
      found.calls += share;
      found.tokens += share * Math.min(Math.max(0, steps.growth[step + 1]), MAX_ROUND_TOKENS);
      found.output += share * steps.output[step];
    }
    return found;
  };
}
