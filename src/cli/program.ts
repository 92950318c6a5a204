import { existsSync } from 'node:fs';
import type { Argv, Options } from 'yargs';
import yargs from 'yargs';
import { InputError } from '../support/errors.js';
import { reserveOutput } from '../support/output-guard.js';
import { suggest } from '../support/suggest.js';
import {
  type Arguments,
  AUDIT_OPTIONS,
  CHECK_OPTIONS,
  EXPORT_OPTIONS,
  INIT_OPTIONS,
  OUTPUT_OPTIONS,
  RECOMMEND_OPTIONS,
  RUN_OPTIONS,
  SCENARIO_OPTIONS,
  SETTINGS_OPTIONS,
  SOURCE_OPTIONS,
  STATUSLINE_OPTIONS,
  STUDY_OPTIONS,
  SWEEP_OPTIONS,
  TRACK_OPTIONS,
} from './options.js';

declare const COMPACTSIM_VERSION: string;

const HISTORY_OPTIONS = { ...STUDY_OPTIONS, ...SOURCE_OPTIONS, ...OUTPUT_OPTIONS };

type Job = () => Promise<void>;

/**
 * Adds a command whose code is loaded only if it runs. It runs once parsing is over, since yargs lays out
 * its whole help before any handler that is asynchronous.
 */
function command<Given extends Record<string, Options>>(
  usage: string,
  describe: string,
  options: Given,
  load: () => Promise<{ run(args: Arguments<Given>): Promise<void> }>,
): (program: Argv, jobs: Job[]) => Argv {
  const [name] = usage.split(' ');
  // yargs loses a lone "-" from a declared positional, so paths are taken from what is left over.
  return (program, jobs) =>
    program.command(
      name === 'recommend' ? [name, '$0'] : name,
      describe,
      (parser) => (name === 'recommend' ? parser : parser.usage(`compactsim ${usage}\n\n${describe}`)).options(options),
      (args) => {
        const given = args._.map(String);
        const paths = given[0] === name ? given.slice(1) : given;
        if (given[0] !== name) refuseMisspeltCommand(given[0]);
        if ('format' in options && typeof args.output === 'string' && args.output !== '-') reserveOutput(args.output);
        jobs.push(async () => (await load()).run({ ...args, paths } as Arguments<Given>));
      },
    );
}

const COMMANDS = {
  recommend: command(
    'recommend [paths..]',
    'The cheapest settings for your work, and what they save',
    { ...RECOMMEND_OPTIONS, ...HISTORY_OPTIONS },
    () => import('./commands/recommend.js'),
  ),
  sweep: command(
    'sweep [paths..]',
    'Cost by window',
    { ...SWEEP_OPTIONS, ...HISTORY_OPTIONS },
    () => import('./commands/sweep.js'),
  ),
  audit: command(
    'audit [paths..]',
    'What was spent, and why',
    { ...AUDIT_OPTIONS, ...HISTORY_OPTIONS },
    () => import('./commands/audit.js'),
  ),
  settings: command(
    'settings',
    'What is in force here, and which file sets it',
    { ...SETTINGS_OPTIONS, ...OUTPUT_OPTIONS },
    () => import('./commands/settings.js'),
  ),
  run: command(
    'run SCENARIO..',
    'What-if scenarios, from YAML files or by name',
    { ...RUN_OPTIONS, ...SOURCE_OPTIONS, ...SCENARIO_OPTIONS, ...OUTPUT_OPTIONS },
    () => import('./commands/run.js'),
  ),
  check: command(
    'check SCENARIO..',
    'Fail when a scenario is over its budget',
    { ...CHECK_OPTIONS, ...SCENARIO_OPTIONS, ...OUTPUT_OPTIONS },
    () => import('./commands/check.js'),
  ),
  export: command(
    'export [paths..]',
    'A trace with no text, safe to commit',
    { ...SOURCE_OPTIONS, ...EXPORT_OPTIONS },
    () => import('./commands/export.js'),
  ),
  init: command(
    'init [paths..]',
    'A starter scenario from your history and settings',
    { ...INIT_OPTIONS, ...SOURCE_OPTIONS },
    () => import('./commands/init.js'),
  ),
  track: command(
    'track',
    'Keep your history and meters, which the client deletes',
    TRACK_OPTIONS,
    () => import('./commands/track.js'),
  ),
  statusline: command(
    'statusline',
    "One live line for Claude Code's status line",
    STATUSLINE_OPTIONS,
    () => import('./commands/statusline-setup.js'),
  ),
};

function refuseMisspeltCommand(word: string | undefined): void {
  if (word === undefined || !/^[a-z]+$/i.test(word) || existsSync(word)) return;
  const hint = word in RECOMMEND_OPTIONS ? `Did you mean --${word}?` : suggest(word, Object.keys(COMMANDS));
  throw new InputError(`${word} is not a command, and no such path exists. ${hint}`);
}

/** A client's name for a project starts with a dash, which would make it look like an option. */
function withProjectsJoined(args: readonly string[]): string[] {
  const isJoined = (i: number): boolean => args[i] === '--project' && /^-[^-]{2}/.test(args[i + 1] ?? '');
  return args.flatMap((arg, i) => (isJoined(i) ? `${arg}=${args[i + 1]}` : isJoined(i - 1) ? [] : arg));
}

export async function runProgram(args: string[]): Promise<void> {
  const program = yargs(withProjectsJoined(args))
    .scriptName('compactsim')
    .usage('compactsim [command] [paths..]\n\nReplays your agent history under other settings. Try it with --demo.')
    .locale('en')
    .version(COMPACTSIM_VERSION)
    .alias('help', 'h')
    .parserConfiguration({
      'camel-case-expansion': false,
      'dot-notation': false,
      'parse-positional-numbers': false,
      'boolean-negation': false,
    })
    .strictOptions()
    .wrap(80)
    .exitProcess(false)
    .fail((message, error) => {
      throw error && !/^Not enough/.test(error.message)
        ? error
        : new InputError(`${message}. Run with --help to see the options.`);
    });
  const jobs: Job[] = [];
  Object.values(COMMANDS)
    .reduce((built, add) => add(built, jobs), program as Argv)
    .parseSync();
  for (const job of jobs) await job();
}
