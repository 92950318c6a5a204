import { greatest } from 'd3-array';
import { type Audit, BREAKDOWNS, type BreakdownName } from '../../core/audit/audit.js';
import { shellWord } from '../../support/shell.js';
import { type Command, commandBlock } from '../commands.js';
import { type Block, textBlock } from '../model.js';
import { shortSession } from './breakdowns.js';

export interface HintOptions {
  by?: BreakdownName;
  isOfSession: boolean;
  showsNames: boolean;
  /** The arguments that chose and priced these logs, where they may be shown. */
  words?: readonly string[];
}

const isDateFlag = (word: string | undefined): boolean => word === '--since' || word === '--until';

function sessionCommand({ bySession }: Audit, words: readonly string[], showsNames: boolean): Command {
  if (!showsNames) return ["For each session's id", ['audit', ...words, '--by', 'session', '--names']];
  const [{ session }, ...others] = bySession;
  const short = shortSession(session);
  const id = others.some((other) => other.session.startsWith(short)) ? session : short;
  return ['For the dearest session', ['audit', ...words, '--session', shellWord(id)]];
}

function dayCommands({ byDay }: Audit, words: readonly string[]): Command[] {
  const dated = byDay.filter(({ day }) => day !== 'undated');
  const { day } = greatest(dated, ({ usd }) => usd) ?? {};
  const undated = words.filter((word, i) => !isDateFlag(word) && !isDateFlag(words[i - 1]));
  return day && dated.length > 1
    ? [['For the dearest day', ['audit', ...undated, '--since', day, '--until', day]]]
    : [];
}

/** Where to look next, as commands to paste. */
export function nextSteps(audit: Audit, { by, isOfSession, showsNames, words }: HintOptions): Block[] {
  if (isOfSession || (by && by !== 'day' && by !== 'session')) return [];
  const choices = textBlock([!by && `--by takes ${BREAKDOWNS.filter((name) => name !== 'group').join(', ')}.`], {
    quiet: true,
  });
  if (!words) return [...textBlock(['Add --names to see the commands that look closer.'], { quiet: true }), ...choices];
  const commands: Command[] = by === 'day' ? dayCommands(audit, words) : [];
  if (!by) commands.push(['For cost by source', ['audit', ...words, '--by', 'source']]);
  if (!by && audit.conclusions.some(({ what }) => what === 'misses'))
    commands.push(['For why the cache was lost', ['audit', ...words, '--by', 'miss']]);
  if (!by && audit.subscriptions?.some(({ hasReadings }) => hasReadings) && !audit.hasExports)
    commands.push(['For what filled your limits', ['audit', ...words, '--by', 'limit']]);
  if (showsNames || by !== 'session') commands.push(sessionCommand(audit, words, showsNames));
  return commands.length > 0 ? [commandBlock(commands), ...choices] : [];
}
