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
    const names = [...new Set(unused.map(({ name }) => name))];
    const removal = {
      config: { context: { withoutParts: unused.map(({ part }) => part) } },
      text: `Remove ${plural(names.length, 'MCP server')} that ${names.length > 1 ? 'were' : 'was'} never called`,
      names,
      tokens: tokensOfParts(work, unused),
    };
    const search = {
      config: { context: { withoutParts: inFull.map(({ part }) => part), defersTools: true } },
      text: 'Turn on tool search',
      names: [],
      tokens: tokensOfParts(work, inFull),
    };
    // Servers that only ever joined partway are in no thread's fixed context.
    const showsInMisses =
      parts.length === 0 &&
      [...work.workload.explanations.values()].flat().some(({ through }) => through === 'server tools');
    return [...(unused.length > 0 ? [removal] : []), ...(inFull.length > 0 || showsInMisses ? [search] : [])];
  },
};
