import type { Scope } from '../clients/claude-code/settings.js';
import { targetsFor } from '../clients/targets.js';
import type { Recommendation } from '../core/plan/recommendation.js';
import type { Change } from '../settings/journal.js';
import type { SettingsFile } from '../settings/settings-file.js';
import { note } from './notes.js';

const shown = (value: unknown): string => JSON.stringify(value) ?? '(not set)';

export function applyAndTell(file: SettingsFile, changes: Change[]): void {
  if (changes.length === 0) {
    note(`Nothing to change in ${file.path}.`);
    return;
  }
  note(`Changing ${file.path}:`);
  for (const { key, before, after } of changes) note(`  ${key.join('.')}: ${shown(before)} -> ${shown(after)}`);
  file.apply(changes);
  if (file.existed) note(`Done. The file as it was is in ${file.journal.backupPath}.`);
}

export function undoAndTell(file: SettingsFile): void {
  const { restored, left } = file.undo();
  for (const { key, before } of restored) note(`Restored ${key.join('.')} to ${shown(before)} in ${file.path}.`);
  for (const { key } of left) note(`Left ${key.join('.')} in ${file.path} as it is, since it was edited afterwards.`);
}

/** Opens the settings before the history is read, so that an edit made meanwhile is not overwritten. */
export function prepareToApply(scope: Scope): (advice: Recommendation[]) => void {
  const targets = targetsFor(scope, process.cwd());
  return (advice) => {
    // Every file is checked before any is written.
    const plans = targets.flatMap((target) => {
      const own = advice.filter(({ profile, profileAssumed }) => profile === target.profile && !profileAssumed);
      return own.length > 0 ? [{ target, own, file: target.file() }] : [];
    });
    for (const { target, own, file } of plans) if (file.plan(target.values(own)).length > 0) file.requireWritable();
    if (plans.length === 0) note('Nothing was applied: this advice is not for a client with a settings file.');
    for (const { target, own, file } of plans) {
      applyAndTell(file, file.plan(target.values(own)));
      const overriders = own.filter(({ action }) => action === 'set').flatMap(target.overriders);
      for (const origin of new Set(overriders))
        note(`This is overridden by ${origin}. Change or remove that for it to take effect.`);
    }
  };
}

export function undoAdvice(scope: Scope): void {
  const files = targetsFor(scope, process.cwd()).flatMap((target) => (target.hasUndo() ? [target.file()] : []));
  if (files.length === 0)
    note(`Nothing to undo in the ${scope} settings. If --apply had another --scope, give the same one.`);
  for (const file of files) undoAndTell(file);
}
