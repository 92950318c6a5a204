import { group, range, sort } from 'd3-array';
import type { TraceBuilder } from '../../core/trace/builder.js';
import { contextAt, type LogKind, type Thread } from '../../core/trace/trace.js';
import { OPENCODE_SESSION } from './session.js';
import { OPENCODE_2_SESSION } from './session-v2.js';

interface Place {
  thread: Thread;
  row: number;
}

const placesIn = (threads: readonly Thread[]): Place[] =>
  threads.flatMap((thread) => range(thread.start, thread.end).map((row) => ({ thread, row })));

/**
 * Version 2 copies version 1's messages without `time.completed`, which is part of a call's id in exported traces.
 * So a copy is found by its session and size, and takes the id of its original. Merging then counts the two once.
 */
export function identifyUpgradeCopies({ threads, calls }: TraceBuilder): void {
  const threadsOf = ({ name }: LogKind): Thread[] => threads.filter(({ log }) => log.name === name);
  const [older, newer] = [threadsOf(OPENCODE_SESSION), threadsOf(OPENCODE_2_SESSION)];
  if (older.length === 0 || newer.length === 0) return;

  const keyOf = ({ thread, row }: Place): string =>
    `${thread.session} ${thread.kind} ${contextAt(calls, row)} ${calls.cacheRead[row]}`;
  const originals = placesIn(older);
  const bySize = group(originals, keyOf);
  const originalRows = new Map(originals.map(({ row }) => [calls.id[row], row]));
  const taken = new Set<number>();
  const places = sort(placesIn(newer), ({ row }) => calls.time[row]);
  for (const place of places) {
    const { thread, row } = place;
    if (originalRows.has(calls.id[row])) continue;
    // An export's clock is not the log's. A copy's output can be larger, where it counts reasoning twice.
    const original = bySize
      .get(keyOf(place))
      ?.find(
        (one) =>
          !taken.has(calls.id[one.row]) &&
          (thread.exported || one.thread.exported
            ? calls.output[one.row] <= calls.output[row]
            : calls.time[one.row] === calls.time[row]),
      );
    if (!original) continue;
    taken.add(calls.id[original.row]);
    originalRows.set(calls.id[row], original.row);
  }
  // By id, so that a fork's copy of a copy is found too.
  for (const { row } of places) {
    const original = originalRows.get(calls.id[row]);
    if (original === undefined) continue;
    calls.id[row] = calls.id[original];
    calls.output[row] = calls.output[original];
  }

  const compactionsIn = (some: readonly Thread[]) =>
    some.flatMap(({ start, compactions }) =>
      compactions.flatMap((one) => (one.position > 0 ? { one, afterId: calls.id[start + one.position - 1] } : [])),
    );
  const originalIds = new Map(compactionsIn(older).map(({ one, afterId }) => [afterId, one.id]));
  const requested = new Set(placesIn(newer.filter(({ kind }) => kind === 'summary')).map(({ row }) => calls.id[row]));
  for (const { one, afterId } of compactionsIn(newer))
    if (!requested.has(one.id)) one.id = originalIds.get(afterId) ?? one.id;
}
