import { IdIndex } from './id-index.js';
import {
  type CallColumns,
  DERIVED,
  hasBilledCall,
  isBilled,
  PLACEHOLDER_OUTPUT,
  SOURCES,
  THREAD_KINDS,
  type Thread,
  UNBILLED,
} from './trace.js';

/** Who gets a shared call. It depends on content alone, so the order of files never matters. */
function byClaim(calls: CallColumns): (a: Thread, b: Thread) => number {
  const lastId = (thread: Thread): number =>
    thread.end > thread.start ? calls.id[thread.end - 1] || calls.requestId[thread.end - 1] : 0;
  return (a, b) =>
    SOURCES.indexOf(a.source) - SOURCES.indexOf(b.source) ||
    THREAD_KINDS.indexOf(a.kind) - THREAD_KINDS.indexOf(b.kind) ||
    b.end - b.start - (a.end - a.start) ||
    b.compactions.length - a.compactions.length ||
    a.session - b.session ||
    lastId(a) - lastId(b) ||
    Number(a.person === undefined) - Number(b.person === undefined);
}

function markCopy(calls: CallColumns, copy: number, owner: number): void {
  calls.flags[copy] |= UNBILLED;
  if (calls.output[copy] <= calls.output[owner]) return;
  calls.output[owner] = calls.output[copy];
  if (calls.flags[copy] & PLACEHOLDER_OUTPUT) return;
  calls.flags[owner] &= ~PLACEHOLDER_OUTPUT;
  calls.unloggedOutput[owner] = 0;
}

function markCopiedCalls(calls: CallColumns, threads: Thread[]): void {
  const byMessage = new IdIndex(calls.id);
  // Request ids matter only where some source logs no message id.
  const byRequest = calls.id.includes(0) ? new IdIndex(calls.requestId) : undefined;
  for (const thread of threads) {
    for (let row = thread.start; row < thread.end; row++) {
      if (calls.flags[row] & DERIVED) calls.flags[row] |= UNBILLED;
      if (!isBilled(calls, row)) continue;
      let owner = calls.id[row] ? byMessage.claim(row) : row;
      if (owner === row && byRequest && calls.requestId[row]) {
        const sameRequest = byRequest.claim(row);
        if (!calls.id[row] || !calls.id[sameRequest]) owner = sameRequest;
      }
      if (owner !== row) markCopy(calls, row, owner);
    }
  }
  byMessage.close();
  byRequest?.close();
}

function markCopiedCompactions(calls: CallColumns, threads: Thread[]): void {
  const seen = new Set<number | string>();
  for (const thread of threads) {
    for (const compaction of thread.compactions) {
      if (compaction.unbilled) continue;
      // Sources share no id for a compaction, but they agree on the request that followed it.
      const next = thread.start + compaction.position;
      const request = next < thread.end ? calls.requestId[next] : 0;
      const key = request ? `${request} ${compaction.preTokens}` : compaction.id;
      if (seen.has(compaction.id) || seen.has(key)) compaction.unbilled = true;
      seen.add(compaction.id).add(key);
    }
  }
}

/**
 * Bills each call and compaction once, and drops the threads that hold nothing but copies.
 * Derived calls are dropped too, since what is missing has to be worked out again after a merge.
 */
export function deduplicate(calls: CallColumns, threads: readonly Thread[]): Thread[] {
  const ordered = threads.toSorted(byClaim(calls));
  markCopiedCalls(calls, ordered);
  markCopiedCompactions(calls, ordered);
  return ordered.filter(
    (thread) => hasBilledCall(calls, thread) || thread.compactions.some((compaction) => !compaction.unbilled),
  );
}
