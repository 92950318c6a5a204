import { range } from 'd3-array';
import type { TraceBuilder } from '../builder.js';
import { threadBeside } from '../draft.js';
import { callAt, isBilled, type Thread } from '../trace.js';

/** A summary request is tried again at most this often, so any more calls are the conversation's. */
const MOST_SUMMARY_ATTEMPTS = 3;

/**
 * A summary's or an aside's file can begin with a copy of its parent's calls. Where the parent's file
 * is gone, the copy is all that is left of that conversation, and only the last call belongs to the file itself.
 */
export function separateCopiedParents(builder: TraceBuilder): void {
  const withParent = new Set(builder.threads.flatMap(({ kind, session }) => (kind === 'main' ? [session] : [])));
  const holdsParent = ({ beginsWithCopy, kind, session, start, end }: Thread): boolean => {
    if (!beginsWithCopy) return false;
    const billed = range(start, end).filter((row) => isBilled(builder.calls, row)).length;
    return withParent.has(session) ? kind === 'summary' && billed > MOST_SUMMARY_ATTEMPTS : billed > 1;
  };
  const mixed = builder.threads.filter(holdsParent);
  builder.remove(mixed);
  for (const thread of mixed) {
    const calls = range(thread.start, thread.end).map((row) => callAt(builder, row));
    const parent = calls.slice(0, -1);
    const compactions = thread.compactions.filter(({ position }) => position <= parent.length);
    const reads = thread.reads.filter((_, i) => thread.reads[i - (i % 2)] < parent.length);
    const marks = thread.marks?.filter(({ position }) => position < parent.length);
    builder.addThread({ ...thread, kind: 'main', beginsWithCopy: undefined, compactions, reads, marks }, parent);
    builder.addThread(threadBeside(thread, thread.kind), calls.slice(-1));
  }
}
