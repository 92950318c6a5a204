import type { Billing, Terms } from '../../pricing/billing.js';
import type { Tokens } from '../../pricing/tokens.js';
import { shortHash } from './hash.js';
import type { Mark } from './marks.js';
import type { LimitFit, MeterLog } from './meters.js';

/** A kind of log, and what merging has to know about it. */
export interface LogKind {
  /** Exports store both names, so they never change. */
  name: string;
  client: string;
  /** A call seen in two kinds of log is kept from the one with the lower rank, which records more. */
  rank: number;
  /** Where a client has a profile for each of its versions, the one that wrote this kind. */
  profile?: string;
  /** One conversation can go on from one file to the next. */
  isCut?: boolean;
  /** Forks repeat their parent's calls under no shared id. */
  copiesWithoutIds?: boolean;
  /** A table from a custom agent: it marks no turns, may mark no compactions, and names its sessions freely. */
  isFreeForm?: boolean;
  isUsuallyHeadless?: boolean;
  /** The client compacts only once a call has been billed past its trigger. */
  firesAfterCall?: boolean;
  /** Each call on a subscription comes with a reading, so a call with none drew on no meter. */
  logsMeters?: boolean;
  /** The first versions of the client that were seen to keep the cache through these. */
  keepsCacheSince?: { resume: string; 'tool loaded': string };
}

/** `summary` holds summary requests, `warming` a client's renewals of the cache, and `side` other billed calls that are part of no conversation. */
export const THREAD_KINDS = ['main', 'subagent', 'summary', 'side', 'warming'] as const;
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

/** The log doesn't say how long the call's cache writes live, so that was inferred. */
export const UNSTATED_TTL = 1;
/** The call was made past a subscription's limit, and so was paid for. */
export const OVERAGE = 2;
/** The call ended a turn: the person spoke next. */
export const ENDS_TURN = 4;
/** The log was written before the output was counted. */
export const PLACEHOLDER_OUTPUT = 8;
/** A copy of a call billed elsewhere, or one outside the dates asked for. It only sets the context. */
export const UNBILLED = 16;
/** Billed on top of another call, such as an advisor's iteration, and not counted as a call. */
export const PART = 32;
/** Worked out from the totals that the client reported. */
export const DERIVED = 64;

/** The call changed a file. */
export const EDITS = 128;

export const MAX_TOKENS_PER_CALL = 20_000_000;
export const LAST_SECOND = 2 ** 32 - 1;

/** A call's tokens as logged. */
export interface LoggedTokens extends Tokens {
  /** The log gives its cache writes no TTL. They are under `cacheWrite5m` until one is inferred. */
  isTtlUnstated?: boolean;
}

/** One API call, as a reader produces it. Ids are hashes, and 0 means unknown, as it does for `time`. */
export interface Call extends LoggedTokens {
  id: number;
  requestId: number;
  /** Seconds since 1970. */
  time: number;
  model: string;
  terms: Terms;
  flags: number;
  webSearches: number;
  /** The estimated output beyond a placeholder count. */
  unloggedOutput: number;
  tools: number;
  missReason: number;
}

/** Calls as columns. `model` and `terms` index the trace's lists of those. */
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
  terms: Uint16Array;
  webSearches: Uint8Array;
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
  /** A pause set it off, and not the size of the context. */
  idle?: boolean;
  preTokens?: number;
  durationSeconds?: number;
  summaryCharacters?: number;
  /** In the tool results that followed. */
  charactersPerToken?: number;
  version?: string;
  /** The log doesn't mark it. It was inferred from a drop in the context's size. */
  inferred?: boolean;
  /** Counted in another thread, or outside the dates asked for. */
  unbilled?: boolean;
  /** The row of its summary request, where that was logged. */
  summaryCall?: number;
}

/** `entries` are triples: the position of the call that first saw it, its index in `sources`, and its characters. */
export interface ThreadInputs {
  sources: string[];
  entries: number[];
}

/** Names for the parts of a fixed context, and for the sources of tokens. */
export const PART_OF = {
  system: 'system',
  instructions: 'instructions',
  skill: (name: string): string => `skill:${name}`,
  /** What a server adds to the conversation, and what its tools return. */
  server: (name: string): string => `mcp:${name}`,
  /** A server's tool definitions, where they are sent in full. */
  serverTools: (name: string): string => `tools:${name}`,
  tool: (name: string): string => `tool:${name}`,
};

