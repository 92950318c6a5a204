import { existsSync, readFileSync, statSync } from 'node:fs';
import { isatty } from 'node:tty';
import { TRACKED_CLIENT } from '../../clients/tracked.js';
import { keptFolder, trackingMark } from '../../history/kept/folder.js';
import { keepAll, keepLogs } from '../../history/kept/keep.js';
import { Store } from '../../history/kept/store.js';
import { discover } from '../../ingest/discover.js';
import { isWithin } from '../../settings/surroundings.js';

/** A session that is killed runs no hook, so now and then another's hook looks at every log. */
const LOOK_AT_ALL_MILLISECONDS = 6 * 3_600_000;

/** Keeps the logs of the session that has just ended. */
export async function runHook(): Promise<void> {
  try {
    const input = isatty(0) ? '' : readFileSync(0, 'utf8');
    const store = new Store(keptFolder());
    const mark = statSync(trackingMark(store.folder), { throwIfNoEntry: false });
    if (!mark) return;
    const places = TRACKED_CLIENT.logPaths();
    const ended = (await TRACKED_CLIENT.hook())
      .endedLogPaths(input)
      .filter((path) => places.some((place) => isWithin(place, path)));
    await keepLogs(store, discover(ended.filter(existsSync), store.folder));
    if (ended.length === 0 || Math.abs(Date.now() - mark.mtimeMs) > LOOK_AT_ALL_MILLISECONDS)
      await keepAll(store, discover(places.filter(existsSync), store.folder));
  } catch {
    // The client must not be troubled. The next run of compactsim meets the same fault, and reports it.
  }
}
