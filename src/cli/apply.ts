import type { Client } from '../clients/client.js';
import { CLIENTS } from '../clients/index.js';
import type { Config } from '../core/config.js';
import { configOf } from '../core/plan/recommendation.js';
import type { Advice } from '../history/recommend.js';
import { type ClientSettings, NoSuchScope, type Scope } from '../settings/in-force.js';
import { Journal, type KeyChange } from '../settings/journal.js';
import { SettingsFile } from '../settings/settings-file.js';
import { thisMachine, withFile } from '../settings/surroundings.js';
import { InputError } from '../support/errors.js';
import { OverwriteError } from '../support/output-guard.js';
import { note } from './notes.js';

const FEATURE = 'window';
const shown = (value: unknown): string => JSON.stringify(value) ?? '(not set)';

export function applyAndTell(file: SettingsFile, changes: KeyChange[]): void {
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

export function openSettings(settings: ClientSettings, scope: Scope, feature: string): SettingsFile {
  const where = thisMachine(process.cwd());
  const { path, editor } = settings.file(scope, where);
  return new SettingsFile(path, editor, new Journal(settings.folder(where), path, feature));
}

interface Target {
  client: Client;
  settings: ClientSettings;
  /** A fault in a file matters only once that client has advice. */
  file: SettingsFile | InputError;
}

async function targetsFor(scope: Scope): Promise<Target[]> {
  const targets: Target[] = [];
  for (const client of CLIENTS) {
    const settings = await client.settings?.();
    try {
      if (settings) targets.push({ client, settings, file: openSettings(settings, scope, FEATURE) });
    } catch (error) {
      if (!(settings && error instanceof InputError) || error instanceof OverwriteError) throw error;
      targets.push({ client, settings, file: error });
    }
  }
  return targets;
}

/** The client is asked what it would make of the changed file, before anything is written. */
function requireEffect(
  { client, settings }: Target,
  file: SettingsFile,
  changes: KeyChange[],
  advice: readonly Advice[],
): void {
  const where = withFile(thisMachine(process.cwd()), file.path, file.textWith(changes));
  for (const { recommendation: one, settingName } of advice) {
    const { config, origins, ignored } = settings.resolve(where, settingName);
    for (const [key, value] of Object.entries(configOf(one)) as [keyof Config, unknown][]) {
      const winner = origins[key];
      if (config[key] === value) continue;
      const cause = winner
        ? `${winner} wins`
        : (ignored.find((text) => text.includes(file.path)) ?? `it doesn't read ${file.path} here`);
      throw new InputError(
        `Nothing was written, since ${client.profiles[0].title} would not use the new ${key}: ${cause}. ${winner ? 'Remove that, or choose its file with --scope' : 'Mend that, or choose another --scope'}, and run again.`,
      );
    }
  }
}

/** Opens the settings before the history is read, so that an edit made meanwhile is not overwritten. Every file is checked before any is written. */
export async function prepareToApply(scope: Scope): Promise<(advice: Advice[]) => () => void> {
  const targets = await targetsFor(scope);
  return (advice) => {
    if (advice.some(({ recommendation }) => recommendation.evidence?.people))
      throw new InputError(
        "These logs are several people's, so their advice is not yours to apply. Roll out the settings that it prints without --apply, or choose yourself with --person.",
      );
    const plans = targets.flatMap((target) => {
      const { client, settings, file } = target;
      const rows = advice.filter(
        ({ recommendation: { profile, profileAssumed } }) => profile === client.profiles[0].name && !profileAssumed,
      );
      if (rows.length === 0) return [];
      if (file instanceof InputError) throw file;
      // Where one window serves every model, the main model decides it.
      const own = client.profiles[0].hasWindowPerModel ? rows : rows.slice(0, 1);
      const changes = file.plan(
        own.flatMap((one) =>
          settings.keysFor(configOf(one.recommendation), one.settingName, thisMachine(process.cwd())),
        ),
      );
      requireEffect(target, file, changes, own);
      if (changes.length > 0) file.requireWritable();
      return [{ file, changes }];
    });
    return () => {
      if (plans.length === 0) note('Nothing was applied: this advice is not for a client with a settings file.');
      for (const { file, changes } of plans) applyAndTell(file, changes);
    };
  };
}

export async function undoAdvice(scope: Scope): Promise<void> {
  const where = thisMachine(process.cwd());
  const files = (await targetsFor(scope)).flatMap(({ settings, file }) => {
    if (!(file instanceof InputError)) return file.journal.read() ? [file] : [];
    if (
      !(file instanceof NoSuchScope) &&
      new Journal(settings.folder(where), settings.file(scope, where).path, FEATURE).read()
    )
      throw file;
    return [];
  });
  if (files.length === 0)
    note(`Nothing to undo in the ${scope} settings. If --apply had another --scope, give the same one.`);
  for (const file of files) undoAndTell(file);
}
