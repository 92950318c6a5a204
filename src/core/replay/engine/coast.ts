import type { Steps } from '../../workload/workload.js';
import { BLOCK_TOKENS } from './prompt-split.js';

/** A client's estimate of a step's growth is held to this many times the truth, so that the hot loop can bound it. */
export const MOST_ESTIMATE_MULTIPLE = 1.25;

/** The most that the client's estimate of a context can be after a step. */
export function mostEstimated(contextTokens: number, growth: number): number {
  return (contextTokens + growth * MOST_ESTIMATE_MULTIPLE + 1) | 0;
}

/**
 * The hot loop: takes steps for as long as they are plain hits that cross nothing. It must bill them
 * exactly as the engine's single steps would, and a property test checks that.
 */
export class Coast {
  // Where it starts, and then where it stopped.
  step = 0;
  contextTokens = 0;
  cachedTokens = 0;
  /** Tokens read, sent uncached, in all the prompts, and output. */
  readonly sums = new Float64Array(4);

  /** A plain step has the model of the one before, exactly `plainFlags` under `mask`, and stays within both limits. */
  run(steps: Steps, end: number, mask: number, plainFlags: number, longestGap: number, ceiling: number): void {
    const { growth, output, uncached, gapSeconds, cacheMark, model, flags } = steps;
    const plainModel = model[this.step - 1];
    const uncachedMask = plainFlags === 0 ? 0 : -1;
    let step = this.step | 0;
    let context = this.contextTokens | 0;
    let cached = this.cachedTokens | 0;
    let readSum = 0;
    let inputSum = 0;
    let contextSum = 0;
    let outputSum = 0;
    for (; step < end; step++) {
      const added = growth[step];
      const next = (context + added) | 0;
      const shortfall = cacheMark[step];
      const input = uncached[step] & uncachedMask;
      const room = (next - input) | 0;
      const read = (cached - shortfall) | 0;
      const differs = ((flags[step] & mask) ^ plainFlags) | (model[step] ^ plainModel);
      // Each term is negative when the step needs the engine, so one test serves for all.
      const crosses =
        (ceiling - mostEstimated(context, added)) |
        (BLOCK_TOKENS - shortfall) |
        added |
        read |
        (room - read) |
        (room - cached);
      if (differs !== 0 || crosses < 0 || gapSeconds[step] > longestGap) break;
      readSum += read;
      inputSum += input;
      contextSum += next;
      outputSum += output[step];
      context = next;
      cached = room;
    }
    this.step = step;
    this.contextTokens = context;
    this.cachedTokens = cached;
    this.sums[0] = readSum;
    this.sums[1] = inputSum;
    this.sums[2] = contextSum;
    this.sums[3] = outputSum;
  }
}
