import { group, range } from 'd3-array';
import type { TraceBuilder } from './builder.js';
import { type Call, type Compaction, callAt, isBilled, type Thread } from './trace.js';

function join(builder: TraceBuilder, fragments: Thread[]): void {
  const { time } = builder.calls;
  const startOf = (thread: Thread): number =>
    thread.end > thread.start ? time[thread.start] : thread.compactions[0].time;
  const calls: Call[] = [];
  const compactions: Compaction[] = [];
  for (const thread of fragments.toSorted((a, b) => startOf(a) - startOf(b))) {
    const rows = range(thread.start, thread.end).filter((row) => isBilled(builder.calls, row));
    for (const compaction of thread.compactions.filter(({ unbilled }) => !unbilled)) {
      const before = rows.filter((row) => row < thread.start + compaction.position).length;
      compactions.push({ ...compaction, position: calls.length + before });
    }
    for (const row of rows) calls.push(callAt(builder, row));
  }
  builder.addThread({ ...fragments[0], compactions }, calls);
}

/** Telemetry and tables are cut into files by size or date, in the middle of sessions. This mends those. */
export function joinFragments(builder: TraceBuilder): void {
  const candidates = builder.threads.filter(
    ({ kind, source }) => kind === 'main' && (source === 'otel' || source === 'table'),
  );
  const cut = [...group(candidates, ({ session, source }) => `${source} ${session}`).values()].filter(
    (fragments) => fragments.length > 1,
  );
  const replaced = new Set(cut.flat());
  builder.threads = builder.threads.filter((thread) => !replaced.has(thread));
  for (const fragments of cut) join(builder, fragments);
}
