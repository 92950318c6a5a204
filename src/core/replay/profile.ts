import { InputError } from '../../support/errors.js';
import { formatTokens } from '../../support/format.js';
import type { Weighting } from '../limits/weighting.js';
import type { CacheMaker } from './cache.js';

/** Extra work after a compaction: `calls` more calls, which together add `tokens` to the context. */
export interface Rediscovery {
  tokens: number;
  calls: number;
}

export type WindowSetting = number | 'auto';

/** The newest part of the context that a summary leaves as it is. */
export interface Tail {
  tokens?: number;
  /** `tokens` is a budget for whole rounds, which the client measures at this many characters a token. */
  charactersPerToken?: number;
  /** Each tool result is cut to this size, measured as `tokens` is, and the tail reaches back to the start of a turn. */
  resultTokens?: number;
  ofContext?: number;
  ofLimit?: number;
}

/** A client renews its cache while it expects that to pay: for up to `idleSeconds` between turns, or `runSeconds` in one. */
export interface Warming {
  idleSeconds: number;
  runSeconds: number;
  /** The chance, as the client assumes it, that the person comes back. */
  idleChance: number;
  leastSavingUsd: number;
}

/** How a client compacts. Every difference between clients is a field here. */
export interface Profile {
  name: string;
  title: string;
  /** The client's name, where it has a profile for each of its versions. */
  versionOf?: string;
  /** The trigger is this far below the window. */
  reserveTokens: number;
  /** The trigger is at most this share of what the window leaves after `outputTokens`. */
  triggerCap?: { share: number; outputTokens: number };
  /** The window can't exceed this share of the model's limit. */
  capShare: number;
  /** Nor can it come nearer to the limit than this. */
  headroomTokens?: number;
  /** The client also counts what it doesn't send, so it can fire this share of the trigger early. */
  mostEarlyShare: number;
  /** The smallest window worth searching, and the smallest that the client takes. */
  minWindow: number;
  leastAcceptedWindow: number;
  /** The window when nothing is set. */
  defaultWindow(limitTokens: number, model: string): number;
  /** The first version known to have that default. */
  defaultSince?: string;
  /** Which threads a fast setting reaches. */
  fastReaches: 'interactive main threads' | 'every thread';
  /** With no window set, the trigger is at least this many times the context after a compaction. */
  defaultLandings?: number;
  /** The limit that the client gives a model, whose maker may list another. */
  limitOf(model: string, listedTokens: number | undefined): number;
  /** A window is set for each model, and not for all at once. */
  hasWindowPerModel: boolean;
  /** The newest round of tool results is left out of the summary and kept whole. */
  keepsLastRound: boolean;
  /** What the client assumes of content that it has not sent yet. Without it, the client counts exactly, and with `Infinity` not at all. */
  charactersPerToken?: number;
  /** What the client puts around a summary. */
  summaryWrapperTokens: number;
  tail?: Tail;
  /** The summary request is one more call in the conversation: it holds the tail too, and writes to the cache. */
  summaryContinuesConversation?: boolean;
  /** Requests per summary, each under a prompt that can't use the cache. */
  uncachedSummaryRequests?: number;
  /** The request holds only about this share of the conversation, since results are cut short. It may be written to the cache. */
  cutSummary?: { share: number; isWritten: boolean };
  /** It also looks as a turn ends, and a compaction then takes this many more calls. */
  atTurnEnd?: { extraCalls: number };
  warming?: Warming;
  /** Results over this size are moved to files. */
  offloadAboveTokens?: number;
  /** An interactive session on the one-hour cache is summarised after a pause, from version `since` on. Older versions than `logsExitsSince` don't log whether a session was closed. */
  idle?: { afterSeconds: number; aboveTokens: number; leastTokens: number; since: string; logsExitsSince: string };
  /** Subagents of these types get no instruction files, and ignore the setting for subagents' model. */
  selfContainedAgents?: { types: readonly string[]; modelUnder(mainModel: string): string };
  /** This many compactions in a row, each within two calls of the last, end the turn. */
  thrashRun: number;
  /** Whose cache a model of no known maker is taken to have. */
  usualCache: CacheMaker;
  /** The listing of skills is cut to this many characters. */
  mostSkillCharacters?: number;
  /** The newest model of each family that the client offers, dearest first. */
  models?: readonly string[];
  /** On a subscription the main thread gets the one-hour cache by default. */
  hasSubscriptions?: boolean;
  /** How a subscription's limits may weigh tokens, until its meters show that. */
  limitPrior: readonly Weighting[];
  /** Where fixed contexts grow fast, a window that is too small soon gets very dear. This biases the choice more toward larger windows. */
  pullUp?: number;
  /** What a person can set, beside the window. */
  settable: readonly ('ttl' | 'subagentTtl' | 'subagentModel' | 'skills' | 'servers')[];
  /** The name of its instruction files, such as CLAUDE.md. */
  instructionFiles?: string;
  typical: {
    summaryOutput: number;
    /** What the landing holds beyond the prefix and anything kept whole. */
    summaryTokens: number;
    cachedPrefixTokens: number;
    instructionTokens: number;
    seconds: number;
  };
}

