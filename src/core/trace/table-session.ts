import type { TraceBuilder } from './builder.js';
import { newThread, threadBeside } from './draft.js';
import { hashId } from './hash.js';
import type { Call, LogKind } from './trace.js';

export const TABLE: LogKind = {
  client: 'api',
  name: 'table',
  rank: 9,
  isCut: true,
  isFreeForm: true,
  isUsuallyHeadless: true,
};

export interface TableCall {
  kind: 'main' | 'summary' | 'side';
  call: Call;
}

/** A row with no id is known by its content, so that a copy of the file adds nothing. */
function identify(session: string, rows: readonly TableCall[], seen: Map<number, number>): void {
  for (const { call } of rows) {
    if (call.id || call.requestId) continue;
    const content = hashId(`${session} ${call.time} ${call.input} ${call.cacheRead} ${call.output}`);
    const repeats = seen.get(content) ?? 0;
    seen.set(content, repeats + 1);
    call.id = content + repeats;
  }
}

/** Adds one conversation's rows, in any order. `seen` is shared by those of one name in one table. */
export function addTableSession(
  builder: TraceBuilder,
  { name, person }: { name: string; person?: string },
  rows: TableCall[],
  seen = new Map<number, number>(),
): void {
  const main = { ...newThread('main', TABLE, hashId(name)), sessionName: name, person, headless: true };
  if (rows[0].call.time > rows[rows.length - 1].call.time) rows.reverse();
  if (rows.every(({ call }) => call.time > 0)) rows.sort((a, b) => a.call.time - b.call.time);
  identify(name, rows, seen);
  const calls = { main: [] as Call[], summary: [] as Call[], side: [] as Call[] };
  for (const { call, kind } of rows) {
    calls[kind].push(call);
    if (kind !== 'summary') continue;
    const id = hashId(`compaction ${call.id || call.requestId}`);
    main.compactions.push({ id, position: calls.main.length, time: call.time, manual: false });
  }
  builder.addThread(main, calls.main);
  for (const kind of ['summary', 'side'] as const) builder.addThread(threadBeside(main, kind), calls[kind]);
}
