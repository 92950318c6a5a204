import { PLAIN_PROFILE } from '../../core/replay/profile.js';
import type { ClientProfile } from '../client.js';

export const DEFAULT_MODEL = 'gpt-6.3-astra';
const USUAL_WINDOW = 272_000;
const LARGEST_WINDOW = 872_000;
const CAP_SHARE = 0.9;

/** The context window that Codex 0.177.4 gives a model, and the most that its settings can make it. */
export function contextWindowOf(model: string): { usual: number; most: number } {
  if (['gpt-6.2-sol', 'gpt-6.1-sol', 'gpt-6.1-terra'].includes(model)) return { usual: 500_000, most: LARGEST_WINDOW };
  if (model === 'gpt-daybreak-red-latest') return { usual: 372_000, most: 372_000 };
  const isListed =
    /^gpt-(5\.6-(sol|terra|luna)|6(\.[23])?-(astra|sol|luna)|daybreak-\w+-latest)$|^codex-auto-review$/.test(model);
  return { usual: USUAL_WINDOW, most: isListed ? LARGEST_WINDOW : USUAL_WINDOW };
}

export const CODEX: ClientProfile = {
  ...PLAIN_PROFILE,
  name: 'codex',
  title: 'Codex',
  capShare: CAP_SHARE,
  mostEarlyShare: 0.07,
  minWindow: 40_000,
  leastAcceptedWindow: 1000,
  defaultWindow: (limit) => Math.floor(limit * CAP_SHARE),
  limitOf: (model) => contextWindowOf(model).usual,
  usualCache: 'openai',
  models: [DEFAULT_MODEL, 'gpt-6.2-sol', 'gpt-6.1-terra'],
  instructionFiles: 'AGENTS.md',
  typical: { ...PLAIN_PROFILE.typical, cachedPrefixTokens: 9600, instructionTokens: 0 },
  wording: {
    window: (window) => `model_auto_compact_token_limit = ${window}`,
    paste: ({ lever, model }) => (lever === 'model' ? `model = "${model}"` : undefined),
  },
};
