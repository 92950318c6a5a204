import { STANDARD_TERMS } from '../../pricing/billing.js';
import type { Tokens } from '../../pricing/tokens.js';
import type { Call, LogKind, ThreadInfo, ThreadKind } from './trace.js';

/** The model of a call that names none. It has no price, so its tokens are counted and its dollars are not. */
export const UNKNOWN_MODEL = 'unknown';

/** A thread that a reader is still adding to. */
export interface Draft {
  info: ThreadInfo;
  calls: Call[];
}

export function newCall(model: string, tokens: Tokens, time: number, id: number, requestId = 0): Call {
  const { input, cacheRead, cacheWrite5m, cacheWrite1h, output } = tokens;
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
  const { log, session, sessionName, project, person, exported, lineage, limitTokens } = conversation;
  return { ...newThread(kind, log, session), sessionName, project, person, exported, lineage, limitTokens };
}
