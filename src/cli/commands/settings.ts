import { settingsHere } from '../../history/settings-here.js';
import { settingsReport } from '../../report/settings.js';
import { InputError } from '../../support/errors.js';
import type { Arguments, OUTPUT_OPTIONS, SETTINGS_OPTIONS } from '../options.js';
import { emit } from '../output.js';

export async function run(args: Arguments<typeof SETTINGS_OPTIONS & typeof OUTPUT_OPTIONS>): Promise<void> {
  if (args.paths.length > 0)
    throw new InputError('settings reads no logs. Run it in the folder that you want to know about.');
  const clients = await settingsHere(args.profile, args.model);
  await emit(clients, settingsReport, { ...args, names: true });
}
