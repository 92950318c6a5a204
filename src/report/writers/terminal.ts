import { max, range, sort, sum } from 'd3-array';
import stringWidth from 'fast-string-width';
import { wrapAnsi } from 'fast-wrap-ansi';
import picocolors from 'picocolors';
import { printable } from '../../support/format.js';
import { type Block, barShares, cellText, type Report, shownColumns, type Table, type WriteOptions } from '../model.js';

const WIDTH = 80;
const GAP = '  ';
/** Text is wrapped no narrower than this to make a table fit. */
const LEAST_TEXT_WIDTH = 20;
const BAR_WIDTH = { least: 5, most: 20 };

type Colours = ReturnType<typeof picocolors.createColors>;

interface Laid {
  key: string;
  cells: string[];
  width: number;
  right: boolean;
}

function wrapped(text: string, width = WIDTH): string {
  return stringWidth(text) <= width ? text : wrapAnsi(text, width, { hard: true });
}

const widthOf = (columns: readonly Laid[]): number => sum(columns, ({ width }) => width + GAP.length) - GAP.length;

function barsOf(table: Table, width: number): Laid {
  return {
    key: '',
    cells: ['', ...barShares(table).map((share) => '█'.repeat(Math.round(width * share)))],
    width,
    right: false,
  };
}

function layOut(table: Table, room: number): Laid[] {
  const columns = shownColumns(table)
    .map(({ key, label, format }): Laid => {
      const cells = [table.isList ? '' : label, ...table.rows.map((row) => cellText(row[key], format))];
      return { key, cells, width: max(cells, (cell) => stringWidth(cell)) ?? 0, right: format !== undefined };
    })
    .filter(({ width }) => width > 0);
  for (const column of sort(columns, ({ width }) => -width).filter(({ right }) => !right))
    column.width = Math.min(column.width, Math.max(LEAST_TEXT_WIDTH, column.width + room - widthOf(columns)));
  const barWidth = Math.min(BAR_WIDTH.most, room - widthOf(columns) - GAP.length);
  if (!table.bar || barWidth < BAR_WIDTH.least) return columns;
  const measured = columns.findIndex(({ key }) => key === table.bar);
  return columns.toSpliced(
    measured < 0 ? columns.findLastIndex(({ right }) => right) : measured + 1,
    0,
    barsOf(table, barWidth),
  );
}

/** A table too wide for the screen continues below, under its first column again. */
function screenfuls([first, ...others]: Laid[], room: number): Laid[][] {
  const parts = [[first]];
  for (const column of others) {
    if (widthOf([...parts[parts.length - 1], column]) > room) parts.push([first]);
    parts[parts.length - 1].push(column);
  }
  return parts;
}

function rowLines(columns: readonly Laid[], row: number): string[] {
  const cells = columns.map(({ cells: own, width }) => wrapped(own[row], width).split('\n'));
  return range(max(cells, (lines) => lines.length) ?? 0).map((line) => {
    const padded = columns.map(({ width, right }, i) => {
      const text = cells[i][line] ?? '';
      const padding = ' '.repeat(Math.max(0, width - stringWidth(text)));
      return right ? padding + text : text + padding;
    });
    return padded.join(GAP).trimEnd();
  });
}

function tableParagraphs(table: Table, colours: Colours): string[] {
  const indent = table.isList ? GAP : '';
  const room = WIDTH - indent.length;
  return screenfuls(layOut(table, room), room).map((columns) => {
    const head = table.isList ? [] : rowLines(columns, 0).map(colours.dim);
    const body = table.rows
      .flatMap((_, row) => rowLines(columns, row + 1))
      .map((line) => indent + line.replace(/█+/, colours.cyan));
    return [...head, ...body].join('\n');
  });
}

function paragraphsOf(block: Block, colours: Colours): string[] {
  const titled = (title: string | undefined, body: string): string =>
    title ? `${colours.bold(wrapped(printable(title)))}\n${body}` : body;
  switch (block.kind) {
    case 'headline': {
      const [text, aside] = [printable(block.text), printable(block.aside ?? '')];
      const paint = block.tone === 'bad' ? colours.red : block.tone === 'good' ? colours.green : String;
      const between = stringWidth(text + aside) + 4 <= WIDTH ? ' '.repeat(4) : '\n';
      return [colours.bold(paint(wrapped(text))) + (aside && between + colours.dim(wrapped(aside)))];
    }
    case 'lead':
      return [
        colours.bold(wrapped(printable(block.text))) +
          (block.aside ? `\n${colours.dim(wrapped(printable(block.aside)))}` : ''),
      ];
    case 'text': {
      const body = block.lines.map((line) => wrapped(printable(line))).join('\n');
      return [titled(block.title, block.quiet ? colours.dim(body) : body)];
    }
    case 'findings': {
      const width = max(block.items, ({ figure }) => figure.length) ?? 0;
      const lines = block.items.flatMap(({ figure, text, command }) => [
        `${GAP}${figure.padStart(width)}${GAP}${text}`,
        `${GAP}${' '.repeat(width)}${GAP}${colours.cyan(command)}`,
      ]);
      return [titled(block.title, lines.join('\n'))];
    }
    case 'code':
      return [titled(block.title, block.text.split('\n').map(printable).join('\n'))];
    case 'table':
      return tableParagraphs(block, colours).map((text, i) => titled(i === 0 ? block.title : undefined, text));
    default:
      return [];
  }
}

export function writeTerminal({ blocks }: Report, { colour }: WriteOptions): string {
  const colours = picocolors.createColors(colour);
  return `${blocks.flatMap((block) => paragraphsOf(block, colours)).join('\n\n')}\n`;
}
