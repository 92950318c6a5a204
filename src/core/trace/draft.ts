import { STANDARD_TERMS } from '../../pricing/billing.js';
import { entryOf } from '../../support/collections.js';
import { type Call, type LoggedTokens, type LogKind, PART_OF, type ThreadInfo, type ThreadKind } from './trace.js';

/** The model of a call that names none. It has no price, so its tokens are counted and its dollars are not. */
export const UNKNOWN_MODEL = 'unknown';

/** A thread that a reader is still adding to. */
export interface Draft {
  info: ThreadInfo;
  calls: Call[];
}

export function newCall(model: string, tokens: LoggedTokens, time: number, id: number, requestId = 0): Call {
  const { input, cacheRead, cacheWrite5m, cacheWrite1h, output, isTtlUnstated = false } = tokens;
  return {
    id,
    requestId,
    time,
    model,
    terms: STANDARD_TERMS,
    input,
    cacheRead,
    cacheWrite5m,
    cacheWrite1h,
    output,
    isTtlUnstated,
    flags: 0,
    webSearches: 0,
    unloggedOutput: 0,
    tools: 0,
    missReason: 0,
  };
}

export function newThread(kind: ThreadKind, log: LogKind, session = 0): ThreadInfo {
  return { session, kind, log, compactions: [], reads: [] };
}

/** A thread for calls that were made beside a conversation, such as its summary requests. */
export function threadBeside(conversation: ThreadInfo, kind: ThreadKind): ThreadInfo {
  const { log, session, sessionName, project, folder, person, group, exported, lineage, limitTokens } = conversation;
  return {
    ...newThread(kind, log, session),
    sessionName,
    project,
    folder,
    person,
    group,
    exported,
    lineage,
    limitTokens,
  };
}

/** Notes that text from a source was first seen by the call at a position. */
export function addInput(info: ThreadInfo, position: number, source: string, characters: number): void {
  if (characters <= 0) return;
  info.inputs ??= { sources: [], entries: [] };
  const { sources, entries } = info.inputs;
  const known = sources.indexOf(source);
  const index = known < 0 ? sources.push(source) - 1 : known;
  // Each tool result stands alone, so that the dearest can be named. Anything else is summed.
  if (entries.at(-3) === position && entries.at(-2) === index && !source.includes(':'))
    entries[entries.length - 1] += characters;
  else entries.push(position, index, characters);
}

/** Notes that the call at a position read a file. `fileNumbers` numbers the thread's files by their hashed paths. */
export function addRead(info: ThreadInfo, position: number, fileNumbers: Map<number, number>, pathHash: number): void {
  const fileNumber = entryOf(fileNumbers, pathHash, () => fileNumbers.size);
  info.reads.push(position, fileNumber);
}

/** A tool's results as a source. Only a plain name is kept, so that no other text can reach a report this way. */
export function sourceOfTool(name: string): string {
  if (!/^[\w.-]{1,200}$/.test(name)) return 'other';
  const server = /^mcp__(.+?)(?:__|$)/.exec(name)?.[1];
  return server ? PART_OF.server(server) : PART_OF.tool(name);
}
