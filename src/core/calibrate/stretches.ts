import { mean } from 'd3-array';
import { type CallColumns, EDITS } from '../trace/trace.js';
import { STRETCH_CALLS } from '../workload/remove-rediscovery.js';
import {
  CONTEXT_ONLY,
  compactionAt,
  compactionFinder,
  MAX_ROUND_TOKENS,
  STARTS_TURN,
  type Workload,
  type WorkThread,
} from '../workload/workload.js';
import { rereadFinder } from './rereads.js';

/** What some calls in a row did. */
export interface Stretch {
  calls: number;
  growth: number;
  /** Calls that changed a file, and calls that began a turn. */
  edits: number;
  turns: number;
  rereadCalls: number;
  rereadTokens: number;
  rereadOutput: number;
}

export interface Stretches {
  /** Those after each compaction that the size of the context set off. `weight` is less than one where the session ended within it. */
  after: (Stretch & { weight: number })[];
  /** Those at least 50 calls from any compaction and from the start. */
  far: Stretch[];
  /** Those that only no compaction just precedes, for histories whose cycles are too short to have the others. */
  clear: Stretch[];
  /** Those of `clear` that come straight after one of `after`, in which a long re-discovery would still be going on. */
  next: Stretches['after'];
  meanCycleCalls: number;
}

/** A thread's first calls are orientation, and no more typical than those after a compaction. */
const OPENING_CALLS = 10;
/** More placebo stretches than this add time and no precision. */
const MAX_PLACEBOS = 20_000;

function stretchFinder(
  { steps }: Workload,
  thread: WorkThread,
  calls: CallColumns,
): (from: number, cycleEnd: number) => Stretch {
  const rereadsIn = rereadFinder(steps, calls.tools, thread.recorded ?? { ...thread, reads: [] });
  return (from, cycleEnd) => {
    const to = Math.min(from + STRETCH_CALLS, cycleEnd, thread.end - 1);
    const { calls: rereadCalls, tokens: rereadTokens, output: rereadOutput } = rereadsIn(from, to);
    const stretch = { calls: to - from, growth: 0, edits: 0, turns: 0, rereadCalls, rereadTokens, rereadOutput };
    for (let step = from; step < to; step++) {
      stretch.growth += Math.min(Math.max(0, steps.growth[step + 1]), MAX_ROUND_TOKENS);
      if (calls.flags[step] & EDITS) stretch.edits++;
      if (steps.flags[step + 1] & STARTS_TURN) stretch.turns++;
    }
    return stretch;
  };
}

export function stretchesOf(workload: Workload, calls: CallColumns): Stretches {
  const found: Stretches = { after: [], far: [], clear: [], next: [], meanCycleCalls: 0 };
  const cycles: number[] = [];
  const compactionsIn = compactionFinder(workload);
  // Subagents edit and take turns at other rates, so they are a placebo only for themselves.
  const inMain = workload.threads.some((thread) => !thread.subagent && compactionsIn(thread).length > 0);
  for (const thread of workload.threads.filter(({ subagent }) => subagent !== inMain)) {
    const landings = compactionsIn(thread).map(([step]) => step);
    const wantsPlacebo = found.far.length + found.clear.length < MAX_PLACEBOS;
    if (landings.length === 0 && !wantsPlacebo) continue;
    const stretchAt = stretchFinder(workload, thread, calls);
    const isBilledAt = (step: number): boolean => !(workload.steps.flags[step] & CONTEXT_ONLY);
    for (const [i, from] of [thread.start, ...landings].entries()) {
      const cycleEnd = landings[i] ?? thread.end;
      if (i < landings.length) cycles.push(cycleEnd - from);
      // People compact by hand where little has to be found again, and come back to an idle one with a new task.
      const event = compactionAt(workload, from);
      const isMeasured = i > 0 && !event?.manual && event?.idleSeconds === undefined && isBilledAt(from);
      if (isMeasured && from < thread.end - 1) {
        const stretch = stretchAt(from, cycleEnd);
        found.after.push({ ...stretch, weight: cycleEnd < thread.end ? 1 : stretch.calls / STRETCH_CALLS });
      }
      const first = from + (i === 0 ? OPENING_CALLS : STRETCH_CALLS);
      for (let step = first; wantsPlacebo && step < cycleEnd - 1; step += STRETCH_CALLS) {
        const isFar = step - from >= 2 * STRETCH_CALLS && step + STRETCH_CALLS < cycleEnd;
        if (!isBilledAt(step)) continue;
        const stretch = stretchAt(step, cycleEnd);
        found[isFar ? 'far' : 'clear'].push(stretch);
        if (isMeasured && step === first) found.next.push(Object.assign(stretch, { weight: 1 }));
      }
    }
  }
  return { ...found, meanCycleCalls: mean(cycles) ?? 0 };
}
