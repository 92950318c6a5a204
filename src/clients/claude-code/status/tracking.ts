import { isDeepStrictEqual } from 'node:util';
import type { KeyValue } from '../../../settings/in-force.js';
import type { KeyChange } from '../../../settings/journal.js';
import type { SettingsFile } from '../../../settings/settings-file.js';
import { STRICT_DISK, thisMachine, withFile } from '../../../settings/surroundings.js';
import { InputError } from '../../../support/errors.js';
import { arrayOf, objectOf, stringOf } from '../../../support/json.js';
import { layersOf } from '../settings/layers.js';
import { COMMAND_KEY } from './command.js';
import { launcher, STATUS_LINE_SETUP } from './install.js';

export const { settings } = STATUS_LINE_SETUP;

const HOOKS_KEY = ['hooks', 'SessionEnd'];
/** The end keeps the client quiet even if compactsim or Node has been uninstalled. */
const HOOK_ARGUMENTS = ' track --hook 2>/dev/null || true';

function isOurHook(hook: unknown): boolean {
  const command = stringOf(objectOf(hook).command) ?? '';
  return command.startsWith("node '") && command.endsWith(`'${HOOK_ARGUMENTS}`);
}

const hooksIn = (group: unknown): readonly unknown[] => arrayOf(objectOf(group).hooks);
const hasOurHook = (groups: unknown): boolean => arrayOf(groups).flatMap(hooksIn).some(isOurHook);

function withoutOurHook(groups: unknown): unknown[] {
  return arrayOf(groups).flatMap((group) => {
    if (!hooksIn(group).some(isOurHook)) return [group];
    const hooks = hooksIn(group).filter((hook) => !isOurHook(hook));
    return hooks.length > 0 ? [{ ...objectOf(group), hooks }] : [];
  });
}

function requireEffect(file: SettingsFile, changes: KeyChange[]): void {
  const where = withFile({ ...thisMachine(), files: STRICT_DISK }, file.path, file.textWith(changes));
  const { layers, skipped } = layersOf(where);
  const switchedOff = ['disableAllHooks', 'allowManagedHooksOnly'].flatMap((key) => {
    const layer = layers.find(({ values }) => values[key] !== undefined);
    // Only managed settings can allow managed hooks alone.
    const counts = layer?.values[key] === true && (key === 'disableAllHooks' || layer.origin !== file.path);
    return counts ? `${layer.origin} sets ${key}` : [];
  });
  const [cause] = [...skipped.filter((text) => text.startsWith(file.path)), ...switchedOff];
  if (cause)
    throw new InputError(
      `Nothing was written, since Claude Code would not run the hook: ${cause}. Change that and run again, or raise cleanupPeriodDays to keep the transcripts themselves.`,
    );
}

/** The changes that put the hook and the status line in the user's settings, once they are known to work. */
export function install(file: SettingsFile): { changes: KeyChange[]; notes: string[] } {
  const groups = file.get(HOOKS_KEY);
  if (groups !== undefined && !Array.isArray(groups))
    throw new InputError(
      `${HOOKS_KEY.join('.')} in ${file.path} is not a list, so it was left as it is. Fix it first.`,
    );
  const hook = { type: 'command', command: launcher('user') + HOOK_ARGUMENTS, async: true };
  const isThere = arrayOf(groups)
    .flatMap(hooksIn)
    .some((one) => isDeepStrictEqual(one, hook));
  const { keys, notes } = STATUS_LINE_SETUP.install(file, 'user');
  const hookKeys = isThere ? [] : [{ key: HOOKS_KEY, value: [...withoutOurHook(groups), { hooks: [hook] }] }];
  const changes = file.plan([...hookKeys, ...keys]);
  requireEffect(file, changes);
  return { changes, notes };
}

/** Whether putting back the earlier values takes out all that was installed, and nothing else. */
export function canUndo(file: SettingsFile, changes: readonly KeyChange[]): boolean {
  return (
    changes.some(({ after }) => hasOurHook(after)) &&
    changes.every(({ key, before, after }) => isDeepStrictEqual(file.get(key), after) && !hasOurHook(before))
  );
}

function hookRemoval(file: SettingsFile): KeyValue[] {
  if (!hasOurHook(file.get(HOOKS_KEY))) return [];
  const others = withoutOurHook(file.get(HOOKS_KEY));
  if (others.length > 0) return [{ key: HOOKS_KEY, value: others }];
  const hasOtherEvents = Object.keys(objectOf(file.get(['hooks']))).length > 1;
  return [{ key: hasOtherEvents ? HOOKS_KEY : ['hooks'], value: undefined }];
}

/** The keys that take the hook out of a file that has been edited since, and the status line if `changes` put it in. */
export function removal(file: SettingsFile, changes: readonly KeyChange[]): KeyValue[] {
  const { isOurs, removal: lineRemoval } = STATUS_LINE_SETUP;
  const line = changes.find(({ key }) => isDeepStrictEqual(key, COMMAND_KEY));
  if (!line || !isOurs(file.get(COMMAND_KEY))) return hookRemoval(file);
  return [
    ...hookRemoval(file),
    ...(isOurs(line.before) ? [{ key: COMMAND_KEY, value: line.before }] : lineRemoval(file)),
  ];
}