export const MAX_WINDOW = 1_000_000;

/** Means of public histories. The length of a turn is an assumption. */
export const TYPICAL_WORK = {
  main: { start: 33_000, growth: 1450, output: 680, gap: 9, turn: 10 },
  subagent: { calls: 15, start: 17_000, growth: 3400, output: 680, gap: 9 },
};

/** A client that summarises at exactly its window, and of which nothing else was measured. */
export const PLAIN_PROFILE: Profile = {
  name: 'plain',
  title: 'An agent',
  reserveTokens: 0,
  capShare: 1,
  mostEarlyShare: 0,
  minWindow: 30_000,
  leastAcceptedWindow: 30_000,
  defaultWindow: (limit) => limit,
  limitOf: (_, listed) => listed ?? MAX_WINDOW,
  fastReaches: 'every thread',
  hasWindowPerModel: false,
  keepsLastRound: false,
  summaryWrapperTokens: 0,
  thrashRun: 3,
  usualCache: 'anthropic',
  limitPrior: [{ chance: 1 }],
  settable: [],
  typical: {
    summaryOutput: 3900,
    summaryTokens: 3900,
    cachedPrefixTokens: 17_000,
    instructionTokens: 200,
    seconds: 102,
  },
};

export function maxWindow(profile: Profile, limitTokens: number): number {
  return Math.floor(limitTokens * profile.capShare) - (profile.headroomTokens ?? 0);
}

export function resolveWindow(window: WindowSetting, profile: Profile, limitTokens: number, model: string): number {
  return window === 'auto' ? profile.defaultWindow(limitTokens, model) : window;
}

export function triggerOf(profile: Profile, window: number, limitTokens: number): number {
  const { reserveTokens, triggerCap: cap } = profile;
  const whole = Math.min(window, maxWindow(profile, limitTokens));
  return Math.min(whole - reserveTokens, cap ? Math.floor((whole - cap.outputTokens) * cap.share + 1e-6) : Infinity);
}

/** The smallest window that fires no sooner than a trigger. */
export function windowForTrigger({ reserveTokens, triggerCap: cap }: Profile, trigger: number): number {
  return Math.max(trigger + reserveTokens, cap ? trigger / cap.share + cap.outputTokens : 0);
}

export function checkWindow(window: WindowSetting, { leastAcceptedWindow: least, title }: Profile): void {
  if (window === 'auto' || (Number.isInteger(window) && window >= least && window <= MAX_WINDOW)) return;
  throw new InputError(
    `A window of ${formatTokens(window)} tokens is out of range for ${title}. Use auto, or ${formatTokens(least)} to ${formatTokens(MAX_WINDOW)}.`,
  );
}
