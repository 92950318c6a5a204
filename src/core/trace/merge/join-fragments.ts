import { group, range } from 'd3-array';
import type { TraceBuilder } from '../builder.js';
import { addInput } from '../draft.js';
import { addMark } from '../marks.js';
import { type Call, type Compaction, callAt, isBilled, type Thread, type ThreadInfo } from '../trace.js';

function join(builder: TraceBuilder, fragments: Thread[]): void {
  const { time } = builder.calls;
  const startOf = ({ start, end, compactions: [firstCompaction] }: Thread): number => {
    const first = range(start, end).find((row) => isBilled(builder.calls, row));
    return first === undefined ? firstCompaction.time : time[first];
  };
  const calls: Call[] = [];
  const compactions: Compaction[] = [];
  const info: ThreadInfo = { ...fragments[0], compactions, inputs: undefined, marks: undefined };

  const ordered = fragments.toSorted((a, b) => startOf(a) - startOf(b));
  for (const thread of ordered) {
    // What a fork copied from its parent stays, since it made the context.
    const keepsCopies = thread === ordered[0] && (thread.lineage?.length ?? 0) > 1;
    const rows = range(thread.start, thread.end).filter((row) => keepsCopies || isBilled(builder.calls, row));
    for (const compaction of thread.compactions.filter(({ unbilled }) => keepsCopies || !unbilled)) {
      const before = rows.filter((row) => row < thread.start + compaction.position).length;
      compactions.push({ ...compaction, position: calls.length + before });
    }
    const { sources = [], entries = [] } = thread.inputs ?? {};
    const { marks = [] } = thread;
    const positions = new Map(
      entries.length + marks.length > 0 ? rows.map((row, i) => [row - thread.start, calls.length + i]) : [],
    );
    for (let i = 0; i < entries.length; i += 3) {
      const position = positions.get(entries[i]);
      if (position !== undefined) addInput(info, position, sources[entries[i + 1]], entries[i + 2]);
    }
    for (const mark of marks) {
      const isAfterLast = thread.start + mark.position === thread.end;
      const position = isAfterLast ? calls.length + rows.length : positions.get(mark.position);
      if (position !== undefined) addMark(info, position, mark.kind, mark.name);
    }
    for (const row of rows) calls.push(callAt(builder, row));
  }
  builder.addThread(info, calls);
}

/** Some logs are cut into files by size, by date or at a resume, in the middle of a conversation. This joins the pieces. */
export function joinFragments(builder: TraceBuilder): void {
  const candidates = builder.threads.filter(
    (thread) => thread.log.isCut && (thread.kind === 'main' || (thread.kind === 'subagent' && thread.lineage)),
  );
  const conversations = group(candidates, ({ session, log, lineage }) => `${log.name} ${lineage?.[0] ?? session}`);
  const cut = [...conversations.values()].filter((fragments) => fragments.length > 1);
  builder.remove(cut.flat());
  for (const fragments of cut) join(builder, fragments);
}
