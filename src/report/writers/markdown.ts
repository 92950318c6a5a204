import { printable } from '../../support/format.js';
import { type Block, cellText, type Report, shownColumns } from '../model.js';

/** Its fence is longer than any run of backticks in the text. */
function codeSpan(text: string): string {
  const fence = '`'.repeat(1 + Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length)));
  return fence + printable(text) + fence;
}

/** Text that renders as it is: no markup, no maths, no links and no mentions. */
function literal(text: string): string {
  return printable(text)
    .replace(/[\\`*_[\]<>|~&#!]|\$(?!\d)/g, '\\$&')
    .replace(/^(\s*\d*)([-+=]\s|[.)]\s|[-=]+$)/, '$1\\$2')
    .replace(/@|:(?=\/\/)|(?<=www)\./gi, '$&\u200b');
}

const row = (cells: string[]): string => `| ${cells.join(' | ')} |`;
const heading = (title: string | undefined): string[] => (title ? [`### ${literal(title)}`] : []);

function paragraphsOf(block: Block): string[] {
  switch (block.kind) {
    case 'headline':
      return [`## ${literal(block.text)}`, ...(block.aside ? [literal(block.aside)] : [])];
    case 'text':
      return [
        ...heading(block.title),
        block.lines.map((line) => `${block.lines.length > 1 ? '- ' : ''}${literal(line)}`).join('\n'),
      ];
    case 'lead':
      return [`**${literal(block.text)}**`, ...(block.aside ? [literal(block.aside)] : [])];
    case 'findings':
      return [
        ...heading(block.title),
        block.items
          .map(({ figure, text, command }) => `- **${figure}** ${literal(text)}: ${codeSpan(command)}`)
          .join('\n'),
      ];
    case 'code': {
      // Indented, because the text could close a code fence.
      const lines = block.text.split('\n').map((line) => `    ${printable(line)}`);
      return [...heading(block.title), `<!-- -->\n\n${lines.join('\n')}`];
    }
    case 'table': {
      const columns = shownColumns(block);
      const lines = [
        row(columns.map(({ label }) => literal(label))),
        row(columns.map(({ format }) => (format ? '---:' : '---'))),
        ...block.rows.map((cells) => row(columns.map(({ key, format }) => literal(cellText(cells[key], format))))),
      ];
      return [...heading(block.title), lines.join('\n')];
    }
    default:
      return [];
  }
}

export function writeMarkdown({ blocks }: Report): string {
  return `${blocks.flatMap(paragraphsOf).join('\n\n')}\n`;
}
