import { group, least, range } from 'd3-array';
import { contextAt, isBilled, type Thread, type Trace } from '../trace.js';

const MAX_DISTANCE_SECONDS = 900;
/** Parallel subagents can compact in the same second, and then size tells their requests apart. */
const TOKENS_WORTH_A_SECOND = 5000;

/** Pairs each compaction with its summary request, which most clients log apart and with no shared id. */
export function linkSummaries({ calls, threads }: Pick<Trace, 'calls' | 'threads'>): void {
  const involved = threads.filter((thread) => thread.kind === 'summary' || thread.compactions.length > 0);
  const requestsOf = (some: Thread[]): number[] =>
    some.flatMap(({ kind, start, end }) =>
      kind === 'summary' ? range(start, end).filter((row) => isBilled(calls, row)) : [],
    );
  // Where they do share one, a fork may have been given the compaction and its parent the request.
  const byId = new Map(requestsOf(involved).map((row) => [calls.id[row], row]));
  const ids = new Set(involved.flatMap(({ compactions }) => compactions.map(({ id }) => id)));
  for (const session of group(involved, (thread) => thread.session).values()) {
    const billed = session.flatMap((thread) => thread.compactions).filter((one) => !one.unbilled);
    for (const compaction of billed) compaction.summaryCall = byId.get(compaction.id);
    const compactions = billed.filter(({ summaryCall }) => summaryCall === undefined);
    const free = new Set(requestsOf(session).filter((row) => !ids.has(calls.id[row])));
    const pairs = compactions.map((compaction) => {
      const seconds = (row: number): number => Math.abs(calls.time[row] - compaction.time);
      const distance = (row: number): number =>
        seconds(row) + Math.abs(contextAt(calls, row) - (compaction.preTokens ?? 0)) / TOKENS_WORTH_A_SECOND;
      return { compaction, seconds, distance, nearest: distance(least(free, distance) ?? 0) };
    });
    // The closest pairs choose first, so a compaction whose request is missing takes nobody else's.
    for (const { compaction, seconds, distance } of pairs.sort((a, b) => a.nearest - b.nearest)) {
      const row = least(free, distance);
      compaction.summaryCall = row !== undefined && seconds(row) <= MAX_DISTANCE_SECONDS ? row : undefined;
      if (compaction.summaryCall !== undefined) free.delete(compaction.summaryCall);
    }
  }
}
