import { max, sum } from 'd3-array';
import { formatNumber } from '../../support/format.js';
import { barShares, type Column, cellText, shownColumns, type Table } from '../model.js';
import { safe } from './escape.js';

/** A table is classed by the first of these widths that holds it. On a screen with less, its rows become cards. */
export const TABLE_WIDTHS = [288, 328, 358, 480, 768];
export const MOST_COLUMNS = 14;
const MOST_ROWS = 500;
const MOST_CELL_CHARACTERS = 120;
/** In pixels, allowing for a wide font. */
const CHARACTER_WIDTH = { phone: 7.8, desk: 8.4, heading: 6.4 };
const CELL_PADDING = { phone: 8, desk: 16 };
/** Text longer than this may wrap. */
const UNWRAPPED_CHARACTERS = 15;
/** A word up to this long, such as a setting's key, is never broken. */
const LONGEST_WHOLE_WORD = 32;
/** In a card, longer text wraps beside the figures. */
const MOST_CARD_CHARACTERS = 22;

function classOf({ format }: Column): string {
  return format === 'day' || format === 'time' ? ' class="day"' : format ? ' class="number"' : '';
}

const longestOf = (texts: readonly string[]): number => max(texts, ({ length }) => length) ?? 0;

/** A page can't measure text with its scripts off, so the layout is chosen from the lengths of the cells. */
function layoutOf(columns: readonly { label: string }[], cells: readonly string[][]): string {
  const labels = columns.map(({ label }) => label);
  const lengths = labels.map((_, i) => longestOf(cells.map((row) => row[i])));
  const words = labels.map((_, i) => longestOf(cells.flatMap((row) => row[i].split(/[ -]/))));
  const needed = (screen: 'phone' | 'desk'): number =>
    sum(labels, (label, i) => {
      const characters = Math.max(
        longestOf(label.split(' ')),
        Math.min(lengths[i], UNWRAPPED_CHARACTERS),
        Math.min(words[i], LONGEST_WHOLE_WORD),
      );
      return characters * CHARACTER_WIDTH[screen] + CELL_PADDING[screen];
    });
  const room = TABLE_WIDTHS.find((width) => needed(width > 500 ? 'desk' : 'phone') <= width);
  const widths = labels.map(
    (label, i) =>
      `--width-${i + 1}:${Math.ceil(Math.max(label.length * CHARACTER_WIDTH.heading, Math.min(lengths[i], MOST_CARD_CHARACTERS) * CHARACTER_WIDTH.desk))}px`,
  );
  const wrapping = words.every((length) => length <= LONGEST_WHOLE_WORD) ? ' whole-words' : '';
  return `class="${room ? `needs-${room}` : 'cards'}${wrapping}" style="${widths.join(';')}"`;
}

export function tableHtml(table: Table): string {
  const columns = shownColumns(table);
  const rows = table.rows.slice(0, MOST_ROWS);
  const texts = rows.map((row) => columns.map(({ key, format }) => cellText(row[key], format)));
  const shares = table.bar && rows.length > 1 ? barShares(table) : undefined;
  const head = columns.map((column) => `<th scope="col"${classOf(column)}>${safe(column.label)}</th>`);
  const body = rows.map((row, i) => {
    const badge = table.badge && row[table.badge] ? ` <mark>${safe(String(row[table.badge]))}</mark>` : '';
    const cells = columns.map((column, j) => {
      const { key, label } = column;
      const exact = typeof row[key] === 'number' ? ` data-key="${key}" data-value="${row[key]}"` : '';
      return `<td${classOf(column)} data-label="${safe(label)}"${exact}>${safe(texts[i][j], MOST_CELL_CHARACTERS)}${j === 0 ? badge : ''}</td>`;
    });
    const bar =
      shares && `<td class="bar" aria-hidden="true"><i style="width:${(100 * shares[i]).toFixed(1)}%"></i></td>`;
    return `<tr>${cells.join('')}${bar ?? ''}</tr>`;
  });
  const rest =
    table.rows.length > MOST_ROWS
      ? `<p class="quiet">These are ${MOST_ROWS} of ${formatNumber(table.rows.length)}. CSV and JSON have all.</p>`
      : '';
  return `<table ${layoutOf(columns, texts)}><thead><tr>${head.join('')}${shares ? '<td class="bar" aria-hidden="true"></td>' : ''}</tr></thead><tbody>${body.join('\n')}</tbody></table>${rest}`;
}
