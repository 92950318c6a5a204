import { group } from 'd3-array';
import { type CallColumns, isBilled, THREAD_KINDS, type Thread, UNBILLED } from '../trace.js';

/** Threads that descend from one conversation, however many generations their lineage leaves out. */
function familiesOf(threads: readonly Thread[]): Iterable<Thread[]> {
  const parents = new Map<number, number>();
  const rootOf = (id: number): number => {
    let root = id;
    for (let next = parents.get(root); next !== undefined; next = parents.get(root)) root = next;
    if (root !== id) parents.set(id, root);
    return root;
  };
  for (const { session, lineage = [] } of threads) {
    for (const relative of lineage)
      if (rootOf(relative) !== rootOf(session)) parents.set(rootOf(session), rootOf(relative));
  }
  return group(threads, ({ session }) => rootOf(session)).values();
}

/** Version 1 of the trace format numbered these calls in another way, and recorded less of them, with no lineage. */
const isFromVersion1 = ({ exported, lineage }: Thread): boolean => exported !== undefined && lineage === undefined;

function markFamily(calls: CallColumns, family: readonly Thread[], hasFullerCopies: boolean): void {
  const contentOf = (row: number): string => `${calls.input[row]} ${calls.cacheRead[row]} ${calls.output[row]}`;
  const owners = new Map<string, Thread>();
  const compacted = new Set<string>();
  for (const thread of family) {
    const { start, end } = thread;
    // Such a thread may lack calls that its fuller copy has, and the other way round, so each call is matched alone.
    if (hasFullerCopies && isFromVersion1(thread)) {
      for (let row = start; row < end; row++) if (owners.has(contentOf(row))) calls.flags[row] |= UNBILLED;
    }
    let firstNewRow = start;
    while (firstNewRow < end && (owners.has(contentOf(firstNewRow)) || !isBilled(calls, firstNewRow))) firstNewRow++;
    // Subagents that are given briefs of one length can make the same first call, and both are billed for it.
    const isTwin =
      firstNewRow === start + 1 && thread.kind === 'subagent' && owners.get(contentOf(start))?.kind === 'subagent';
    for (let row = start; row < firstNewRow && !isTwin; row++) calls.flags[row] |= UNBILLED;
    for (let row = firstNewRow; row < end; row++) owners.set(contentOf(row), thread);
    for (const compaction of thread.compactions.filter(({ position, unbilled }) => position > 0 && !unbilled)) {
      // A copy of a summary request looks like any other call, so either of the last two may be the one before.
      const rows = [start + compaction.position - 1, start + compaction.position - 2].filter((row) => row >= start);
      if (rows[0] < firstNewRow && rows.some((row) => compacted.has(contentOf(row)))) compaction.unbilled = true;
      else compacted.add(contentOf(rows[0]));
    }
  }
}

/** Marks the calls and compactions that a fork begins with, where they repeat a relative's to the token. */
export function markForkedCalls(calls: CallColumns, threads: readonly Thread[]): void {
  const forkable = threads.filter(({ log }) => log.copiesWithoutIds);
  const generation = ({ lineage }: Thread): number => lineage?.length ?? 1;
  const kindOf = ({ kind }: Thread): number => (kind === 'summary' ? -1 : THREAD_KINDS.indexOf(kind));
  for (const family of familiesOf(forkable)) {
    if (family.length === 1) continue;
    const hasFullerCopies = family.some(({ lineage }) => lineage !== undefined);
    family.sort(
      (a, b) =>
        Number(isFromVersion1(a)) - Number(isFromVersion1(b)) ||
        generation(a) - generation(b) ||
        kindOf(a) - kindOf(b) ||
        calls.time[a.start] - calls.time[b.start],
    );
    markFamily(calls, family, hasFullerCopies);
  }
}
