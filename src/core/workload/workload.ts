import { bisectLeft } from 'd3-array';
import type { Billing } from '../../pricing/billing.js';
import type { Tokens } from '../../pricing/tokens.js';
import type { WindowSetting } from '../replay/profile.js';
import type { Thread } from '../trace/trace.js';
import type { Explanation } from './miss-causes.js';

// Bits of a step's `flags`. With neither write bit, caching is implicit and new tokens are billed as input.
export const WRITES_5M = 1;
export const WRITES_1H = 2;
export const WRITE_BITS = WRITES_5M | WRITES_1H;
/** The person spoke before this step. */
export const STARTS_TURN = 4;
/** The cache was lost for a reason other than time. */
export const MISSED = 8;
/** The cache had expired, under the TTL that was recorded, or there was none. */
export const EXPIRED = 16;
/** The step has an entry in `Workload.events`. */
export const HAS_EVENT = 32;
/** The step shapes the context, and is billed elsewhere or not at all. */
export const CONTEXT_ONLY = 64;
/** The step is not part of the workload. */
export const REMOVED = 128;

/** One row per call. A thread's first step grows from nothing, so its growth is its whole context. */
export interface Steps {
  growth: Int32Array;
  output: Uint32Array;
  /** Tokens at the end of the prompt that are sent without being cached. */
  uncached: Uint32Array;
  gapSeconds: Float32Array;
  /**
   * On a first step, a miss or an expiry: the tokens still read from the cache, which other sessions keep
   * warm. On a hit: how far the read fell short of the cached prefix.
   */
  cacheMark: Int32Array;
  /** How many tools the call used, or 0 where that is not known. */
  tools: Uint8Array;
  /** Indexes `Workload.models`. */
  model: Uint16Array;
  flags: Uint8Array;
}

export interface RecordedCompaction {
  kind: 'compaction';
  manual: boolean;
  /** How far into a pause it came, if the pause is what set it off. */
  idleSeconds?: number;
  /** The pause went on until its landing had expired too. */
  landedCold?: boolean;
  /** Its summary request is billed elsewhere or not at all. */
  contextOnly: boolean;
  /** The context of the call before it, in the recorded model's tokens. */
  beforeTokens: number;
  landingTokens: number;
  landingCachedTokens: number;
  /** False where the log doesn't say how large the context had grown. */
  growthKnown: boolean;
  durationSeconds?: number;
  /** From the summary request, or else estimated from the summary's length. */
  summaryOutput?: number;
  /** In the tool results that followed. */
  charactersPerToken?: number;
  /** The summary request as it was billed, where it was logged. */
  request?: Tokens;
}

/** A share of the conversation went, with no compaction to explain it. */
interface Reset {
  kind: 'reset';
  keptShare: number;
}

export interface WorkThread {
  start: number;
  end: number;
  session: number;
  subagent: boolean;
  /** The system prompt, tools and instructions, which no policy removes. */
  prefixTokens: number;
  /** The part of the prefix that a config added as tool definitions, which stay cached. */
  addedToolTokens?: number;
  /** What followed the last call of a main thread, if that call is billed. */
  afterEnd?: { endsTurn: boolean; openSeconds: number };
  /** The recorded thread that this came from. */
  recorded?: Thread;
}

/** Every thread is made here, so that all have one layout. V8 would compile the engine again for each other. */
export function workThread(thread: WorkThread): WorkThread {
  const { start, end, session, subagent, prefixTokens, addedToolTokens = 0, afterEnd, recorded } = thread;
  return { start, end, session, subagent, prefixTokens, addedToolTokens, afterEnd, recorded };
}

export interface WorkModel extends Billing {
  /** The context limit that the client applied, where it is known to differ from the model's. */
  limitTokens?: number;
  /** The window that governs these calls, where it is not the one being replayed. */
  window?: WindowSetting;
}

/** A billed call that belongs to no conversation, and costs the same under any policy. */
export interface FixedCall {
  session: number;
  model: number;
  tokens: Tokens;
  webSearches?: number;
}

