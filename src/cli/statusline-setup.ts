import { realpathSync } from 'node:fs';
import { allLayers, type Scope, settingsPath } from '../settings/claude-settings.js';
import { claudeFile } from '../settings/targets.js';
import { InputError } from '../support/errors.js';
import { stringOf, valueAt } from '../support/json.js';
import { applyAndTell, undoAndTell } from './apply.js';
import { note } from './notes.js';
import type { Arguments, STATUSLINE_OPTIONS } from './options.js';
import { printStatusLine } from './statusline.js';

const COMMAND_KEY = ['statusLine', 'command'];
const OUR_COMMAND = /^node '.*cli\.js' statusline(?: --beside ([\w-]+))?$/s;

/** Claude Code runs the command in a POSIX shell, which on Windows is Git Bash. */
function commandBeside(other: string | undefined): string {
  const script = realpathSync(process.argv[1]);
  const path = (process.platform === 'win32' ? script.replaceAll('\\', '/') : script).replaceAll("'", "'\\''");
  // Base 64 carries any command through the shell unchanged.
  return `node '${path}' statusline${other ? ` --beside ${Buffer.from(other).toString('base64url')}` : ''}`;
}

function theirsIn(command: string | undefined): string | undefined {
  const ours = OUR_COMMAND.exec(command ?? '');
  if (!ours) return /\bcompactsim statusline$/.test(command ?? '') ? undefined : command;
  return ours[1] && Buffer.from(ours[1], 'base64url').toString();
}

function install(scope: Scope): void {
  const file = claudeFile(scope, process.cwd(), 'statusline');
  const layers = allLayers(process.cwd());
  const position = layers.findIndex(({ origin }) => origin === settingsPath(scope, process.cwd()));
  const commandIn = (some: typeof layers): (typeof layers)[number] | undefined =>
    some.find(({ values }) => valueAt(values, COMMAND_KEY));
  if (file.get(['statusLine']) !== undefined && !stringOf(file.get(COMMAND_KEY))) {
    throw new InputError(
      `${file.path} has a status line that is not a command, so it was left as it is. Remove it first.`,
    );
  }
  // A status line in a weaker file would be hidden by ours, so it is kept too.
  const theirs = theirsIn(stringOf(valueAt(commandIn(layers.slice(position))?.values, COMMAND_KEY)));
  const wanted = [
    { key: ['statusLine', 'type'], value: 'command' },
    { key: COMMAND_KEY, value: commandBeside(theirs) },
  ];
  applyAndTell(file, file.plan(wanted));
  if (theirs) note('Your own status line still runs, on the line above.');
  const stronger = commandIn(layers.slice(0, position));
  if (stronger) note(`The status line in ${stronger.origin} overrides this one.`);
}

export async function run({
  install: installs,
  uninstall,
  scope = 'user',
}: Arguments<typeof STATUSLINE_OPTIONS>): Promise<void> {
  if (installs && uninstall) throw new InputError('--install and --uninstall are opposites. Use one.');
  if (installs) return install(scope);
  if (!uninstall) return printStatusLine();
  const file = claudeFile(scope, process.cwd(), 'statusline');
  const ours = file.journal.read()?.changes.find(({ key }) => key.join() === COMMAND_KEY.join());
  if (ours && ours.after === file.get(COMMAND_KEY)) return undoAndTell(file);
  // Someone else's command needs the keys around it, so none of them is taken back.
  file.journal.write(undefined);
  note(`The status line in ${file.path} is not one that compactsim installed, so it was left as it is.`);
}
