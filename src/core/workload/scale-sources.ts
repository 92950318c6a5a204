import { sum } from 'd3-array';
import { PART_OF, splitPart, type Thread } from '../trace/trace.js';
import { growing, inputsByPosition, OTHER, opening, type Sized } from './split-by-source.js';
import {
  compactionAt,
  EXPIRED,
  MISSED,
  type RecordedCompaction,
  type Workload,
  type WorkThread,
  withCopies,
  workThread,
} from './workload.js';

/** What to multiply each source's tokens by, with sources named as in `audit --by source`. */
export type SourceScale = Readonly<Record<string, number>>;

/** The sources that some threads' logs show. There are none unless the logs were read with their sources. */
export function sourcesIn(threads: readonly Thread[]): string[] {
  const logged = threads.flatMap(({ inputs, loaded = {} }) => {
    if (!inputs) return [];
    const servers = Object.keys(loaded)
      .map(splitPart)
      .flatMap(([kind, name = '']) => (kind === 'tools' ? PART_OF.server(name) : []));
    return ['output', 'summaries', OTHER, ...inputs.sources, ...servers];
  });
  return [...new Set(logged)].sort();
}

class Scaler {
  readonly workload: Workload;
  private readonly multiples: Map<string, number>;

  constructor(
    private readonly original: Workload,
    scale: SourceScale,
  ) {
    this.workload = { ...withCopies(original, 'growth', 'output', 'cacheMark'), events: new Map(original.events) };
    this.multiples = new Map(Object.entries(scale));
  }

  scaled(thread: WorkThread): WorkThread {
    const { start, end, recorded, prefixTokens: oldPrefix } = thread;
    const { growth, output, cacheMark, flags } = this.workload.steps;
    const was = this.original.steps;
    const inputs = inputsByPosition(recorded?.inputs);
    const arrivedAt = (step: number): Sized[] => inputs.get(step - (recorded?.start ?? 0)) ?? [];
    const firstChange = this.openingChange(thread, start, growth[start], arrivedAt(start));
    const prefixTokens = oldPrefix + Math.round((firstChange * oldPrefix) / growth[start] || 0);
    growth[start] += firstChange;
    if (firstChange < 0) cacheMark[start] = Math.min(cacheMark[start], growth[start]);
    // The size of the conversation since the last compaction, as it was and as it is now.
    let [before, after] = [0, 0];
    for (let step = start; step < end; step++) {
      output[step] = Math.round(output[step] * this.multipleOf('output'));
      if (step === start) continue;
      // A recorded miss or partial hit read a share of the conversation, and still reads that share.
      const ratio = before > 0 ? after / before : 1;
      if (!(flags[step] & (MISSED | EXPIRED))) cacheMark[step] = Math.round(cacheMark[step] * ratio);
      else if (cacheMark[step] <= oldPrefix) cacheMark[step] = Math.min(cacheMark[step], prefixTokens);
      else cacheMark[step] = Math.round(prefixTokens + (cacheMark[step] - oldPrefix) * ratio);
      const compaction = compactionAt(this.original, step);
      // After a compaction the log also shows all that was sent again. Only the tools' results came before it.
      const arrived = arrivedAt(step).filter(([source]) => !compaction || source.includes(':'));
      if (growth[step] > 0) growth[step] += this.changeIn(growing(growth[step], arrived, was.output[step - 1]));
      [before, after] = compaction
        ? [0, 0]
        : [before + Math.max(0, was.growth[step]), after + Math.max(0, growth[step])];
      if (compaction) this.workload.events.set(step, this.scaledCompaction(thread, step, compaction, arrivedAt(step)));
    }
    return workThread({ ...thread, prefixTokens });
  }

  private scaledCompaction(
    thread: WorkThread,
    step: number,
    event: RecordedCompaction,
    arrived: Sized[],
  ): RecordedCompaction {
    const landingTokens = event.landingTokens + this.openingChange(thread, step, event.landingTokens, arrived);
    const { summaryOutput, request } = event;
    const multiple = this.multipleOf('summaries');
    return {
      ...event,
      landingTokens,
      landingCachedTokens: Math.min(event.landingCachedTokens, landingTokens),
      summaryOutput: summaryOutput && summaryOutput * multiple,
      request: request && { ...request, output: request.output * multiple },
    };
  }

  private openingChange({ recorded }: WorkThread, step: number, tokens: number, arrived: Sized[]): number {
    const { models, steps } = this.original;
    return recorded ? this.changeIn(opening(recorded, tokens, arrived, models[steps.model[step]].model)) : 0;
  }

  private changeIn(parts: readonly Sized[]): number {
    return Math.round(sum(parts, ([source, tokens]) => tokens * (this.multipleOf(source) - 1)));
  }

  private multipleOf(source: string): number {
    return this.multiples.get(source) ?? 1;
  }
}

/**
 * The same calls with more or fewer tokens from some sources. A recorded thread whose log shows no sources stays as
 * it is. In synthetic work, all growth beyond the last output is from `other`.
 */
export function withScaledSources(original: Workload, scale: SourceScale): Workload {
  const scaler = new Scaler(original, scale);
  const threads = original.threads.map((thread) =>
    thread.recorded && !thread.recorded.inputs ? thread : scaler.scaled(thread),
  );
  return { ...scaler.workload, threads };
}
