import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { TRACKED_CLIENT } from '../../clients/tracked.js';
import { activityOf } from '../../core/audit/activity.js';
import { isTracking, keptFolder, OWNER_ONLY, trackingMark } from '../../history/kept/folder.js';
import { readHistory } from '../../history/reading/read-history.js';
import { fileError, InputError } from '../../support/errors.js';
import { plural } from '../../support/format.js';
import { commandText, programWords } from '../../support/shell.js';
import { applyStep, openSettings, runSteps, undoStep } from '../apply.js';
import { note } from '../notes.js';
import type { Arguments, TRACK_OPTIONS } from '../options.js';
import { withProgress } from '../progress.js';

const FEATURE = 'track';

async function start(folder: string): Promise<void> {
  if (programWords().includes('npx'))
    throw new InputError(
      'Nothing was changed: the hook needs a compactsim that stays installed, and npx may delete this one. Run: npm install -g compactsim && compactsim track',
    );
  const setup = await TRACKED_CLIENT.setup();
  const file = openSettings(setup.settings, 'user', FEATURE);
  const { changes, notes } = setup.install(file);
  if (changes.length > 0) file.requireReady();
  try {
    mkdirSync(folder, { recursive: true, mode: OWNER_ONLY.folder });
  } catch (error) {
    throw fileError('write', folder, error);
  }
  runSteps([
    applyStep(file, changes, 'user'),
    ({ write }) => {
      write(trackingMark(folder), `History is kept here for ${TRACKED_CLIENT.folder()}.\n`, OWNER_ONLY.file);
      return notes;
    },
  ]);
  const history = await withProgress((onProgress) => readHistory([], { cache: true, onProgress }));
  const { sessions, calls } = activityOf(history.trace);
  note(`Your history is kept in ${folder}, with no text.`);
  note(
    `It has ${plural(sessions, 'session')} and ${plural(calls, 'call')} so far. To stop: ${commandText('track', '--stop')}`,
  );
  for (const line of history.notes ?? []) note(line);
}

async function stop(folder: string): Promise<void> {
  const setup = await TRACKED_CLIENT.setup();
  const file = openSettings(setup.settings, 'user', FEATURE);
  const installed = file.journal.read()?.changes ?? [];
  const wasTracking = isTracking(folder);
  runSteps([
    setup.canUndo(file, installed)
      ? undoStep(file)
      : applyStep(file, file.plan(setup.removal(file, installed)), 'user'),
    (transaction) => {
      file.journal.clear(transaction);
      transaction.remove(trackingMark(folder));
      return [wasTracking ? 'Tracking has stopped.' : 'Tracking was not running.'];
    },
  ]);
}

export async function run({ paths, stop: stops, forget }: Arguments<typeof TRACK_OPTIONS>): Promise<void> {
  if (paths.length > 0)
    throw new InputError(
      `track takes no paths: it keeps the logs in the clients' own folders. To stop it, use --stop.`,
    );
  const folder = keptFolder();
  if (!stops && !forget) return start(folder);
  await stop(folder);
  if (!existsSync(folder)) return;
  if (!forget)
    return note(
      `What was kept stays in ${folder}, and is still read. To delete it: ${commandText('track', '--forget')}`,
    );
  try {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  } catch (error) {
    throw fileError('write', folder, error);
  }
  note(`Deleted ${folder}.`);
}
