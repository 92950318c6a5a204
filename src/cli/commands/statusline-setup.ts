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
  const command = file.get(setup.commandKey);
  if (ours && ours.after === command && !setup.isOurs(ours.before)) return runSteps([undoStep(file)]);
  // Settings that came from another machine have our line, and no record here of what it replaced.
  if (setup.isOurs(command))
    return runSteps([
      applyStep(file, file.plan(setup.removal(file)), scope),
      (transaction) => {
        file.journal.clear(transaction);
        return [];
      },
    ]);
  // Someone else's command needs the keys around it, so none of them is taken back.
  allOrNothing((transaction) => file.journal.clear(transaction));
  note(
    command === undefined
      ? `There is no status line in ${file.path}. If --install had another --scope, give the same one.`
      : `The status line in ${file.path} is not one that compactsim installed, so it was left as it is.`,
  );
}
