import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { groups } from 'd3-array';
import { TRACKED_CLIENT } from '../../clients/tracked.js';
import type { MeterLog } from '../../core/trace/meters.js';
import type { BatchBuilder } from '../../ingest/batch.js';
import type { LogFile } from '../../ingest/discover.js';
import type { ReadOptions } from '../../ingest/options.js';
import { fileError, InputError } from '../../support/errors.js';
import { guard, OverwriteError } from '../../support/output-guard.js';
import { damageNotes, setAside } from './damaged.js';
import { isTracking, OWNER_ONLY } from './folder.js';
import { traceIn } from './format.js';
import { keepAll } from './keep.js';
import { linesOf, readingOf, readingsPath } from './readings.js';
import { keyInName, keyOfLog, Store } from './store.js';

/** An empty line, or the start of one that a full disk cut short. */
const UNFINISHED_LINE = /^(\[[\d.,]*)?$/;

function keptMeterLogs(folder: string): MeterLog[] {
  const path = readingsPath(folder);
  guard(path);
  if (!existsSync(path)) return [];
  try {
    const lines = readFileSync(path, 'latin1').split(/\r?\n/);
    const kept = lines.flatMap((line) => readingOf(line) ?? []);
    const isDamaged =
      kept.length < lines.length - 1 && lines.some((one) => !readingOf(one) && !UNFINISHED_LINE.test(one));
    if (isDamaged && setAside(folder, path)) appendFileSync(path, linesOf(kept), { mode: OWNER_ONLY.file });
    return groups(kept, ({ windowMinutes, conversation }) => `${windowMinutes} ${conversation}`).map(
      ([, readings]) => ({
        client: TRACKED_CLIENT.name,
        windowMinutes: readings[0].windowMinutes,
        conversation: readings[0].conversation || undefined,
        readings: readings.map(({ time, percent, resetsAt }) => ({ time, percent, resetsAt })),
      }),
    );
  } catch (error) {
    throw fileError('read', path, error);
  }
}

/**
 * Adds the kept history to the live logs that the builder has read, brings it up to date, and gives any notes for the
 * user. A log that is still there speaks for itself, since a later release may read more from it.
 */
export async function addKeptHistory(
  folder: string,
  files: readonly LogFile[],
  builder: BatchBuilder,
  { sources = false, cache, onProgress }: ReadOptions,
): Promise<string[]> {
  const store = new Store(folder);
  const live = new Set(files.map(({ path }) => keyOfLog(path)));
  for (const { path } of builder.skippedFiles()) live.delete(keyOfLog(path));
  const notes: string[] = [];
  // A damaged copy of a live log is found first, so that it is made again while that is still possible.
  for (const name of store.names('logs')) if (live.has(keyInName(name))) store.open('logs', name);
  try {
    if (cache && isTracking(folder)) await keepAll(store, files, onProgress);
  } catch (error) {
    if (!(error instanceof InputError) || error instanceof OverwriteError) throw error;
    notes.push(`The kept history was not brought up to date. ${error.message}`);
  }
  // Packs are listed last, since another run may be moving files into one.
  for (const shelf of ['logs', 'packs'] as const) {
    for (const name of store.names(shelf)) {
      const file = live.has(keyInName(name)) ? undefined : store.open(shelf, name);
      if (file) builder.addTrace(traceIn(file, sources));
    }
  }
  for (const log of keptMeterLogs(folder)) builder.meterLogs.push(log);
  return [...notes, ...damageNotes(folder)];
}
