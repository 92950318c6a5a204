import { sum } from 'd3-array';
import { splitPart, type Trace } from '../core/trace/trace.js';
import { type SourceScale, sourcesIn } from '../core/workload/scale-sources.js';
import { OTHER } from '../core/workload/split-by-source.js';
import { plural } from '../support/format.js';
import { valueAt } from '../support/json.js';
import type { ReadVariant } from './configure.js';
import type { Scenario } from './language/load.js';
import { mistakeAt } from './language/validate.js';

/** Logs take longer to read with their sources, so that is done only for a scenario that scales one. */
export function needsSources({ base, variants, breakEven }: Scenario): boolean {
  const layers = [base, ...variants.flatMap((variant) => variant.layers)];
  return (
    layers.some(({ values }) => valueAt(values, ['context', 'scale'])) ||
    breakEven?.key.startsWith('context.scale') === true
  );
}

/** An error can end up in a public log, so it leaves out the names that could identify someone. */
function listOf(known: readonly string[]): string {
  const shown = known.filter((source) => !['mcp', 'extension'].includes(splitPart(source)[0]));
  const hidden = known.length - shown.length;
  const more = `, and ${plural(hidden, 'other')} that compactsim audit --by source --names lists`;
  return `${shown.join(', ')}${hidden > 0 ? more : ''}`;
}

/** A variant's `context.scale`, checked against the sources that its work has. */
export function scaleOf({ keys, placeOf }: ReadVariant, trace: Trace | undefined): SourceScale | undefined {
  const { scale = {} } = keys.context ?? {};
  if (Object.keys(scale).length === 0) return undefined;
  const shares = keys.workload?.sources ?? {};
  const known = trace ? sourcesIn(trace.threads) : ['output', 'summaries', ...Object.keys(shares)];
  if (known.length === 0)
    throw mistakeAt(
      placeOf,
      ['context', 'scale'],
      'these logs show no sources. Use transcripts or an export of them, and in the library read them with { sources: true }',
    );
  const unknown = Object.keys(scale).find((source) => !known.includes(source));
  if (unknown !== undefined)
    throw mistakeAt(
      placeOf,
      ['context', 'scale', unknown],
      trace
        ? `this work has no such source. It has ${listOf(known)}`
        : `this work has no such source. It has ${known.join(', ')}, and workload.sources adds others`,
    );
  if (trace) return scale;
  const change = sum(Object.entries(shares), ([source, share]) => share * ((scale[source] ?? 1) - 1));
  return { ...scale, [OTHER]: 1 + change };
}
