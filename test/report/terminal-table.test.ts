import stringWidth from 'string-width';
import { describe, expect, it } from 'vitest';
import { writeTerminal } from '../../src/report/writers/terminal.js';

const columns = [
  { key: 'name', label: 'Name' },
  { key: 'usd', label: 'Cost', format: 'cents' },
];
const linesOf = (rows) =>
  writeTerminal({ blocks: [{ kind: 'table', columns, rows }] }, { colour: false })
    .trimEnd()
    .split('\n');

describe('a table on a terminal', () => {
  it('has text on the left and numbers on the right, with no borders or colour', () =>
    expect(
      linesOf([
        { name: 'a', usd: 1234.5 },
        { name: '日本語', usd: 2 },
      ]),
    ).toEqual(['Name         Cost', 'a       $1,234.50', '日本語      $2.00']));

  it('keeps its columns in line from the first row to the last', () => {
    const lines = linesOf(Array.from({ length: 150 }, (_, i) => ({ name: `row ${i}`, usd: i ** 2 })));
    expect(lines).toHaveLength(151);
    expect(new Set(lines.map(({ length }) => length)).size).toBe(1);
  });

  it.each(['x', '語', '🙂'])('wraps a long name of %s within 80 columns, and cuts nothing off', (character) => {
    const lines = linesOf([{ name: character.repeat(200), usd: 1 }]);
    expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(80);
    expect(lines.join('').split(character)).toHaveLength(201);
  });
});
