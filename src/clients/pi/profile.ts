import { MAX_WINDOW, PLAIN_PROFILE } from '../../core/replay/profile.js';
import { isClaude, makerOf, modelVersion } from '../../pricing/model-id.js';
import { formatWindow } from '../../support/format.js';
import type { ClientProfile } from '../client.js';

export const DEFAULT_MODEL = 'anthropic/claude-opus-5-5';
export const USUAL_RESERVE_TOKENS = 16_384;

/** The context window that pi 1.11.0 gives a model, where that is known. */
export function contextWindowOf(provider: string | undefined, model: string): number | undefined {
  const version = modelVersion(model) ?? 0;
  if (isClaude(model) && /^(anthropic|amazon-bedrock|github-copilot)$/.test(provider ?? ''))
    return version >= 4.6 ? 1_000_000 : 200_000;
  if (/^(google|google-vertex|github-copilot)$/.test(provider ?? '') && /^gemini-(\d|helium|pro|flash)/.test(model))
    return 1_048_576;
  if (provider === 'github-copilot' && /^gpt-(5\.6|6\.[1-3])-(sol|terra|luna|astra)$/.test(model)) return 1_050_000;
  if (provider === 'github-copilot') return /^gpt-(5\.3-codex|6-(sol|luna|astra))$/.test(model) ? 1_000_000 : undefined;
  if (provider !== 'openai' && provider !== 'openai-codex') return undefined;
  if (provider === 'openai-codex' && /^gpt-(6\.1-(sol|terra)|6\.2-sol)$/.test(model)) return 500_000;
  if (/^gpt-(5\.[45]|(5\.6|6(\.[1-3])?)-(sol|terra|luna|astra))$/.test(model)) return 272_000;
  return provider === 'openai' && /^gpt-5\.([12]|3-codex|4-(mini|nano))$/.test(model) ? 400_000 : undefined;
}

/** As version 1.11.0 was seen to behave. */
export const PI: ClientProfile = {
  ...PLAIN_PROFILE,
  name: 'pi',
  title: 'pi',
  headroomTokens: USUAL_RESERVE_TOKENS,
  minWindow: 60_000,
  defaultWindow: (limit) => limit - USUAL_RESERVE_TOKENS,
  limitOf: (model, listed) => contextWindowOf(makerOf(model)?.provider, model) ?? listed ?? MAX_WINDOW,
  hasWindowPerModel: true,
  keepsLastRound: true,
  charactersPerToken: 4,
  tail: { tokens: 20_000, charactersPerToken: 4 },
  uncachedSummaryRequests: 1,
  cutSummary: { share: 0.3, isWritten: false },
  atTurnEnd: { extraCalls: 0 },
  warming: { idleSeconds: 1800, runSeconds: 3600, idleChance: 0.15, leastSavingUsd: 0.05 },
  instructionFiles: 'AGENTS.md',
  typical: {
    ...PLAIN_PROFILE.typical,
    summaryOutput: 2500,
    summaryTokens: 3000,
    cachedPrefixTokens: 30_000,
    instructionTokens: 0,
    seconds: 60,
  },
  wording: { window: (window) => `Compact at ${formatWindow(window)}` },
};
