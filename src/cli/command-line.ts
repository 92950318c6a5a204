import { isAbsolute, relative, resolve } from 'node:path';
import type { Options } from 'yargs';
import { isWithin } from '../settings/surroundings.js';
import { printable } from '../support/format.js';
import { pathWord, shellWord } from '../support/shell.js';
import type { OutputArguments } from './output.js';
import { formatOf, isStdout } from './output.js';

/** Options whose values can identify someone. */
const NAMING = ['project', 'person'];

/** A first path with one of these names would be taken for the command. */
const COMMAND_NAMES = /^(recommend|sweep|audit|settings|run|check|export|init|statusline|help)$/;
/** Standard input and other pipes can't be read twice. */
const PIPES = /^(-$|\/(dev|proc)\/(stdin|fd|self))/;

/**
 * This run's paths, and those of its options that are among `kept`, as the words of a command that a report can print.
 * Undefined where they can't be typed again, or would show a name or a path outside this folder to someone else.
 */
export function wordsOfThisRun(
  kept: Record<string, Options>,
  args: Pick<OutputArguments, 'paths'> & Partial<OutputArguments>,
  showsNames: boolean,
): string[] | undefined {
  const given = process.argv.slice(2);
  const flags = given.flatMap((word, i) => {
    const [, name = '', value] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (!Object.hasOwn(kept, name)) return [];
    return kept[name].type === 'boolean' ? [word] : [`--${name}`, value ?? given[i + 1]];
  });
  const paths = args.paths.map((path) => (isWithin(process.cwd(), resolve(path)) ? relative('.', path) || '.' : path));
  const files = args.prices === undefined ? paths : [...paths, args.prices];
  const isForOthers = !isStdout(args.output) || formatOf(args) === 'html';
  const wouldLeak =
    NAMING.some((name) => flags.includes(`--${name}`)) ||
    files.some((path) => isForOthers || isAbsolute(path) || path.startsWith('..'));
  const words = [...paths.map((path) => (COMMAND_NAMES.test(path) ? `./${path}` : pathWord(path))), ...flags];
  const canBeTyped = !args.paths.some((path) => PIPES.test(path)) && words.every((word) => printable(word) === word);
  return canBeTyped && (showsNames || !wouldLeak) ? words.map(shellWord) : undefined;
}
