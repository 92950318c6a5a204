import { MAX_ROUND_TOKENS, type Steps } from '../replay/workload.js';
import { entryOf } from '../support/collections.js';
import type { Thread } from '../trace/trace.js';

const NONE: number[] = [];

export interface Rereads {
  files: number;
  calls: number;
  tokens: number;
  output: number;
}

/**
 * Gives the files that the steps `from` to `to` read, which the thread had read before `from`. A call's
 * growth is shared evenly among its tool uses.
 */
export function rereadFinder(
  steps: Steps,
  tools: Uint8Array,
  thread: Pick<Thread, 'start' | 'end' | 'reads'>,
): (from: number, to: number) => Rereads {
  const { reads, start } = thread;
  const firstRead = new Map<number, number>();
  const filesAt = new Map<number, number[]>();
  for (let i = 0; i + 1 < reads.length; i += 2) {
    const [step, file] = [start + reads[i], reads[i + 1]];
    firstRead.set(file, Math.min(step, firstRead.get(file) ?? step));
    entryOf(filesAt, step, () => []).push(file);
  }
  return (from, to) => {
    const found: Rereads = { files: 0, calls: 0, tokens: 0, output: 0 };
    const counted: number[] = [];
    for (let step = from; step < to && step + 1 < thread.end; step++) {
      for (const file of filesAt.get(step) ?? NONE) {
        if ((firstRead.get(file) ?? from) >= from || counted.includes(file)) continue;
        counted.push(file);
        const share = 1 / Math.max(1, tools[step]);
        found.files++;
        found.calls += share;
        found.tokens += share * Math.min(Math.max(0, steps.growth[step + 1]), MAX_ROUND_TOKENS);
        found.output += share * steps.output[step];
      }
    }
    return found;
  };
}
