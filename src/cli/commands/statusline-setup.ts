import { statusLineSetup } from '../../clients/status-line.js';
import { allOrNothing } from '../../settings/transaction.js';
import { InputError } from '../../support/errors.js';
import { applyStep, openSettings, runSteps, undoStep } from '../apply.js';
import { note } from '../notes.js';
import type { Arguments, STATUSLINE_OPTIONS } from '../options.js';
import { printStatusLine } from './statusline.js';

export async function run({ install, uninstall, scope = 'user' }: Arguments<typeof STATUSLINE_OPTIONS>): Promise<void> {
  if (install && uninstall) throw new InputError('--install and --uninstall are opposites. Use one.');
  if (!install && !uninstall) return printStatusLine();
  const setup = await statusLineSetup();
  const file = openSettings(setup.settings, scope, 'statusline');
  if (install) {
    const { keys, notes } = setup.install(file, scope);
    return runSteps([applyStep(file, file.plan(keys), scope), () => notes]);
  }
  const ours = file.journal.read()?.changes.find(({ key }) => key.join() === setup.commandKey.join());
  if (ours && ours.after === file.get(setup.commandKey)) return runSteps([undoStep(file)]);
  // Someone else's command needs the keys around it, so none of them is taken back.
  allOrNothing((transaction) => file.journal.clear(transaction));
  note(
    file.get(setup.commandKey) === undefined
      ? `There is no status line in ${file.path}. If --install had another --scope, give the same one.`
      : `The status line in ${file.path} is not one that compactsim installed, so it was left as it is.`,
  );
}
