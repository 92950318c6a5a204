import { median, range } from 'd3-array';
import type { TraceBuilder } from './builder.js';
import { hashId } from './hash.js';
import { type Call, type Compaction, callAt, contextAt, type Thread } from './trace.js';

const MIN_DROP_TOKENS = 10_000;
/** Of the tokens that the conversation added to its first context. */
const MIN_DROP_SHARE = 0.5;
const MIN_SUMMARY_OUTPUT = 1000;
const SUMMARY_OVER_MEDIAN_OUTPUT = 4;

/** The rows at which the context falls and stays down. A lone small call is only an aside. */
function dropsIn({ calls }: TraceBuilder, { start, end }: Thread): number[] {
  const first = contextAt(calls, start);
  return range(start + 1, end).filter((row) => {
    const before = contextAt(calls, row - 1);
    const drop = before - contextAt(calls, row);
    const staysDown = row + 1 === end || contextAt(calls, row + 1) < before;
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
  builder.addThread({ ...thread, kind: 'summary', compactions: [] }, summaries);
}

/** Finds the compactions in tables that mark none. */
export function inferCompactions(builder: TraceBuilder): void {
  const unmarked = builder.threads
    .filter(({ source, kind, compactions }) => source === 'table' && kind === 'main' && compactions.length === 0)
    .map((thread) => ({ thread, drops: new Set(dropsIn(builder, thread)) }))
    .filter(({ drops }) => drops.size > 0);
  const replaced = new Set(unmarked.map(({ thread }) => thread));
  builder.threads = builder.threads.filter((thread) => !replaced.has(thread));
  for (const { thread, drops } of unmarked) markDrops(builder, thread, drops);
}
