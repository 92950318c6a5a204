import { isClaude, modelVersion } from '../../pricing/model-id.js';
import { WRITES_5M } from '../workload/workload.js';
import { type CacheRule, FADING_CACHE, TTL_SECONDS, ttlCache } from './cache.js';

/** Extra work after a compaction: `calls` more calls, which together add `tokens` to the context. */
export interface Rediscovery {
  tokens: number;
  calls: number;
}

/** How a client compacts. These facts date from January 2027, and docs/model.md gives their sources. */
export interface Profile {
  name: ProfileName;
  title: string;
  /** The trigger is this far below the window. */
  reserveTokens: number;
  /** The window can't exceed this share of the model's limit. */
  capShare: number;
  minWindow: number;
  /** The window when nothing is set, given the model's limit. */
  defaultWindow(limitTokens: number): number;
  /** The model's limit, where nothing else says. */
  limitTokens: number;
  /** The newest round of tool results is left out of the summary and kept whole. */
  keepsLastRound: boolean;
  /** The share of the context that is kept as it is, and the share of the model's limit. */
  tail?: { ofContext?: number; ofLimit?: number };
  /** Requests per summary, where there is more than one, each under a prompt that can't use the cache. */
  uncachedSummaryRequests?: number;
  /** Results over this size are moved to files. */
  offloadAboveTokens?: number;
  /** This many compactions in a row, each within two calls of the last, end the turn. */
  thrashRun: number;
  /** The cache's lifetime can be chosen. */
  hasTtlChoice: boolean;
  typical: {
    summaryOutput: number;
    /** What the landing holds beyond the prefix and anything kept whole. */
    summaryTokens: number;
    cachedPrefixTokens: number;
    instructionTokens: number;
    seconds: number;
    rediscovery: Rediscovery;
  };
}

export const PROFILE_NAMES = [
  'claude-code',
  'anthropic-api',
  'openai-responses',
  'codex',
  'gemini-cli',
  'deep-agents',
] as const;
export type ProfileName = (typeof PROFILE_NAMES)[number];

const CLAUDE_CODE: Profile = {
  name: 'claude-code',
  title: 'Claude Code',
  reserveTokens: 33_000,
  capShare: 1,
  minWindow: 100_000,
  defaultWindow: (limit) => Math.min(400_000, limit),
  limitTokens: 1_000_000,
  keepsLastRound: true,
  thrashRun: 3,
  hasTtlChoice: true,
  typical: {
    summaryOutput: 11_000,
    summaryTokens: 5500,
    cachedPrefixTokens: 17_000,
    instructionTokens: 1500,
    seconds: 102,
    rediscovery: { tokens: 14_000, calls: 10 },
  },
};

/** What a client with no measurements of its own is taken to do. */
const PLAIN: Profile = {
  ...CLAUDE_CODE,
  reserveTokens: 0,
  minWindow: 30_000,
  keepsLastRound: false,
  hasTtlChoice: false,
  typical: { ...CLAUDE_CODE.typical, summaryOutput: 3900, summaryTokens: 3900, instructionTokens: 200 },
};

export const PROFILES: Record<ProfileName, Profile> = {
  'claude-code': CLAUDE_CODE,
  'anthropic-api': {
    ...PLAIN,
    name: 'anthropic-api',
    title: 'Anthropic API',
    minWindow: 50_000,
    defaultWindow: () => 150_000,
    hasTtlChoice: true,
  },
  'openai-responses': {
    ...PLAIN,
    name: 'openai-responses',
    title: 'OpenAI Responses',
    defaultWindow: (limit) => limit,
  },
  codex: {
    ...PLAIN,
    name: 'codex',
    title: 'Codex',
    capShare: 0.9,
    minWindow: 40_000,
    defaultWindow: (limit) => Math.floor(limit * 0.9),
    limitTokens: 272_000,
    typical: {
      ...PLAIN.typical,
      cachedPrefixTokens: 9600,
      instructionTokens: 0,
      rediscovery: { tokens: 25_000, calls: 10 },
    },
  },
  'gemini-cli': {
    ...PLAIN,
    name: 'gemini-cli',
    title: 'Gemini CLI',
    defaultWindow: (limit) => Math.floor(limit * 0.5),
    tail: { ofContext: 0.3 },
    uncachedSummaryRequests: 2,
  },
  'deep-agents': {
    ...PLAIN,
    name: 'deep-agents',
    title: 'Deep Agents',
    defaultWindow: (limit) => Math.floor(limit * 0.85),
    tail: { ofLimit: 0.1 },
    offloadAboveTokens: 20_000,
  },
};

/** The range of re-discovery reaches at least this published figure (Chaves, 2026), since logs can't show all of it. */
export const PUBLISHED_REDISCOVERY: Rediscovery = { tokens: 41_000, calls: 28 };
export const MAX_WINDOW = 1_000_000;

export function maxWindow(profile: Profile, limitTokens: number): number {
  return Math.floor(limitTokens * profile.capShare);
}

export function triggerOf(profile: Profile, window: number, limitTokens: number): number {
  return Math.min(window, maxWindow(profile, limitTokens)) - profile.reserveTokens;
}

/** A table of calls names no client, so it is taken to come from the usual one for its model. */
export function profileFor(client: string, model: string): Profile {
  if (client === 'claude-code' || client === 'codex') return PROFILES[client];
  return PROFILES[isClaude(model) || !/^(gpt|o\d)/.test(model) ? 'claude-code' : 'openai-responses'];
}

const GPT_CACHE_SECONDS = 1800;

/** A provider's cache, for work that has none recorded or that moves to another provider. */
export function providerCache(profile: Profile, model: string): CacheRule {
  const isOpenAi =
    /^(gpt|o\d)/.test(model) || (!isClaude(model) && ['codex', 'openai-responses'].includes(profile.name));
  if (isOpenAi) return (modelVersion(model) ?? 0) >= 5.6 ? ttlCache(GPT_CACHE_SECONDS, WRITES_5M) : FADING_CACHE;
  // Google publishes no lifetime for its implicit cache, so five minutes is an assumption.
  const isGoogle = model.startsWith('gemini') || (!isClaude(model) && profile.name === 'gemini-cli');
  return ttlCache(TTL_SECONDS['5m'], isGoogle ? 0 : WRITES_5M);
}
