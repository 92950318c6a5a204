import { escape as escapeHtml } from 'html-escaper';
import { printable } from '../../support/format.js';

/** No real name is this long, and a page has a size to keep to. */
const MOST_CHARACTERS = 2000;

export function safe(text: string, most = MOST_CHARACTERS): string {
  return escapeHtml(printable(text.length > most ? `${text.slice(0, most)}…` : text));
}
