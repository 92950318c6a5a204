import type { Paste } from '../model.js';
import { safe } from './escape.js';

const MOST_LINE_CHARACTERS = 50_000;

/** Its button shows only once the page's script runs. */
export function pasteHtml({ where, text }: Paste): string {
  const lines = text.split('\n').map((line) => safe(line, MOST_LINE_CHARACTERS));
  return `<div class="paste"><p>${safe(where)}</p><button type="button" class="copy" aria-live="polite">Copy</button><pre>${lines.join('\n')}</pre></div>`;
}
