import { max } from 'd3-array';
import { programWords } from '../support/shell.js';
import type { Block } from './model.js';

const WIDTH = 80;

/** What a command is for, and its arguments, already quoted. */
export type Command = [purpose: string, words: readonly string[]];

export const commandLine = (words: readonly string[]): string => [...programWords(), ...words].join(' ');

/** Breaks a command that is too long for the screen as a shell allows, so that it still works when pasted. */
export function foldedCommand(command: string, indent: string): string {
  // The shells of Windows don't take a backslash for "continued".
  if ((indent + command).length <= WIDTH || process.platform === 'win32') return indent + command;
  const lines = [indent.slice(1)];
  for (const word of command.match(/(?:'[^']*'|\\.|\S)+/g) ?? []) {
    if (`${lines.at(-1)} ${word} \\`.length > WIDTH) lines.push(`${lines.pop()} \\`, indent.slice(1));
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
export function commandBlock(commands: readonly Command[]): Block {
  const width = max(commands, ([purpose]) => purpose.length) ?? 0;
  const lines = commands.map(([purpose, words]) => {
    const line = `${`${purpose}:`.padEnd(width + 2)} ${commandLine(words)}`;
    return line.length <= WIDTH ? line : `${purpose}:\n${foldedCommand(commandLine(words), '  ')}`;
  });
  const pastes = commands.map(([purpose, words]) => ({
    where: `${purpose}, run in a terminal`,
    text: commandLine(words),
  }));
  return { kind: 'code', text: lines.join('\n'), pastes };
}
