import CliTable from 'cli-table3';
import { max } from 'd3-array';
import picocolors from 'picocolors';
import wrap from 'word-wrap';
import { printable } from '../../support/format.js';
import { type Block, cellText, type Report, shownColumns, type Table } from '../model.js';
import type { WriteOptions } from '../write.js';

const WIDTH = 80;
const GAP = 2;
const MAX_TEXT_WIDTH = 32;
const MAX_BAR_WIDTH = 20;
/** The table library slows down with the square of a table's length, so long ones are drawn in parts. */
const ROWS_AT_ONCE = 50;
const BORDERS =
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle';

type Colours = ReturnType<typeof picocolors.createColors>;

interface Laid {
  cells: string[];
  width: number;
  right: boolean;
}

/** An upper bound: any character past the alphabets may take two columns. */
const widthOf = (text: string): number => text.length + (text.match(/[^\u0020-\u10ff\u2010-\u2027]/g)?.length ?? 0);

function wrapped(text: string, width = WIDTH): string {
  if (widthOf(text) <= width) return text;
  const characters = widthOf(text) > text.length ? width >> 1 : width;
  const byWord = wrap(text, { width: characters, indent: '', trim: true }).split('\n');
  // A word longer than the line has to be cut.
  return byWord.flatMap((line) => line.match(new RegExp(`.{1,${characters}}`, 'gu')) ?? []).join('\n');
}

function layOut(table: Table): Laid[] {
  const columns = shownColumns(table).map(({ key, label, format }): Laid => {
    const cells = [label, ...table.rows.map((row) => cellText(row[key], format))];
    const widest = max(cells, widthOf) ?? 0;
    const width = Math.min(widest, MAX_TEXT_WIDTH);
    return { cells: cells.map((cell) => wrapped(cell, width)), width, right: format !== undefined };
  });
  const { bar } = table;
  const room = Math.min(MAX_BAR_WIDTH, WIDTH - columns.reduce((used, { width }) => used + width + GAP, 0));
  if (!bar || room < 5) return columns.filter(({ width }) => width > 0);
  const values = table.rows.map((row) => Math.max(0, Number(row[bar]) || 0));
  const longest = max(values) || 1;
  const bars = {
    cells: ['', ...values.map((value) => '█'.repeat(Math.round((room * value) / longest)))],
    width: room,
    right: false,
  };
  return columns
    .toSpliced(shownColumns(table).findIndex(({ key }) => key === bar) + 1, 0, bars)
    .filter(({ width }) => width > 0);
}

/** A table too wide for the screen continues below, under its first column again. */
function screenfuls([first, ...others]: Laid[]): Laid[][] {
  const parts = [[first]];
  let used = first.width;
  for (const column of others) {
    used += GAP + column.width;
    if (used > WIDTH) {
      parts.push([first]);
      used = first.width + GAP + column.width;
    }
    parts[parts.length - 1].push(column);
  }
  return parts;
}

function drawn(columns: Laid[], colours: Colours): string {
  const parts: string[] = [];
  for (let start = 0; start < columns[0].cells.length; start += ROWS_AT_ONCE) {
    const table = new CliTable({
      chars: Object.fromEntries(BORDERS.split(' ').map((name) => [name, ''])),
      style: { head: [], border: [], 'padding-left': 0, 'padding-right': GAP },
      colWidths: columns.map(({ width }) => width + GAP),
      colAligns: columns.map(({ right }) => (right ? 'right' : 'left')),
    });
    for (let i = start; i < Math.min(start + ROWS_AT_ONCE, columns[0].cells.length); i++)
      table.push(columns.map(({ cells }) => cells[i]));
    parts.push(table.toString());
  }
  const [head, ...body] = parts
    .join('\n')
    .split('\n')
    .map((line) => line.trimEnd());
  return [colours.dim(head), ...body.map((line) => line.replace(/█+/, colours.cyan))].join('\n');
}

function paragraphsOf(block: Block, colours: Colours): string[] {
  const titled = (title: string | undefined, body: string): string =>
    title ? `${colours.bold(wrapped(printable(title)))}\n${body}` : body;
  switch (block.kind) {
    case 'headline': {
      const [text, aside] = [printable(block.text), printable(block.aside ?? '')];
      const paint = block.tone === 'bad' ? colours.red : block.tone === 'good' ? colours.green : String;
      const between = text.length + aside.length + 6 <= WIDTH ? ' '.repeat(6) : '\n';
      return [colours.bold(paint(wrapped(text))) + (aside && between + colours.dim(wrapped(aside)))];
    }
    case 'text': {
      const body = block.lines.map((line) => wrapped(printable(line))).join('\n');
      return [titled(block.title, block.quiet ? colours.dim(body) : body)];
    }
    case 'code':
      return [block.text];
    case 'table':
      return screenfuls(layOut(block)).map((columns, i) =>
        titled(i === 0 ? block.title : undefined, drawn(columns, colours)),
      );
    default:
      return [];
  }
}

export function writeTerminal({ blocks }: Report, { colour }: WriteOptions): string {
  const colours = picocolors.createColors(colour);
  return `${blocks.flatMap((block) => paragraphsOf(block, colours)).join('\n\n')}\n`;
}
