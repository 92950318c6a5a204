import { greatest, range } from 'd3-array';
import { tokenMultiple } from '../../pricing/model-id.js';
import { formatTokens } from '../../support/format.js';
import { contextsOf } from '../replay/replay.js';
import { type ReplayRules, withWindow } from '../replay/rules.js';
import { contextAt, type Trace } from '../trace/trace.js';
import type { Workload, WorkThread } from '../workload/workload.js';

/** The context of one session's calls, thinned to a size that draws well. */
export interface Timeline {
  name: string;
  points: { call: number; tokens: number }[];
}

const MAX_POINTS = 600;

function longestThread({ threads }: Workload): WorkThread | undefined {
  return greatest(threads, ({ start, end, subagent }) => (subagent ? 0 : end - start));
}

/** Keeps both sides of every drop, so that each compaction still shows as a sharp fall. */
function thinned(name: string, points: Timeline['points']): Timeline {
  const every = Math.ceil(points.length / MAX_POINTS);
  const drops = (i: number): boolean => points[i]?.tokens < points[i - 1]?.tokens * 0.8;
  const kept = points.filter((_, i) => i % every === 0 || drops(i) || drops(i + 1));
  return { name, points: kept.slice(0, 3 * MAX_POINTS) };
}

function recordedTimeline({ calls, models }: Trace, thread: WorkThread, model?: string): Timeline {
  const points = range(thread.start, thread.end).map((row) => ({
    call: row - thread.start + 1,
    tokens: Math.round(contextAt(calls, row) * (model ? tokenMultiple(models[calls.model[row]], model) : 1)),
  }));
  return thinned(
    'as recorded',
    points.filter(({ tokens }) => tokens > 0),
  );
}

/** The longest thread under some rules. */
export function replayedTimeline(name: string, workload: Workload, rules: ReplayRules): Timeline {
  const thread = longestThread(workload);
  return thinned(name, thread ? contextsOf(workload, rules, thread) : []);
}

export function recordedAndReplayed(
  trace: Trace,
  workload: Workload,
  rules: ReplayRules,
  window: number,
  model?: string,
): Timeline[] {
  const thread = longestThread(workload);
  const replayed = replayedTimeline(`replayed at ${formatTokens(window)}`, workload, withWindow(rules, window));
  return thread ? [recordedTimeline(trace, thread, model), replayed] : [];
}
