import { realpathSync } from 'node:fs';
import { allLayers, type Scope, settingsPath } from '../../clients/claude-code/settings.js';
import { COMMAND_KEY, commandIn, inheritedCommand, theirsIn } from '../../clients/claude-code/status/command.js';
import { claudeFile } from '../../clients/targets.js';
import { InputError } from '../../support/errors.js';
import { stringOf } from '../../support/json.js';
import { applyAndTell, undoAndTell } from '../apply.js';
import { note } from '../notes.js';
import type { Arguments, STATUSLINE_OPTIONS } from '../options.js';
import { printStatusLine } from './statusline.js';

/** Claude Code runs the command in a POSIX shell, which on Windows is Git Bash. */
function launcher(scope: Scope): string {
  // The project's file is shared, and a path would both name its author and fail for everyone else.
  if (scope === 'project') return 'compactsim';
  const script = realpathSync(process.argv[1]);
  return `node '${(process.platform === 'win32' ? script.replaceAll('\\', '/') : script).replaceAll("'", "'\\''")}'`;
}

function install(scope: Scope): void {
  const file = claudeFile(scope, process.cwd(), 'statusline');
  const layers = allLayers(process.cwd());
  const position = layers.findIndex(({ origin }) => origin === settingsPath(scope, process.cwd()));

  if (file.get(['statusLine']) !== undefined && !stringOf(file.get(COMMAND_KEY))) {
    throw new InputError(
      `${file.path} has a status line that is not a command, so it was left as it is. Remove it first.`,
    );
  }
  const theirs = theirsIn(stringOf(file.get(COMMAND_KEY)));
  // Base 64 carries any command through the shell unchanged.
  const beside = theirs
    ? ` --beside ${Buffer.from(theirs).toString('base64url')}`
    : scope === 'user'
      ? ''
      : ' --inherit';
  const wanted = [
    { key: ['statusLine', 'type'], value: 'command' },
    { key: COMMAND_KEY, value: `${launcher(scope)} statusline${beside}` },
  ];
  applyAndTell(file, file.plan(wanted));
  if (theirs || (scope !== 'user' && inheritedCommand(process.cwd())))
    note('Your own status line still runs, on the line above.');
  if (scope === 'project') note('It runs for everyone here who has compactsim on their PATH.');
  const stronger = layers.slice(0, position).find(commandIn);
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
