import { CLIENTS } from '../../clients/index.js';
import { splitPart, type Thread } from '../../core/trace/trace.js';

/**
 * Turns `tool:NAME` into `extension:NAME` for each tool that its client doesn't come with, so that reports and
 * exports treat the name as private. This covers traces from 0.2.0 too, which stored such names.
 */
export function markExtensionTools(threads: readonly Thread[], forExport: boolean): void {
  for (const { inputs, log, exported } of threads) {
    if (!inputs) continue;
    const builtIn = CLIENTS.find(({ name }) => name === log.client)?.builtInTools;
    inputs.sources = inputs.sources.map((source) => {
      const [kind, name = ''] = splitPart(source);
      if (kind !== 'tool' || builtIn?.has(name)) return source;
      // What came from a trace is exported again as it is, with no pseudonyms made for it.
      return `extension:${exported && forExport ? 'unnamed' : name}`;
    });
  }
}
