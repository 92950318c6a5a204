import { MAX_WINDOW, PLAIN_PROFILE } from '../../core/replay/profile.js';
import { makerOf, modelVersion } from '../../pricing/model-id.js';
import { formatWindow } from '../../support/format.js';
import type { ClientProfile } from '../client.js';

export const DEFAULT_MODEL = 'anthropic/claude-opus-5-5';
export const NEWEST_MAJOR = 2;
export const MOST_OUTPUT_TOKENS = 32_000;
const MOST_RESERVE_TOKENS = 20_000;

export interface Limit {
  context: number;
  input?: number;
  output: number;
}

/** The limits that OpenCode 1.19 gives a model at its maker, where they are known. */
export function usualLimit(provider: string | undefined, model: string): Limit | undefined {
  const version = modelVersion(model) ?? 0;
  if (provider === 'anthropic' && version >= 4.5)
    return version >= 4.6 ? { context: 1_000_000, output: 128_000 } : { context: 200_000, output: 64_000 };
  if (provider === 'google' && /^gemini-[\d.]+-(pro|flash)(-lite)?(-preview)?$/.test(model))
    return { context: 1_048_576, output: 65_536 };
  if (provider !== 'openai' || version < 5 || /spark|chat|-pro/.test(model)) return undefined;
  return version < 5.4 || /mini|nano/.test(model)
    ? { context: 400_000, input: 272_000, output: 128_000 }
    : { context: 1_050_000, input: 922_000, output: 128_000 };
}

export function reserveOf({ output }: Limit, reserved: number | undefined): number {
  return reserved ?? Math.min(MOST_RESERVE_TOKENS, output || MOST_OUTPUT_TOKENS);
}

/** Without a limit on input, `reserved` is ignored. */
export function triggerUnder(limit: Limit, reserved?: number): number {
  return Math.max(
    1,
    limit.input
      ? limit.input - reserveOf(limit, reserved)
      : limit.context - Math.min(limit.output || Infinity, MOST_OUTPUT_TOKENS),
  );
}

/** As version 1.19 was seen to behave. A model's limit here is its default trigger, and room for one answer. */
export const OPENCODE: ClientProfile = {
  ...PLAIN_PROFILE,
  name: 'opencode',
  title: 'OpenCode',
  versionOf: 'opencode',
  headroomTokens: MOST_OUTPUT_TOKENS,
  minWindow: 60_000,
  defaultWindow: (limit) => limit - MOST_OUTPUT_TOKENS,
  limitOf(model, listed) {
    const limit = usualLimit(makerOf(model)?.provider, model);
    return limit ? triggerUnder(limit) + MOST_OUTPUT_TOKENS : Math.max(listed ?? MAX_WINDOW, 2 * MOST_OUTPUT_TOKENS);
  },
  hasWindowPerModel: true,
  charactersPerToken: Infinity,
  tail: { tokens: 15_000, charactersPerToken: 4 },
  uncachedSummaryRequests: 1,
  cutSummary: { share: 0.3, isWritten: true },
  atTurnEnd: { extraCalls: 1 },
  instructionFiles: 'AGENTS.md',
  typical: {
    ...PLAIN_PROFILE.typical,
    summaryOutput: 2000,
    summaryTokens: 2000,
    cachedPrefixTokens: 30_000,
    instructionTokens: 0,
    seconds: 40,
  },
  wording: { window: (window) => `Compact at ${formatWindow(window)}` },
};
