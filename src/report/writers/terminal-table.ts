import CliTable from 'cli-table3';
import { max, range, sort, sum } from 'd3-array';
import { wrapAnsi } from 'fast-wrap-ansi';
import type picocolors from 'picocolors';
import stringWidth from 'string-width';
import { barShares, cellText, shownColumns, type Table } from '../model.js';

export const SCREEN_WIDTH = 80;
export const GAP = '  ';
/** Text is wrapped no narrower than this to make a table fit. */
const LEAST_TEXT_WIDTH = 20;
const BAR_WIDTH = { least: 5, most: 20 };
/** cli-table3 slows down with the square of a table's length, so a long one is drawn in parts. */
const ROWS_AT_ONCE = 20;
const NO_BORDERS = Object.fromEntries(
  'top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid'
    .split(' ')
    .map((name) => [name, '']),
);

export type Colours = ReturnType<typeof picocolors.createColors>;

interface TextColumn {
  key: string;
  /** The heading, and then each row. */
  cells: string[];
  width: number;
  isNumber: boolean;
}

export function wrapped(text: string, width = SCREEN_WIDTH): string {
  return stringWidth(text) <= width ? text : wrapAnsi(text, width, { hard: true });
}

const widest = (cells: readonly string[]): number =>
  max(cells.join('\n').split('\n'), (line) => stringWidth(line)) ?? 0;
const widthOf = (columns: readonly TextColumn[]): number =>
  sum(columns, ({ width }) => width + GAP.length) - GAP.length;

/** The table's columns, with the widest text wrapped to fit, and a bar if there is room. */
function columnsWithin(table: Table, room: number): TextColumn[] {
  const columns = shownColumns(table)
    .map(({ key, label, format }): TextColumn => {
      const cells = [label, ...table.rows.map((row) => cellText(row[key], format))];
      return { key, cells, width: widest(cells), isNumber: format !== undefined };
    })
    .filter(({ width }) => width > 0);
  for (const column of sort(columns, ({ width }) => -width).filter(({ isNumber }) => !isNumber)) {
    const width = Math.max(LEAST_TEXT_WIDTH, column.width + room - widthOf(columns));
    if (width >= column.width) continue;
    column.cells = column.cells.map((cell) => wrapped(cell, width));
    column.width = widest(column.cells);
  }
  const width = Math.min(BAR_WIDTH.most, room - widthOf(columns) - GAP.length);
  if (!table.bar || width < BAR_WIDTH.least) return columns;
  const cells = ['', ...barShares(table).map((share) => '█'.repeat(Math.round(width * share)))];
  const measured = columns.findIndex(({ key }) => key === table.bar);
  const position = measured < 0 ? columns.findLastIndex(({ isNumber }) => isNumber) : measured + 1;
  return columns.toSpliced(position, 0, { key: '', cells, width, isNumber: false });
}

/** A table too wide for the screen continues below, under its first column again. */
function screenfuls([first, ...others]: TextColumn[], room: number): TextColumn[][] {
  const parts = [[first]];
  for (const column of others) {
    if (widthOf([...parts[parts.length - 1], column]) > room) parts.push([first]);
    parts[parts.length - 1].push(column);
  }
  return parts;
}

function drawRows(columns: readonly TextColumn[], from: number, to: number): string[] {
  return range(from, to, ROWS_AT_ONCE).flatMap((start) => {
    const drawing = new CliTable({
      chars: { ...NO_BORDERS, middle: GAP },
      style: { head: [], border: [], 'padding-left': 0, 'padding-right': 0 },
      colWidths: columns.map(({ width }) => width),
      colAligns: columns.map(({ isNumber }) => (isNumber ? 'right' : 'left')),
    });
    for (const row of range(start, Math.min(start + ROWS_AT_ONCE, to)))
      drawing.push(columns.map(({ cells }) => cells[row]));
    return drawing
      .toString()
      .split('\n')
      .map((line) => line.trimEnd());
  });
}

export function tableParagraphs(table: Table, colours: Colours): string[] {
  const indent = table.isIndented ? GAP : '';
  const room = SCREEN_WIDTH - indent.length;
  return screenfuls(columnsWithin(table, room), room).map((columns) => {
    const head = drawRows(columns, 0, 1).map((line) => indent + colours.dim(line));
    const body = drawRows(columns, 1, table.rows.length + 1).map((line) => indent + line.replace(/█+/, colours.cyan));
    return [...head, ...body].join('\n');
  });
}
