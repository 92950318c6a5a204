import { BadRecord } from '../../ingest/source.js';
import type { JsonObject } from '../../support/json.js';

/** Lists that hold a conversation, or parts of a usage that are read on their own. */
const NOT_CELLS = new Set(['messages', 'content', 'choices', 'tools', 'tool_calls', 'input', 'output', 'iterations']);
const MAX_DEPTH = 30;

/** A row whose cells are named by their dotted paths. */
export interface Cells {
  names: string[];
  values: unknown[];
}

export function flattenInto(cells: Cells, value: unknown, path = '', depth = 0): Cells {
  if (typeof value !== 'object') {
    cells.names.push(path);
    cells.values.push(value);
  } else if (depth > MAX_DEPTH) throw new BadRecord(`values are nested over ${MAX_DEPTH} deep`);
  else if (value !== null) {
    for (const key in value) {
      const inner = (value as JsonObject)[key];
      if (!(Array.isArray(inner) && NOT_CELLS.has(key)))
        flattenInto(cells, inner, path ? `${path}.${key}` : key, depth + 1);
    }
  }
  return cells;
}