/** The kind of a part, and its name if it has one. */
export function splitPart(part: string): [kind: string, name: string | undefined] {
  const colon = part.indexOf(':');
  return colon < 0 ? [part, undefined] : [part.slice(0, colon), part.slice(colon + 1)];
}

export interface ThreadInfo {
  session: number;
  kind: ThreadKind;
  log: LogKind;
  compactions: Compaction[];
  /** Files read, as pairs: the call's position in the thread, then the file's number. */
  reads: number[];
  /** What happened between calls that can explain a cache miss, in order. */
  marks?: Mark[];
  /** The session's id as logged. It is never exported. */
  sessionName?: string;
  /** The working folder, as it is in the main checkout, or in an export its pseudonym. */
  project?: string;
  /** The working folder as logged, where that differs, as in a worktree. It is never exported. */
  folder?: string;
  person?: string;
  /** The person's e-mail address in lower case, where `person` is their account. It is never exported. */
  address?: string;
  /** The person's department or the like, where an audit asked for it. It is never exported. */
  group?: string;
  /** The export that it came from, whose clock and names are not the log's. */
  exported?: { version: number; file: number };
  /** The hashed id of this conversation, then those of any that it was forked or spawned from. */
  lineage?: number[];
  /** A summary or side thread whose file starts with a copy of the conversation that it branched from. */
  beginsWithCopy?: boolean;
  /** The client's version. */
  version?: string;
  /** A subagent's type: its name if it is built into the client, or else `agent:NAME`. */
  agentType?: string;
  /** How long the session stayed open after its last call, where the log shows it. */
  openSeconds?: number;
  /** Characters of each part of the fixed context. See `PART_OF`. */
  loaded?: Record<string, number>;
  /** The skills and MCP servers that the model called, named as in `loaded`. */
  used?: string[];
  /** What came into the context between calls. It is read only when asked for. */
  inputs?: ThreadInputs;
  /** How the client's settings name each model, where that takes more than its id. It is never exported. */
  settingNames?: Record<string, string>;
  /** It ran unattended, as in CI. */
  headless?: boolean;
  /** The model's context limit, where the client logs it. */
  limitTokens?: number;
}

/** A thread's calls are rows `start` to `end` of the trace's columns. */
export interface Thread extends ThreadInfo {
  start: number;
  end: number;
}

/** The total that a client reported for one model over one process. It includes calls that it did not log. */
export interface RunTotal {
  /** The id of the run's first call. */
  id: number;
  log: LogKind;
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
  terms: Terms[];
  threads: Thread[];
  totals: RunTotal[];
  meterLogs: MeterLog[];
  /** What exports hold in place of readings. */
  limitFits: LimitFit[];
  /** Where there are readings: the history before any part was selected, since all of its calls filled the meters. */
  whole?: Trace;
  /** Where there are readings: the end of the dates that were asked for. */
  untilSeconds?: number;
  skipped: Skipped;
  /** The clients whose latest work is in a format, or from a major version, that is not known. */
  newerFormats?: string[];
  /** Dates were asked for, and the calls outside them are unbilled. */
  isDated?: boolean;
  /** True for the demo. */
  synthetic: boolean;
}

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

export function callAt({ calls, models, terms }: Pick<Trace, 'calls' | 'models' | 'terms'>, row: number): Call {
  return {
    id: calls.id[row],
    requestId: calls.requestId[row],
    time: calls.time[row],
    model: models[calls.model[row]],
    terms: terms[calls.terms[row]],
    webSearches: calls.webSearches[row],
    flags: calls.flags[row],
    unloggedOutput: calls.unloggedOutput[row],
    tools: calls.tools[row],
    missReason: calls.missReason[row],
    ...tokensAt(calls, row),
  };
}

export const BILLING_KEYS = 2 ** 26;

/** A number below `BILLING_KEYS` that is equal for calls with the same `billingAt`. */
export function billingKey(calls: CallColumns, row: number): number {
  return calls.terms[row] * 1024 + calls.model[row];
}

export function billingAt({ calls, models, terms }: Trace, row: number): Billing {
  return { model: models[calls.model[row]], ...terms[calls.terms[row]] };
}

export function isBilled(calls: CallColumns, row: number): boolean {
  return (calls.flags[row] & UNBILLED) === 0;
}

export function hasBilledCall(calls: CallColumns, thread: Thread): boolean {
  for (let row = thread.end - 1; row >= thread.start; row--) if (isBilled(calls, row)) return true;
  return false;
}

export function sessionNameOf({ sessionName, session }: ThreadInfo): string {
  return sessionName ?? shortHash(session);
}
