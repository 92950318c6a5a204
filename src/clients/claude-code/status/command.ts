import type { SettingsLayer } from '../../../settings/layers.js';
import { thisMachine } from '../../../settings/surroundings.js';
import { stringOf, valueAt } from '../../../support/json.js';
import { layersOf } from '../settings/layers.js';

export const COMMAND_KEY = ['statusLine', 'command'];
const OUR_COMMAND = /^(?:node '.*cli\.js'|(?:.*\s)?compactsim) statusline(?: --inherit| --beside ([\w-]+))?$/s;

/** The person's own status line in a command: the command itself, or the one that ours runs beside it. */
export function theirsIn(command: string | undefined): string | undefined {
  const ours = OUR_COMMAND.exec(command ?? '');
  return ours ? ours[1] && Buffer.from(ours[1], 'base64url').toString() : command;
}

export function commandIn(layer: SettingsLayer): string | undefined {
  return stringOf(valueAt(layer.values, COMMAND_KEY));
}

/** The status line that ours hides, from a weaker file. It is looked up on each run, so that it is never copied. */
export function inheritedCommand(project: string | undefined): string | undefined {
  return layersOf(thisMachine(project))
    .layers.map((layer) => theirsIn(commandIn(layer)))
    .find(Boolean);
}
