import { group } from 'd3-array';
import { type CallColumns, ENDS_TURN, type Thread } from './trace.js';

/** The calls that answered one typed command. */
export interface CommandRun {
  name: string;
  start: number;
  end: number;
  /** A call on the model that the session was set to. It is missing where the thread holds only commands. */
  sessionRow?: number;
  /** The log shows that the command, and not the person, chose the model of these calls. */
  choseModel: boolean;
}

/** A command's model lasts for one turn, and then the session goes back to the model that it is set to. */
export function commandRuns(calls: CallColumns, { start: first, end: last, marks = [] }: Thread): CommandRun[] {
  const marksAt = group(marks, ({ position }) => first + position);
  const has = (row: number, ...kinds: string[]): boolean =>
    marksAt.get(row)?.some(({ kind }) => kinds.includes(kind)) === true;
  const runs: CommandRun[] = [];
  for (const [start, here] of marksAt) {
    const name = here.findLast(({ kind, name: given }) => kind.startsWith('command') && given)?.name;
    if (name === undefined || start >= last) continue;
    let end = start + 1;
    while (
      end < last &&
      calls.model[end] === calls.model[start] &&
      !(calls.flags[end - 1] & ENDS_TURN) &&
      !has(end, 'command', 'command with model')
    )
      end++;
    runs.push({ name, start, end, choseModel: has(start, 'command with model') });
  }
  // Commands that follow one another share the ordinary calls before and after them.
  for (let from = 0, to = 1; from < runs.length; from = to++) {
    while (runs[to]?.start === runs[to - 1].end) to++;
    const before = runs[from].start > first ? runs[from].start - 1 : undefined;
    const after = runs[to - 1].end < last && !has(runs[to - 1].end, 'model') ? runs[to - 1].end : undefined;
    const cameBack = before !== undefined && after !== undefined && calls.model[before] === calls.model[after];
    for (const run of runs.slice(from, to)) {
      run.sessionRow = after ?? before;
      // Older clients don't log that a command names a model, and only going there and back shows it.
      run.choseModel ||= cameBack && !has(run.start, 'model');
      if (run.sessionRow !== undefined && calls.model[run.sessionRow] === calls.model[run.start])
        run.choseModel = false;
    }
  }
  return runs;
}
