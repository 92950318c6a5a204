import { group, median, range } from 'd3-array';
import type { TraceBuilder } from '../builder.js';
import { threadBeside } from '../draft.js';
import { hashId } from '../hash.js';
import { type Call, type Compaction, callAt, contextAt, type Thread } from '../trace.js';

const MIN_DROP_TOKENS = 10_000;
/** Of the tokens that the conversation added to its first context. */
const MIN_DROP_SHARE = 0.5;
const MIN_SUMMARY_OUTPUT = 1000;
const SUMMARY_OVER_MEDIAN_OUTPUT = 4;

/** The rows at which the context falls and stays down. A lone small call is only an aside, and one with no tokens failed. */
function dropsIn({ calls }: TraceBuilder, { start, end }: Thread): number[] {
  const rows = range(start, end).filter((row) => contextAt(calls, row) > 0);
  const first = contextAt(calls, rows[0]);
  return rows.filter((row, i) => {
    if (i === 0) return false;
    const before = contextAt(calls, rows[i - 1]);
    const drop = before - contextAt(calls, row);
    const staysDown = i + 1 === rows.length || contextAt(calls, rows[i + 1]) < before;
    return drop >= MIN_DROP_TOKENS && drop >= MIN_DROP_SHARE * (before - first) && drop >= before / 10 && staysDown;
  });
}

function markDrops(builder: TraceBuilder, thread: Thread, drops: Set<number>): void {
  const typicalOutput = median(builder.calls.output.subarray(thread.start, thread.end)) ?? 0;
  const summaryOutput = Math.max(MIN_SUMMARY_OUTPUT, SUMMARY_OVER_MEDIAN_OUTPUT * typicalOutput);
  const calls: Call[] = [];
  const summaries: Call[] = [];
  const compactions: Compaction[] = [];
  for (let row = thread.start; row < thread.end; row++) {
    const call = callAt(builder, row);
    if (drops.has(row)) {
      // A long answer just before a drop is the summary request itself.
      const summary = calls.length > 1 && calls[calls.length - 1].output >= summaryOutput ? calls.pop() : undefined;
      if (summary) summaries.push(summary);
      const id = hashId(`drop before ${call.id || call.requestId}`);
      compactions.push({ id, position: calls.length, time: (summary ?? call).time, manual: false, inferred: true });
    }
    calls.push(call);
  }
  builder.addThread({ ...thread, compactions }, calls);
  builder.addThread(threadBeside(thread, 'summary'), summaries);
}

/** Finds the compactions in tables that mark none. */
export function inferCompactions(builder: TraceBuilder): void {
  const unmarked = builder.threads
    .filter(({ log, kind, compactions }) => log.isFreeForm && kind === 'main' && compactions.length === 0)
    .map((thread) => ({ thread, drops: new Set(dropsIn(builder, thread)) }))
    .filter(({ drops }) => drops.size > 0);
  builder.remove(unmarked.map(({ thread }) => thread));
  for (const { thread, drops } of unmarked) markDrops(builder, thread, drops);
}

/** Puts an exported table back as its rows were, since a merge with more of them has to infer afresh. */
export function forgetInference(builder: TraceBuilder): void {
  const marked = builder.threads.filter(({ compactions }) => compactions.some(({ inferred }) => inferred));
  const sessions = new Set(marked.map(({ session }) => session));
  const summaries = builder.threads.filter(({ kind, session }) => kind === 'summary' && sessions.has(session));
  const callsOf = ({ start, end }: Thread): Call[] => range(start, end).map((row) => callAt(builder, row));
  const requests = group(summaries, ({ session }) => session);
  builder.remove([...marked, ...summaries]);
  for (const thread of marked) {
    const calls = callsOf(thread);
    const summaryCalls = requests.get(thread.session)?.flatMap(callsOf) ?? [];
    for (const { position, time } of thread.compactions.toReversed()) {
      const index = summaryCalls.findLastIndex((call) => call.time === time);
      if (index >= 0) calls.splice(position, 0, ...summaryCalls.splice(index, 1));
    }
    builder.addThread({ ...thread, compactions: [] }, calls);
  }
}
