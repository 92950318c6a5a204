import type { Paste } from '../model.js';
import { safe } from './escape.js';

const MOST_LINE_CHARACTERS = 50_000;

/** A browser would break a short word such as a model's id at its hyphens. */
const SHORT_WORD = /(?<!\S)\S{1,48}(?!\S)/g;

/** Its button shows only once the page's script runs. */
export function pasteHtml({ where, text }: Paste): string {
  const lines = text.split('\n').map((line) => safe(line, MOST_LINE_CHARACTERS).replace(SHORT_WORD, '<span>$&</span>'));
  return `<div class="paste"><p>${safe(where)}</p><button type="button" class="copy" aria-live="polite">Copy</button><pre>${lines.join('\n')}</pre></div>`;
}
