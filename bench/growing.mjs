import { appendFileSync, constants, cpSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { bisectLeft, cumsum, sort } from 'd3-array';
import { globSync } from 'tinyglobby';

const HELD_LINES = 20;

/**
 * Copies a history, with the last lines of one log held back. Gives a function that adds the next of them.
 * Half of the history's bytes are in larger logs than that one, so it stands for a session in use.
 */
export function growingCopy(from, to) {
  cpSync(from, to, { recursive: true, mode: constants.COPYFILE_FICLONE });
  const sizeOf = (path) => statSync(path).size;
  const logs = sort(globSync('projects/**/*.jsonl', { cwd: to, absolute: true }), sizeOf);
  const bytes = cumsum(logs, sizeOf);
  const log = logs[bisectLeft(bytes, bytes.at(-1) / 2)];
  const lines = readFileSync(log, 'utf8').split(/(?<=\n)/);
  const held = lines.splice(-HELD_LINES);
  writeFileSync(log, lines.join(''));
  return () => appendFileSync(log, held.shift());
}
