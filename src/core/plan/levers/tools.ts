import { formatTokens, plural } from '../../../support/format.js';
import { splitPart } from '../../trace/trace.js';
import { cutOf } from './cut.js';
import type { OptionLever } from './lever.js';
import { latestParts, tokensOfParts } from './loaded-parts.js';

/** Servers that were never called, and tool search where definitions are sent in full. That proposal has no names. */
export const tools: OptionLever = {
  name: 'tools',
  isFor: ({ settable }) => settable.includes('servers'),
  propose({ work }) {
    const parts = latestParts(work, ['mcp', 'tools']);
    const unused = parts.filter(({ isUsed }) => !isUsed);
    const inFull = parts.filter(({ part }) => splitPart(part)[0] === 'tools');
    return [unused, inFull]
      .filter((some) => some.length > 0)
      .map((some) => {
        const tokens = tokensOfParts(work, some);
        // A server's names and instructions reach a context as the listing of skills does.
        const part = some.some((one) => inFull.includes(one)) ? 'toolTokens' : 'skillTokens';
        const names = some === unused ? [...new Set(some.map(({ name }) => name))] : [];
        const action =
          some === unused ? `Remove ${plural(names.length, 'MCP server')} never called` : 'Turn on tool search';
        return { ...cutOf(part, tokens), text: `${action} (${formatTokens(tokens)} tokens)`, names, tokens };
      });
  },
};
