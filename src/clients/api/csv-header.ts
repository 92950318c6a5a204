import { greatest } from 'd3-array';
import { givenColumns, REQUIRED_FIELDS } from './table-fields.js';
import { layoutOf } from './table-layout.js';

const DELIMITERS = [', ', ',', ';', '\t', '|'];
/** A title and notes may stand above the header. */
const MAX_HEADER_LINE = 30;
const HEAD_BYTES = 16_384;
const OPENING_BRACE = 123;

/** The header of a table of calls, if these lines have one. It may lack a field, which is then reported. */
export function findHeader(head: Buffer, columns: string | undefined): { line: number; delimiter: string } | undefined {
  if (head[0] === OPENING_BRACE) return undefined;
  const given = givenColumns(columns);
  for (const [line, content] of head
    .toString('utf8', 0, HEAD_BYTES)
    .split(/\r\n?|\n/, MAX_HEADER_LINE)
    .entries()) {
    if (/^\s*[{[]/.test(content)) return undefined;
    const found = (delimiter: string): number => {
      const { at } = layoutOf(content.split(delimiter), given);
      return REQUIRED_FIELDS.filter((field) => at[field] !== undefined).length;
    };
    const delimiter = greatest(DELIMITERS, found);
    if (delimiter && found(delimiter) >= 3) return { line, delimiter };
  }
  return undefined;
}
