import type { PricedOption } from '../../core/plan/recommendation.js';
import { MAX_WINDOW } from '../../core/replay/profile.js';
import { isClaude, modelVersion } from '../../pricing/model-id.js';
import { formatWindow } from '../../support/format.js';
import type { ClientProfile } from '../client.js';

/** What Claude Code 2.1.358 makes of its model aliases on the Anthropic API. */
export const ALIASES = {
  opus: 'claude-opus-5-6',
  sonnet: 'claude-sonnet-5-6',
  haiku: 'claude-haiku-5-5',
  fable: 'claude-fable-5-2',
};

export const SHORT_LIMIT_TOKENS = 200_000;
const DEFAULT_WINDOW = 400_000;
/** The reserve is room for output, which a variable can lower, and a margin. */
export const OUTPUT_RESERVE_TOKENS = 20_000;
export const MARGIN_TOKENS = 13_000;

/** These have 200k unless they are chosen with `[1m]`, and then no default window. */
export function predatesLongContext(model: string): boolean {
  return isClaude(model) && (modelVersion(model) ?? Infinity) < 4.7;
}

function paste({ lever, model, names }: PricedOption): string | undefined {
  if (lever === 'model') return `/model ${model}`;
  if (lever === 'subagent-model') return `"env": { "CLAUDE_CODE_SUBAGENT_MODEL": "${model}" }`;
  if (lever === 'command-model') return names && `Delete the "model:" line from the frontmatter of ${names.join(', ')}`;
  if (lever === 'skills')
    return (
      names &&
      `"skillOverrides": { ${names.map((name) => `${JSON.stringify(name)}: "user-invocable-only"`).join(', ')} }`
    );
  if (lever !== 'tools') return undefined;
  return names?.length === 0
    ? '"env": { "ENABLE_TOOL_SEARCH": "true" }'
    : names && `/mcp, then disable ${names.join(', ')}`;
}

/** As version 2.1.358 was seen to behave. docs/model.md gives the sources of the typical figures. */
export const CLAUDE_CODE: ClientProfile = {
  name: 'claude-code',
  title: 'Claude Code',
  reserveTokens: OUTPUT_RESERVE_TOKENS + MARGIN_TOKENS,
  capShare: 1,
  mostEarlyShare: 0,
  minWindow: 100_000,
  leastAcceptedWindow: 100_000,
  defaultWindow: (limit, model) => (predatesLongContext(model) ? limit : Math.min(DEFAULT_WINDOW, limit)),
  defaultSince: '2.1.358',
  fastReaches: 'interactive main threads',
  idle: { afterSeconds: 3270, aboveTokens: 200_000, leastTokens: 100_000, since: '2.1.314', logsExitsSince: '2.1.358' },
  mostSkillCharacters: 30_000,
  models: [ALIASES.fable, ALIASES.opus, ALIASES.sonnet, ALIASES.haiku],
  hasSubscriptions: true,
  // Two unofficial fits put a read near these weights. Anthropic says only that it counts "at the cached token rate".
  limitPrior: [{ chance: 1 / 3, readWeight: 0.004 }, { chance: 1 / 3, readWeight: 0.02 }, { chance: 1 / 3 }],
  defaultLandings: 2,
  pullUp: 1,
  limitOf: (model, listed) => (predatesLongContext(model) ? SHORT_LIMIT_TOKENS : (listed ?? MAX_WINDOW)),
  hasWindowPerModel: true,
  keepsLastRound: true,
  charactersPerToken: 3.5,
  summaryWrapperTokens: 550,
  selfContainedAgents: { types: ['Explore'], modelUnder: (main) => (main === ALIASES.fable ? ALIASES.opus : main) },
  thrashRun: 3,
  usualCache: 'anthropic',
  settable: ['ttl', 'subagentTtl', 'subagentModel', 'skills', 'servers'],
  instructionFiles: 'CLAUDE.md',
  typical: {
    summaryOutput: 11_000,
    summaryTokens: 5500,
    cachedPrefixTokens: 17_000,
    instructionTokens: 1500,
    seconds: 102,
  },
  wording: { window: (window) => `/autocompact ${formatWindow(window)}`, paste },
};
