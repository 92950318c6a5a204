import { max } from 'd3-array';
import type { Block } from './model.js';

const WIDTH = 80;

/** Breaks a command that is too long for the screen as a shell allows, so that it still works when pasted. */
function foldedCommand(words: readonly string[]): string {
  const lines = [' '];
  for (const word of words) {
    if (`${lines.at(-1)} ${word} \\`.length > WIDTH) lines.push(`${lines.pop()} \\`, '');
    lines.push(`${lines.pop()} ${word}`);
    // Within a word, the next line must not be indented.
    while (!word.includes("'") && `${lines.at(-1)} \\`.length > WIDTH) {
      const line = lines.pop() ?? '';
      lines.push(`${line.slice(0, WIDTH - 3)}\\`, line.slice(WIDTH - 3));
    }
  }
  return lines.join('\n');
}

/** Whole commands, each after what it is for. */
export function commandBlock(commands: readonly [purpose: string, words: readonly string[]][]): Block {
  const width = max(commands, ([purpose]) => purpose.length) ?? 0;
  const lines = commands.map(([purpose, words]) => {
    const line = `${`${purpose}:`.padEnd(width + 2)} compactsim ${words.join(' ')}`.trimEnd();
    return line.length <= WIDTH ? line : `${purpose}:\n${foldedCommand(['compactsim', ...words])}`;
  });
  return { kind: 'code', text: lines.join('\n') };
}