/** Work with the recorded policy taken out, so that any other can be replayed on it. */
export interface Workload {
  steps: Steps;
  /** A session's threads are next to each other. */
  threads: WorkThread[];
  models: WorkModel[];
  events: Map<number, RecordedCompaction | Reset>;
  /** What the log gives as the causes of each recorded miss, pauses apart. */
  explanations: Map<number, Explanation[]>;
  fixedCalls: FixedCall[];
  /** Requests of the recorded policy that no step follows, and that go with it. */
  recordedOnly: FixedCall[];
  /** What the source recorded. A policy that needs the rest asks for an assumption. */
  knows: { gaps: boolean; turns: boolean };
}

export function emptySteps(count: number): Steps {
  return {
    growth: new Int32Array(count),
    output: new Uint32Array(count),
    uncached: new Uint32Array(count),
    gapSeconds: new Float32Array(count),
    cacheMark: new Int32Array(count),
    tools: new Uint8Array(count),
    model: new Uint16Array(count),
    flags: new Uint8Array(count),
  };
}

export function emptyWorkload(): Workload {
  const knows = { gaps: true, turns: true };
  return {
    steps: emptySteps(0),
    threads: [],
    models: [],
    events: new Map(),
    explanations: new Map(),
    fixedCalls: [],
    recordedOnly: [],
    knows,
  };
}

/** The workload with its own copies of some columns, which are then safe to change. */
export function withCopies(workload: Workload, ...columns: (keyof Steps)[]): Workload {
  const copies = Object.fromEntries(columns.map((name) => [name, workload.steps[name].slice()]));
  return { ...workload, steps: Object.assign(emptySteps(0), workload.steps, copies) };
}

/** The workload with more steps after its own, all zero. */
export function withMoreSteps(workload: Workload, count: number): Workload {
  const steps = emptySteps(workload.steps.growth.length + count);
  for (const name of Object.keys(steps) as (keyof Steps)[]) steps[name].set(workload.steps[name]);
  return { ...workload, steps };
}

export function withThreads(workload: Workload, keep: (thread: WorkThread) => boolean): Workload {
  return { ...workload, threads: workload.threads.filter(keep), fixedCalls: [], recordedOnly: [] };
}

/** Within a turn, whatever a step adds beyond the previous output is tool results. */
export function toolResultTokens({ growth, output, flags }: Steps, thread: WorkThread, step: number): number {
  if (step <= thread.start || flags[step] & (STARTS_TURN | REMOVED)) return 0;
  return Math.max(0, growth[step] - output[step - 1]);
}

export function compactionAt(workload: Workload, step: number): RecordedCompaction | undefined {
  const event = workload.steps.flags[step] & HAS_EVENT ? workload.events.get(step) : undefined;
  return event?.kind === 'compaction' ? event : undefined;
}

/** Gives a thread's recorded compactions, each with the step that it lands at, without a pass over the steps. */
export function compactionFinder(workload: Workload): (thread: WorkThread) => [number, RecordedCompaction][] {
  const steps = Uint32Array.from(workload.events.keys()).sort();
  return ({ start, end }) => {
    const found: [number, RecordedCompaction][] = [];
    for (let i = bisectLeft(steps, start); steps[i] < end; i++) {
      const event = compactionAt(workload, steps[i]);
      if (event) found.push([steps[i], event]);
    }
    return found;
  };
}

/** Means over billed steps that follow another. `crossingGrowth` is that of a step that crosses a threshold. */
export function stepMeans({ steps, threads }: Pick<Workload, 'steps' | 'threads'>): {
  growth: number;
  output: number;
  crossingGrowth: number;
} {
  let [count, growth, squares, output] = [0, 0, 0, 0];
  for (const { start, end } of threads) {
    for (let step = start + 1; step < end; step++) {
      if (steps.flags[step] & (REMOVED | CONTEXT_ONLY | HAS_EVENT)) continue;
      const added = Math.min(Math.max(0, steps.growth[step]), MAX_ROUND_TOKENS);
      count++;
      growth += added;
      squares += added * added;
      output += steps.output[step];
    }
  }
  // A large step is likelier to be the one that crosses, in proportion to its size.
  return { growth: growth / count || 0, output: output / count || 0, crossingGrowth: squares / growth || 0 };
}

/** A jump larger than this is a switch of branch and not one round of tool results. */
export const MAX_ROUND_TOKENS = 60_000;

/** Nothing happened at this step but a call that hit the cache, so it can be moved or removed. */
export function isPlainHit({ flags }: Steps, step: number): boolean {
  return (flags[step] & (MISSED | EXPIRED | HAS_EVENT | REMOVED | STARTS_TURN)) === 0;
}
