import { bisectRight } from 'd3-array';
import {
  type CallColumns,
  contextAt,
  DERIVED,
  hasBilledCall,
  isBilled,
  OVERAGE,
  PLACEHOLDER_OUTPUT,
  THREAD_KINDS,
  type Thread,
  UNBILLED,
} from '../trace.js';
import { markForkedCalls } from './forks.js';
import { IdIndex } from './id-index.js';

/** The first call that one part of a conversation shares with another. */
export type Overlap = Record<'copy' | 'owner', { thread: Thread; row: number }>;

/** Orders threads by which one is billed for a shared call. The order depends on content alone, so the order of files never matters. */
function byClaim(calls: CallColumns): (a: Thread, b: Thread) => number {
  const lastId = (thread: Thread): number =>
    thread.end > thread.start ? calls.id[thread.end - 1] || calls.requestId[thread.end - 1] : 0;
  return (a, b) =>
    a.log.rank - b.log.rank ||
    THREAD_KINDS.indexOf(a.kind) - THREAD_KINDS.indexOf(b.kind) ||
    b.end - b.start - (a.end - a.start) ||
    b.compactions.length - a.compactions.length ||
    (a.exported?.version ?? 0) - (b.exported?.version ?? 0) ||
    a.session - b.session ||
    lastId(a) - lastId(b) ||
    Number(a.person === undefined) - Number(b.person === undefined);
}

function markCopy(calls: CallColumns, copy: number, owner: number): void {
  calls.flags[copy] |= UNBILLED;
  calls.flags[owner] |= calls.flags[copy] & OVERAGE;
  calls.webSearches[owner] = Math.max(calls.webSearches[owner], calls.webSearches[copy]);
  if (calls.output[copy] <= calls.output[owner]) return;
  calls.output[owner] = calls.output[copy];
  if (calls.flags[copy] & PLACEHOLDER_OUTPUT) return;
  calls.flags[owner] &= ~PLACEHOLDER_OUTPUT;
  calls.unloggedOutput[owner] = 0;
}

/** A record with no usage is a copy of any call with its id. */
function markUnsizedCopies(calls: CallColumns, threads: Thread[], unsized: number[]): void {
  const index = new IdIndex(calls.id);
  for (const { start, end } of threads) {
    for (let row = start; row < end; row++) if (isBilled(calls, row) && contextAt(calls, row) > 0) index.claim(row);
  }
  for (const row of unsized) if (index.claim(row) !== row) markCopy(calls, row, index.claim(row));
  index.close();
}

/** Some gateways give many calls one id, so a copy also has to have the size of its original. */
function markCopiedCalls(calls: CallColumns, threads: Thread[]): Overlap[] {
  const byMessage = new IdIndex(calls.id, (row) => contextAt(calls, row));
  // Request ids matter only where some source logs no message id.
  const byRequest = calls.id.includes(0) ? new IdIndex(calls.requestId) : undefined;
  const cut = threads.filter(({ log, start, end }) => log.isCut && end > start).sort((a, b) => a.start - b.start);
  const starts = cut.map(({ start }) => start);
  const overlaps = new Map<Thread, Overlap>();
  const unsized: number[] = [];
  for (const thread of threads) {
    for (let row = thread.start; row < thread.end; row++) {
      if (calls.flags[row] & DERIVED) calls.flags[row] |= UNBILLED;
      if (!isBilled(calls, row)) continue;
      if (calls.id[row] && contextAt(calls, row) === 0) {
        unsized.push(row);
        continue;
      }
      let owner = calls.id[row] ? byMessage.claim(row) : row;
      if (owner === row && byRequest && calls.requestId[row]) {
        const sameRequest = byRequest.claim(row);
        const isSame =
          !calls.id[row] !== !calls.id[sameRequest] || contextAt(calls, row) === contextAt(calls, sameRequest);
        if (isSame && (!calls.id[row] || !calls.id[sameRequest])) owner = sameRequest;
      }
      if (owner === row) continue;
      markCopy(calls, row, owner);
      if (!thread.log.isCut || thread.log.copiesWithoutIds || overlaps.has(thread)) continue;
      const other: Thread | undefined = cut[bisectRight(starts, owner) - 1];
      if (other?.log.name === thread.log.name && owner < other.end)
        overlaps.set(thread, { copy: { thread, row }, owner: { thread: other, row: owner } });
    }
  }
  byMessage.close();
  byRequest?.close();
  if (unsized.length > 0) markUnsizedCopies(calls, threads, unsized);
  return [...overlaps.values()];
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
export function deduplicate(calls: CallColumns, threads: readonly Thread[]): { kept: Thread[]; overlaps: Overlap[] } {
  const ordered = threads.toSorted(byClaim(calls));
  const overlaps = markCopiedCalls(calls, ordered);
  markCopiedCompactions(calls, ordered);
  markForkedCalls(calls, ordered);
  const kept = ordered.filter(
    (thread) => hasBilledCall(calls, thread) || thread.compactions.some((compaction) => !compaction.unbilled),
  );
  return { kept, overlaps };
}
