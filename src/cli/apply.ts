import { existsSync, statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { CLIENTS, clientWith } from '../clients/index.js';
import type { Config } from '../core/config/config.js';
import { PLAN_LEVERS } from '../core/plan/levers/index.js';
import { isForTeam, planOf } from '../core/plan/recommendation.js';
import type { Profile } from '../core/replay/profile.js';
import { recordApplied, recordUndone } from '../history/applied-record.js';
import type { Advice } from '../history/recommend.js';
import { inMainCheckout } from '../ingest/worktrees.js';
import { canonicalModel } from '../pricing/model-id.js';
import { textOfKeys, whereToPaste } from '../settings/editor.js';
import { ignoreInRepository } from '../settings/git-ignore.js';
import { CannotSet, type ClientSettings, type KeyValue, type Scope } from '../settings/in-force.js';
import { Journal, type KeyChange } from '../settings/journal.js';
import { SettingsFile } from '../settings/settings-file.js';
import { STRICT_DISK, type Surroundings, thisMachine, withFile } from '../settings/surroundings.js';
import { allOrNothing, type Transaction } from '../settings/transaction.js';
import { InputError } from '../support/errors.js';
import { formatWindow } from '../support/format.js';
import { orFault } from '../support/output-guard.js';
import { note } from './notes.js';

const FEATURE = 'window';
/** A window this near the plan's costs about the same. */
const NEAR_ENOUGH_SHARE = 0.1;
const shown = (value: unknown): string => JSON.stringify(value) ?? '(not set)';
const here = (): Surroundings => thisMachine(process.cwd());
const strictlyHere = (): Surroundings => ({ ...here(), files: STRICT_DISK });

function noteLines(texts: readonly string[]): void {
  for (const line of texts.flatMap((text) => text.split('\n'))) note(line);
}

/** Changes some files, and gives the lines that tell the user so. */
type Step = (transaction: Transaction) => string[];

/** Nothing is said until every step has worked, since one that fails takes back the others. */
export function runSteps(steps: readonly Step[]): void {
  for (const line of allOrNothing((transaction) => steps.flatMap((step) => step(transaction)))) note(line);
}

export function applyStep(file: SettingsFile, changes: KeyChange[], scope: Scope): Step {
  return (transaction) => {
    if (changes.length === 0) return [`Nothing to change in ${file.path}.`];
    const backup = file.apply(changes, transaction);
    if (scope === 'local' && !file.existed) ignoreInRepository(file.path, transaction);
    return [
      `Changed ${file.path}:`,
      ...changes.map(({ key, before, after }) => `  ${key.join('.')}: ${shown(before)} -> ${shown(after)}`),
      ...(backup ? [`The file as it was is in ${backup}.`] : []),
    ];
  };
}

export function undoStep(file: SettingsFile): Step {
  return (transaction) => {
    const { restored, left } = file.undo(transaction);
    return [
      ...restored.map(({ key, before }) =>
        before === undefined
          ? `Removed ${key.join('.')} from ${file.path}.`
          : `Restored ${key.join('.')} to ${shown(before)} in ${file.path}.`,
      ),
      ...left.map(({ key, isCompanion }) => {
        const edited = isCompanion ? key.slice(0, -1).join('.') : 'it';
        return `Left ${key.join('.')} in ${file.path} as it is, since ${edited} was edited afterwards.`;
      }),
    ];
  };
}

export function openSettings(settings: ClientSettings, scope: Scope, feature: string): SettingsFile {
  const { path, editor } = settings.file(scope, here());
  return new SettingsFile(path, editor, new Journal(settings.folder(here()), path, feature));
}

interface Target {
  profile: Profile;
  settings: ClientSettings;
  scope: Scope;
  /** A fault in a file matters only once there is something to write to it. */
  file: SettingsFile | InputError;
}

/** One for each version of a client, unless the version in use will do. */
async function clientsWithSettings(everyVersion = false): Promise<Pick<Target, 'profile' | 'settings'>[]> {
  const all = CLIENTS.flatMap(({ profiles, settings }) =>
    settings
      ? (everyVersion ? profiles : [profiles[0]]).map(async (profile) => ({
          profile,
          settings: await settings(profile.name),
        }))
      : [],
  );
  return Promise.all(all);
}

/** The client is asked what it makes of the file, as it is and as it would be, before anything is written. */
function requireEffect(
  { profile, settings }: Target,
  file: SettingsFile,
  changes: KeyChange[],
  { recommendation, settingName }: Advice,
): void {
  const refusal = (what: string, cause: string, remedy: string): InputError =>
    new InputError(`Nothing was written, since ${profile.title} would not use ${what}: ${cause}. ${remedy}.`);
  const after = settings.resolve(withFile(strictlyHere(), file.path, file.textWith(changes)), settingName);
  const skipped = [...settings.resolve(here(), settingName).ignored, ...after.ignored].find((text) =>
    text.startsWith(file.path),
  );
  if (skipped) throw refusal('the change', skipped, 'Mend that and run again, or choose another --scope');
  for (const [key, value] of Object.entries(planOf(recommendation)) as [keyof Config, unknown][]) {
    if (after.config[key] === value) continue;
    if (after.config.window === 'none')
      throw refusal(
        'the new window',
        `${after.origins.window} turns automatic compaction off`,
        'Turn it on, and run again',
      );
    const winner = after.origins[key];
    const cause = winner ? `${winner} wins` : `it doesn't read ${file.path} here`;
    const remedy = winner
      ? 'Remove that and run again. If it is in a settings file, --scope can choose that file'
      : 'Choose another --scope';
    throw refusal(`the new ${PLAN_LEVERS.find((lever) => lever.key === key)?.name ?? key}`, cause, remedy);
  }
}

/** A value can depend on other settings, as a limit does on a buffer. In each project, the user's file must give the plan's window or leave the one there. */
function requireRightEverywhere({ settings }: Target, file: SettingsFile, changes: KeyChange[], advice: Advice): void {
  const { window } = planOf(advice.recommendation);
  if (window === undefined) return;
  const text = file.textWith(changes);
  for (const cwd of [undefined, ...advice.projects.filter((folder) => isAbsolute(folder) && existsSync(folder))]) {
    const [before, after] = [thisMachine(cwd), withFile(thisMachine(cwd), file.path, text)].map(
      (where) => settings.resolve(where, advice.settingName).window,
    );
    if (after === before || Math.abs(after / window - 1) <= NEAR_ENOUGH_SHARE) continue;
    const [place, whose] = cwd === undefined ? ['outside this project', 'this'] : [`in ${cwd}`, 'that'];
    throw new InputError(
      `Nothing was written, since the window would be ${formatWindow(after)} ${place}, and not ${formatWindow(window)}. Remove the compaction settings of ${whose} project, or run --apply --scope project in each project that you work in.`,
    );
  }
}

function keysFor({ profile, settings, file, scope }: Target, { recommendation, settingName }: Advice): KeyValue[] {
  if (recommendation.obstacle === 'all overridden') {
    const [cwd] = recommendation.overridingProjects;
    const winner = settings.resolve(thisMachine(cwd), settingName).origins.window;
    throw new CannotSet(
      `Every project sets its own window for ${profile.title}: ${winner} wins. Remove that, or run this in the project with --scope project.`,
    );
  }
  const keys = settings.keysFor(
    planOf(recommendation),
    settingName,
    strictlyHere(),
    file instanceof InputError ? undefined : file.path,
  );
  if (keys.length > 0 && file instanceof InputError) throw file;
  const client = clientWith(profile.name);
  if (keys.length > 0 && recommendation.history.newerFormats?.includes(client.name)) {
    const { path, editor } = settings.file(scope, here());
    throw new CannotSet(
      `${client.profiles[0].title} is newer than compactsim knows, so this advice may not hold. Upgrade compactsim, or put this ${whereToPaste(path)} ${path} yourself:\n${textOfKeys(editor, keys)}`,
    );
  }
  return keys;
}

/** With no model in its settings, a client starts on its default, which may not be one that the logs used. */
function otherModelNotes({ profile, settings }: Target, advice: readonly Advice[]): string[] {
  const model = canonicalModel(settings.resolve(here()).model);
  if (!profile.hasWindowPerModel || advice.some(({ recommendation }) => recommendation.model === model)) return [];
  return [
    `Unless told otherwise, ${profile.title} starts on ${model}, whose window is as it was. If you use that model, run --apply again with --model ${model}.`,
  ];
}

/** What to write to one client's file, once it is known to work. `passedOver` gets why any advice can't be set. */
function planFor(target: Target, advice: readonly Advice[], passedOver: Set<string>): Step[] {
  const { profile, file, scope } = target;
  const ofClient = advice.filter(({ recommendation: one }) => one.profile === profile.name && !one.profileAssumed);
  const rows = ofClient.flatMap((row) => {
    try {
      return [{ row, keys: keysFor(target, row) }];
    } catch (error) {
      if (!(error instanceof CannotSet)) throw error;
      passedOver.add(error.message);
      return [];
    }
  });
  if (rows.length === 0) return [];
  if (file instanceof InputError || rows.every(({ keys }) => keys.length === 0))
    return rows.every(({ row }) => row.recommendation.obstacle)
      ? []
      : [() => [`Nothing to change for ${profile.title}.`]];
  const changes = file.plan(rows.flatMap(({ keys }) => keys));
  for (const { row } of rows) requireEffect(target, file, changes, row);
  if (scope === 'user') for (const { row } of rows) requireRightEverywhere(target, file, changes, row);
  if (changes.length > 0) file.requireReady();
  const place = {
    clientFolder: target.settings.folder(here()),
    settingsPath: file.path,
    folder: scope === 'user' ? undefined : inMainCheckout(process.cwd()),
  };
  const record: Step = (transaction) => {
    if (changes.length > 0) recordApplied(place, ofClient[0].recommendation, transaction);
    return otherModelNotes(target, ofClient);
  };
  return [applyStep(file, changes, scope), record];
}

/** Opens the settings before the history is read, so that an edit made meanwhile is not overwritten. Every file is checked before any is written. */
export async function prepareToApply(scope: Scope): Promise<(advice: Advice[]) => () => void> {
  const targets = (await clientsWithSettings(true)).map((client) => ({
    ...client,
    scope,
    file: orFault(() => openSettings(client.settings, scope, FEATURE)),
  }));
  return (advice) => {
    if (advice.some(({ recommendation }) => isForTeam(recommendation)))
      throw new InputError(
        "These logs are several people's, so their advice is not yours to apply. Roll out the settings that it prints without --apply, or choose yourself with --person.",
      );
    const passedOver = new Set<string>();
    const steps = targets.flatMap((target) => planFor(target, advice, passedOver));
    if (steps.length === 0 && passedOver.size > 0) {
      // An error is one line, so lines to paste go before it.
      const reasons = [...passedOver];
      noteLines(reasons.filter((reason) => reason.includes('\n')));
      throw new InputError(['Nothing was written.', ...reasons.filter((reason) => !reason.includes('\n'))].join(' '));
    }
    return () => {
      if (steps.length === 0) note('Nothing was applied: there is no advice here for a client with a settings file.');
      runSteps(steps);
      noteLines(Array.from(passedOver, (reason) => `Some advice was not applied. ${reason}`));
    };
  };
}

/** People can open a folder of their own again, so that stops the undo. Someone else's must not stop it for good. */
function closedFolderNote(folder: string, { title }: Profile): string {
  if (statSync(folder).uid === process.getuid?.())
    throw new InputError(
      `Nothing was undone: ${folder} can't be opened, and may hold a change to ${title}'s settings. Give yourself access to it and run again.`,
    );
  return `Could not look in ${folder}, which belongs to another user. Any change to ${title}'s settings is still there.`;
}

export async function undoAdvice(scope: Scope): Promise<void> {
  const notSeen = new Set<string>();
  const steps = (await clientsWithSettings()).flatMap(({ profile, settings }) => {
    const place = orFault(() => settings.file(scope, here()));
    if (place instanceof InputError) return [];
    return [place.path, ...(place.otherPaths ?? [])].flatMap((path) => {
      const journal = new Journal(settings.folder(here()), path, FEATURE);
      const closed = journal.closedFolder();
      if (closed) notSeen.add(closedFolderNote(closed, profile));
      if (!journal.read()) return [];
      const undo = undoStep(new SettingsFile(path, place.editor, journal));
      return (transaction: Transaction) => {
        recordUndone(settings.folder(here()), path, transaction);
        return undo(transaction);
      };
    });
  });
  if (steps.length === 0)
    note(`Nothing to undo in the ${scope} settings. If --apply had another --scope, give the same one.`);
  runSteps([...steps, () => [...notSeen]]);
}
