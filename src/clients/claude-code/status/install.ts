import { realpathSync } from 'node:fs';
import type { KeyValue, Scope } from '../../../settings/in-force.js';
import type { SettingsFile } from '../../../settings/settings-file.js';
import { thisMachine } from '../../../settings/surroundings.js';
import { InputError } from '../../../support/errors.js';
import { stringOf } from '../../../support/json.js';
import { claudeSettings } from '../settings/index.js';
import { layersOf, settingsPaths } from '../settings/layers.js';
import { COMMAND_KEY, commandIn, inheritedCommand, REFRESH_KEY, theirsIn } from './command.js';

/** Claude Code leaves an idle line as it is unless given an interval, and ours counts down. */
const REFRESH_SECONDS = 30;

/** Claude Code runs the command in a POSIX shell, which on Windows is Git Bash. */
export function launcher(scope: Scope): string {
  // The project's file is shared, and a path would both name its author and fail for everyone else.
  if (scope === 'project') return 'compactsim';
  const script = realpathSync(process.argv[1]);
  return `node '${(process.platform === 'win32' ? script.replaceAll('\\', '/') : script).replaceAll("'", "'\\''")}'`;
}

/** The keys that put our status line in a file, and what the person should know about them. */
function install(file: SettingsFile, scope: Scope): { keys: KeyValue[]; notes: string[] } {
  if (file.get(['statusLine']) !== undefined && !stringOf(file.get(COMMAND_KEY)))
    throw new InputError(
      `${file.path} has a status line that is not a command, so it was left as it is. Remove it first.`,
    );
  const where = thisMachine(process.cwd());
  const paths = settingsPaths(where);
  const stronger = layersOf(where, paths.slice(0, paths.indexOf(file.path))).layers.find(commandIn);
  const theirs = theirsIn(stringOf(file.get(COMMAND_KEY)));
  // Base 64 carries any command through the shell unchanged.
  const beside = theirs
    ? ` --beside ${Buffer.from(theirs).toString('base64url')}`
    : scope === 'user'
      ? ''
      : ' --inherit';
  const notes = [
    (theirs || (scope !== 'user' && inheritedCommand(process.cwd()))) &&
      'Your own status line still runs, on the line above.',
    scope === 'project' && 'It runs for everyone here who has compactsim on their PATH.',
    stronger && `The status line in ${stronger.origin} overrides this one.`,
  ];
  return {
    keys: [
      { key: ['statusLine', 'type'], value: 'command' },
      { key: COMMAND_KEY, value: `${launcher(scope)} statusline${beside}` },
      { key: REFRESH_KEY, value: file.get(REFRESH_KEY) ?? REFRESH_SECONDS },
    ],
    notes: notes.filter((text) => typeof text === 'string' && text !== '') as string[],
  };
}

function isOurs(command: unknown): boolean {
  return typeof command === 'string' && theirsIn(command) !== command;
}

/** The keys that take our line out of a file, going by the line alone. */
function removal(file: SettingsFile): KeyValue[] {
  const theirs = theirsIn(stringOf(file.get(COMMAND_KEY)));
  if (!theirs) return [{ key: ['statusLine'], value: undefined }];
  const interval = file.get(REFRESH_KEY) === REFRESH_SECONDS ? [{ key: REFRESH_KEY, value: undefined }] : [];
  return [{ key: COMMAND_KEY, value: theirs }, ...interval];
}

export const STATUS_LINE_SETUP = { settings: claudeSettings, commandKey: COMMAND_KEY, install, isOurs, removal };
