import { formatTokens, plural } from '../../../support/format.js';
import { splitPart } from '../../trace/trace.js';
import { cutOf } from './cut.js';
import type { OptionLever } from './lever.js';
import { latestParts, tokensOfParts } from './unused-parts.js';

/** Servers that were never called, and tool search where definitions are sent in full. That proposal has no names. */
export const tools: OptionLever = {
  name: 'tools',
  propose(situation) {
    const parts = latestParts(situation, ['mcp', 'tools']);
    const unused = parts.filter(({ isUsed }) => !isUsed);
    const inFull = parts.filter(({ part }) => splitPart(part)[0] === 'tools');
    return [unused, inFull]
      .filter((some) => some.length > 0)
      .map((some) => {
        const tokens = tokensOfParts(situation, some);
        // A server's names and instructions reach a context as the listing of skills does.
        const part = some.some((one) => inFull.includes(one)) ? 'toolTokens' : 'skillTokens';
        return {
          ...cutOf(part, tokens),
          names: some === unused ? [...new Set(some.map(({ name }) => name))] : [],
          tokens,
        };
      });
  },
  describe: ({ names = [], tokens = 0 }) =>
    `${names.length > 0 ? `Remove ${plural(names.length, 'MCP server')} never called` : 'Turn on tool search'} (${formatTokens(tokens)} tokens)`,
};
