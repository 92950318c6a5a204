import type { Rates, Tokens } from '../../pricing/tokens.js';
import { InputError } from '../../support/errors.js';
import type { Workload, WorkThread } from '../workload/workload.js';
import type { Profile, Rediscovery, Tail } from './profile.js';

/** What a compaction is taken to cost and leave behind: measured from a history, or assumed. */
export interface Assumptions {
  /** Output tokens of the summary request. */
  summaryOutput: number;
  /** What the landing holds beyond the prefix and anything kept whole. */
  summaryTokens: number;
  /** The whole landing, where it is given outright. */
  landingTokens?: number;
  /** The part of the prefix that is still cached afterwards. */
  cachedPrefixTokens: { main: number; subagent: number };
  instructionTokens: number;
  /** The client counts new content by its length, and makes it this many times its real size. See `MOST_ESTIMATE_MULTIPLE`. */
  estimateMultiple: number;
  /** The client fires early by this share of what its trigger has above `fromTokens`. */
  firesEarly: { share: number; fromTokens: number };
  /** The share of summary requests that find a live cache and use it. */
  summaryHitShare: number;
  /** The share of the conversation that such a request holds, where the client cuts results short. */
  summaryShare?: number;
  /** Another model writes the summary, which can't use this one's cache. */
  summaryModel?: string;
  tail?: Tail;
  seconds: number;
  rediscovery: Rediscovery;
  /** Output tokens of each re-discovery call. */
  rediscoveryOutput: number;
  /** What is still read from the cache after an expiry that the history did not record. */
  expiredReadTokens: number;
}

/** When a policy wants to be asked. The engine compares numbers, and calls the policy only on a crossing. */
export interface Thresholds {
  /** Before any call whose context is at least this large. */
  tokens?: number;
  /** When a turn ends with a context at least this large. */
  turnEndTokens?: number;
  /** When the person has been away for `seconds`, with a context of at least `tokens`. */
  idle?: { seconds: number; tokens: number };
  /** For `pings`: after any pause longer than this. */
  pauseSeconds?: number;
  /** Wherever the history has an automatic compaction. */
  recorded?: boolean;
}

/** The context of the call about to be made: a fixed prefix, perhaps a summary, then a range of steps. */
export interface Context {
  readonly workload: Workload;
  readonly thread: WorkThread;
  readonly profile: Profile;
  readonly assumptions: Assumptions;
  readonly limitTokens: number;
  /** The rates of this call, if its model has a price. */
  readonly rates: Rates | undefined;
  /** How long the cache lasts without a call. */
  readonly cacheSeconds: number;
  readonly step: number;
  /** The oldest step that is still in the context. */
  readonly firstStep: number;
  /** The oldest step that no edit has touched. */
  readonly firstWholeStep: number;
  /** The size, with this step's growth. */
  readonly tokens: number;
  /** This step's growth, which the model has not seen yet. */
  readonly roundTokens: number;
}

export interface SummaryRequest {
  /** How many such requests are made. One, unless given. */
  count?: number;
  promptTokens: number;
  /** The most that it can read from a live cache. */
  cacheableTokens: number;
  /** What it doesn't read from a live cache, it writes there. */
  writesRest?: boolean;

  outputTokens: number;
  model?: string;
  /** The request as it was billed, to use in place of the figures above. */
  recorded?: Tokens;
}

/** A change to the context. */
export interface Edit {
  /** The size afterwards, with this step's growth. */
  tokens: number;
  /** The position of the first token that changed. The cache is of use only up to there. */
  unchangedTokens: number;
  /** The unchanged part is shared with other sessions, so it is cached even if this one's cache was lost. */
  sharedPrefix?: boolean;
  summary?: SummaryRequest;
  firstStep?: number;
  firstWholeStep?: number;
  /** The share of one compaction's re-discovery that follows. */
  rediscoveryShare: number;
  /** Calls that follow in any case, such as reading a file back. */
  extraCalls?: number;
  /** How far into the pause it happens, if not when its threshold is crossed. */
  atSeconds?: number;
  /** How long the person waits. */
  waitSeconds?: number;
}

/** A way to manage context. Policies combine: each is asked in turn while its threshold is crossed. */
export interface Policy {
  name: string;
  /** Data that the workload must have. */
  needs?: readonly (keyof Workload['knows'])[];
  /** Changes the work before it is replayed. It must leave its argument as it is. */
  transform?(workload: Workload, assumptions: Assumptions): Workload;
  thresholds?(limitTokens: number, profile: Profile, model: string): Thresholds;
  /** Reads that renew the cache during a pause in which no policy has changed the context. */
  pings?(context: Context, betweenTurns: boolean): { everySeconds: number; most: number } | undefined;
  /** Undefined leaves the context as it is. */
  edit?(context: Context): Edit | undefined;
  /** Tokens added to the context after each summary. */
  reattachedTokens?: number;
}

/** Without this check, a custom policy could make token counts negative, and the cost too. */
export function checkEdit(edit: Edit, { name }: Policy): void {
  const { tokens, unchangedTokens, rediscoveryShare, extraCalls = 0, waitSeconds = 0, summary } = edit;
  const request = summary
    ? Math.min(summary.promptTokens, summary.cacheableTokens, summary.outputTokens, summary.count ?? 0)
    : 0;
  if (Math.min(tokens, unchangedTokens, rediscoveryShare, extraCalls, waitSeconds, request) >= 0 && tokens < 2 ** 31)
    return;
  throw new InputError(
    `The policy "${name}" made an edit with a size that is negative or no number. Check its edit().`,
  );
}
