import type { Billing } from '../pricing/price-list.js';
import type { Tokens } from '../pricing/tokens.js';

export const CLIENTS = ['claude-code', 'codex', 'api'] as const;
export type Client = (typeof CLIENTS)[number];

/** Where a thread was read from, fullest first: a call seen twice is kept from the earlier source. */
export const SOURCES = ['transcript', 'rollout', 'otel', 'stream-json', 'table'] as const;
export type Source = (typeof SOURCES)[number];

/** `summary` holds summary requests, and `side` other billed calls that are part of no conversation. */
export const THREAD_KINDS = ['main', 'subagent', 'summary', 'side'] as const;
export type ThreadKind = (typeof THREAD_KINDS)[number];

/** The causes of a cache miss that Claude Code states. Exports store the position, so only append. */
export const MISS_REASONS = [
  'not stated',
  'tools_changed',
  'system_changed',
  'messages_changed',
  'model_changed',
  'previous_message_not_found',
  'unavailable',
] as const;

// Bits of a call's `flags`. Exports store them, so never renumber.
export const FAST = 1;
export const US_ONLY = 2;
/** The person spoke next. */
export const ENDS_TURN = 4;
/** The log was written before the output was counted. */
export const PLACEHOLDER_OUTPUT = 8;
/** A copy of a call billed elsewhere, or one outside the dates asked for. It only sets the context. */
export const UNBILLED = 16;
/** Billed on top of another call, such as an advisor's iteration, and not counted as a call. */
export const PART = 32;
/** Worked out from the client's own totals. */
export const DERIVED = 64;

/** One API call, as a reader produces it. Ids are hashes, and 0 means unknown, as it does for `time`. */
export interface Call extends Tokens {
  id: number;
  requestId: number;
  /** Seconds since 1970. */
  time: number;
  model: string;
  flags: number;
  /** The estimated output beyond a placeholder count. */
  unloggedOutput: number;
  tools: number;
  missReason: number;
}

/** Calls as columns. `model` indexes `Trace.models`. */
export interface CallColumns {
  /** Both are empty unless the history was read for export. */
  id: Float64Array;
  requestId: Float64Array;
  time: Uint32Array;
  input: Uint32Array;
  cacheRead: Uint32Array;
  cacheWrite5m: Uint32Array;
  cacheWrite1h: Uint32Array;
  output: Uint32Array;
  unloggedOutput: Uint16Array;
  model: Uint16Array;
  flags: Uint8Array;
  tools: Uint8Array;
  missReason: Uint8Array;
}

export interface Compaction {
  id: number;
  /** How many of the thread's calls came before it. */
  position: number;
  time: number;
  manual: boolean;
  preTokens?: number;
  durationSeconds?: number;
  summaryCharacters?: number;
  /** In the tool results that followed. */
  charactersPerToken?: number;
  version?: string;
  /** Nothing marked it but a drop in the context. */
  inferred?: boolean;
  /** Counted in another thread, or outside the dates asked for. */
  unbilled?: boolean;
  /** The row of its summary request, where that was logged. */
  summaryCall?: number;
}

export interface ThreadInfo {
  session: number;
  kind: ThreadKind;
  client: Client;
  source: Source;
  compactions: Compaction[];
  /** Files read, as pairs: the call's position in the thread, then the file's number. */
  reads: number[];
  /** The working folder. It is never exported. */
  project?: string;
  person?: string;
  /** The model's context limit, where the client logs it. */
  limitTokens?: number;
}

/** A thread's calls are rows `start` to `end` of the trace's columns. */
export interface Thread extends ThreadInfo {
  start: number;
  end: number;
}

/** The client's own count for one model over one process, which covers calls that it did not log. */
export interface RunTotal {
  /** The id of the run's first call. */
  id: number;
  session: number;
  model: string;
  tokens: Tokens;
  /** How many of the prompt tokens belong to calls in the same log. */
  loggedPromptTokens: number;
  webSearches: number;
}

export interface Skipped {
  brokenLines: number;
  unreadableFiles: string[];
  unknownFiles: string[];
}

/** A history with no text in it. */
export interface Trace {
  calls: CallColumns;
  models: string[];
  threads: Thread[];
  totals: RunTotal[];
  skipped: Skipped;
  /** True for the demo. */
  synthetic: boolean;
}

export const DAY_SECONDS = 86_400;

export function isConversation(thread: ThreadInfo): boolean {
  return thread.kind === 'main' || thread.kind === 'subagent';
}

export function contextAt(calls: CallColumns, row: number): number {
  return calls.input[row] + calls.cacheRead[row] + calls.cacheWrite5m[row] + calls.cacheWrite1h[row];
}

export function tokensAt(calls: CallColumns, row: number): Tokens {
  return {
    input: calls.input[row],
    cacheRead: calls.cacheRead[row],
    cacheWrite5m: calls.cacheWrite5m[row],
    cacheWrite1h: calls.cacheWrite1h[row],
    output: calls.output[row],
  };
}

export function callAt({ calls, models }: Pick<Trace, 'calls' | 'models'>, row: number): Call {
  return {
    id: calls.id[row],
    requestId: calls.requestId[row],
    time: calls.time[row],
    model: models[calls.model[row]],
    flags: calls.flags[row],
    unloggedOutput: calls.unloggedOutput[row],
    tools: calls.tools[row],
    missReason: calls.missReason[row],
    ...tokensAt(calls, row),
  };
}

/** A small number that is equal for calls with the same `billingAt`. */
export function billingKey(calls: CallColumns, row: number): number {
  return calls.model[row] * 4 + (calls.flags[row] & (FAST | US_ONLY));
}

export function billingAt({ calls, models }: Trace, row: number): Billing {
  const flags = calls.flags[row];
  return { model: models[calls.model[row]], fast: (flags & FAST) !== 0, usOnly: (flags & US_ONLY) !== 0 };
}

export function isBilled(calls: CallColumns, row: number): boolean {
  return (calls.flags[row] & UNBILLED) === 0;
}

export function hasBilledCall(calls: CallColumns, thread: Thread): boolean {
  for (let row = thread.end - 1; row >= thread.start; row--) if (isBilled(calls, row)) return true;
  return false;
}
