import { join } from 'node:path';
import type { SettingsLayer } from '../../../settings/layers.js';
import { DISK, thisMachine } from '../../../settings/surroundings.js';
import { parseObject, stringOf, valueAt } from '../../../support/json.js';
import { layersOf } from '../settings/layers.js';

export const COMMAND_KEY = ['statusLine', 'command'];
export const REFRESH_KEY = ['statusLine', 'refreshInterval'];

const STATUS_COMMAND = /^(?<launcher>.+) statusline(?<option> --inherit| --beside (?<beside>[\w-]+))?$/s;
const BY_NAME =
  /^(?:\w+=\w* )*(?:(?:npx|bunx|pnpm (?:dlx|exec)|yarn)(?: --?[\w-]+)* )?(?:[\w~./-]*\/)?compactsim(?:@[\w.-]+)?$/;
const BY_SCRIPT = /^node '(?<script>(?:[^']|'\\'')*cli\.js)'$/;

/** Other tools have a cli.js with a statusline command too, so a script counts only if it is known to be ours. */
function launchesUs(launcher: string, hasOurOption: boolean): boolean {
  const script = BY_SCRIPT.exec(launcher)?.groups?.script.replaceAll("'\\''", "'");
  if (script === undefined) return BY_NAME.test(launcher);
  return (
    hasOurOption ||
    script.endsWith('/compactsim/dist/cli.js') ||
    parseObject(DISK.read(join(script, '..', '..', 'package.json')) ?? '')?.name === 'compactsim'
  );
}

/** The person's own status line in a command: the command itself, or the one that ours runs beside it. */
export function theirsIn(command: string | undefined): string | undefined {
  const parts = STATUS_COMMAND.exec(command ?? '')?.groups;
  if (!parts || !launchesUs(parts.launcher, parts.option !== undefined)) return command;
  return parts.beside && Buffer.from(parts.beside, 'base64url').toString();
}

export function commandIn(layer: SettingsLayer): string | undefined {
  return stringOf(valueAt(layer.values, COMMAND_KEY));
}

/** The status line that ours hides, from a weaker file. It is looked up on each run, so that it is never copied. */
export function inheritedCommand(project: string | undefined): string | undefined {
  // A command that inherits in its turn would run itself without end.
  return layersOf(thisMachine(project))
    .layers.map((layer) => theirsIn(commandIn(layer)))
    .find((command) => command && !command.includes('statusline --inherit'));
}
