import { isAbsolute, relative, resolve } from 'node:path';
import type { Options } from 'yargs';
import { isWithin } from '../settings/surroundings.js';
import type { OutputArguments } from './output.js';
import { formatOf, isStdout } from './output.js';

/** Options whose values can identify someone. */
const NAMING = ['project', 'person'];

const quoted = (word: string): string => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/**
 * This run's paths, and those of its options that are among `kept`, as the words of a command that a report can print.
 * Undefined where they can't be typed again, or would show a name or a path outside this folder to someone else.
 */
export function wordsOfThisRun(
  kept: Record<string, Options>,
  args: OutputArguments,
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
  return paths.includes('-') || (wouldLeak && !showsNames) ? undefined : [...paths, ...flags].map(quoted);
}
