import { plural } from '../../../support/format.js';
import { splitPart } from '../../trace/trace.js';
import type { OptionLever } from './lever.js';
import { latestParts, tokensOfParts } from './loaded-parts.js';

/** Servers that were never called, and tool search where definitions are sent in full. That proposal has no names. */
export const tools: OptionLever = {
  name: 'tools',
  isFor: ({ settable }) => settable.includes('servers'),
  whenNothing: 'the logs list no MCP server that went unused, and tool search is on',
  propose({ work }) {
    const parts = latestParts(work, ['mcp', 'tools']);
    const unused = parts.filter(({ isUsed }) => !isUsed);
    const inFull = parts.filter(({ part }) => splitPart(part)[0] === 'tools');
    return [unused, inFull]
      .filter((some) => some.length > 0)
      .map((some) => {
        const tokens = tokensOfParts(work, some);
        const names = some === unused ? [...new Set(some.map(({ name }) => name))] : [];
        const text =
          some === unused
            ? `Remove ${plural(names.length, 'MCP server')} that ${names.length > 1 ? 'were' : 'was'} never called`
            : 'Turn on tool search';
        return { config: { context: { withoutParts: some.map(({ part }) => part) } }, text, names, tokens };
      });
  },
};
