import type { Report } from '../model.js';

export function writeJson({ data }: Report): string {
  // JSON leaves the eight-bit control codes and direction overrides as they are, and a terminal obeys them.
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(data, null, 2).replace(/[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g, escaped)}\n`;
}
