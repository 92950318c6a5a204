import { PLAIN_PROFILE } from '../../core/replay/profile.js';
import { formatWindow } from '../../support/format.js';
import type { ClientProfile } from '../client.js';

const compactAt = (window: number): string => `Compact at ${formatWindow(window)}`;

/** Agents that people build themselves, by their vendors' documentation. */
export const API_PROFILES: [ClientProfile, ...ClientProfile[]] = [
  {
    ...PLAIN_PROFILE,
    name: 'anthropic-api',
    title: 'Anthropic API',
    minWindow: 50_000,
    leastAcceptedWindow: 50_000,
    defaultWindow: () => 150_000,
    settable: ['ttl'],
    wording: {
      window: compactAt,
      snippet: (window) =>
        `"context_management": {\n  "edits": [{\n    "type": "compact_20260112",\n    "trigger": { "type": "input_tokens", "value": ${window} }\n  }]\n}`,
      caveat: 'Send this with the header anthropic-beta: compact-2026-01-12.',
    },
  },
  {
    ...PLAIN_PROFILE,
    name: 'openai-responses',
    title: 'OpenAI Responses',
    usualCache: 'openai',
    wording: {
      window: compactAt,
      snippet: (window) => `"context_management": [{ "type": "compaction", "compact_threshold": ${window} }]`,
    },
  },
  {
    ...PLAIN_PROFILE,
    name: 'gemini-cli',
    title: 'Gemini CLI',
    defaultWindow: (limit) => Math.floor(limit * 0.5),
    tail: { ofContext: 0.3 },
    uncachedSummaryRequests: 2,
    usualCache: 'google',
    wording: { window: compactAt },
  },
  {
    ...PLAIN_PROFILE,
    name: 'deep-agents',
    title: 'Deep Agents',
    defaultWindow: (limit) => Math.floor(limit * 0.85),
    tail: { ofLimit: 0.1 },
    offloadAboveTokens: 20_000,
    wording: { window: compactAt },
  },
];
