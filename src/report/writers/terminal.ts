import { max } from 'd3-array';
import picocolors from 'picocolors';
import stringWidth from 'string-width';
import { printable } from '../../support/format.js';
import { foldedCommand } from '../commands.js';
import type { Block, Report, WriteOptions } from '../model.js';
import { type Colours, GAP, SCREEN_WIDTH, tableParagraphs, wrapped } from './terminal-table.js';

function paragraphsOf(block: Block, colours: Colours): string[] {
  const titled = (title: string | undefined, body: string): string =>
    title ? `${colours.bold(wrapped(printable(title)))}\n${body}` : body;
  switch (block.kind) {
    case 'headline': {
      const [text, aside] = [printable(block.text), printable(block.aside ?? '')];
      const paint = block.tone === 'bad' ? colours.red : block.tone === 'good' ? colours.green : String;
      const between = stringWidth(text + aside) + 4 <= SCREEN_WIDTH ? ' '.repeat(4) : '\n';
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
        colours.cyan(foldedCommand(printable(command), GAP + ' '.repeat(width) + GAP)),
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

export function writeTerminal({ blocks }: Pick<Report, 'blocks'>, { colour = false }: WriteOptions): string {
  // Given nothing, picocolors asks the environment, and colours any output where CI is set.
  const colours = picocolors.createColors(colour);
  return `${blocks.flatMap((block) => paragraphsOf(block, colours)).join('\n\n')}\n`;
}
