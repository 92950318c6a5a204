import { existsSync, statSync, utimesSync } from 'node:fs';
import { group, range, sum } from 'd3-array';
import { SOURCES } from '../../clients/index.js';
import { TraceBuilder } from '../../core/trace/builder.js';
import { filterReadings } from '../../core/trace/meters.js';
import { callAt, type Trace } from '../../core/trace/trace.js';
import type { LogFile } from '../../ingest/discover.js';
import type { OnProgress } from '../../ingest/options.js';
import { readFile } from '../../ingest/read-file.js';
import { foldWorktrees } from '../../ingest/worktrees.js';
import { fileError } from '../../support/errors.js';
import { nameFor, trackingMark } from './folder.js';
import { type KeptFile, traceIn } from './format.js';
import { keyInName, keyOfLog, type Store } from './store.js';

/** Thousands of small files would be slow to open, and would each fill a block of the disk. */
const LOGS_PER_PACK = 100;

/** Changes whenever a log does. A database's latest changes are in a file beside it. */
function stateOf(path: string): string | undefined {
  try {
    const beside = path.endsWith('.db') ? statSync(`${path}-wal`, { throwIfNoEntry: false }) : undefined;
    const { size, mtimeMs } = statSync(path);
    return nameFor(`${size} ${mtimeMs} ${beside?.size} ${beside?.mtimeMs}`);
  } catch {
    // The run that reads this log says why it can't.
    return undefined;
  }
}

/** The threads and readings that a log once had and has no longer, as when a session is deleted from a database. */
function lostFrom(earlier: Trace, now: Trace): Trace {
  const idAt = ({ calls }: Trace, row: number): number => calls.id[row] || calls.requestId[row];
  const ids = new Set([0, ...range(now.calls.id.length).map((row) => idAt(now, row))]);
  const lost = new TraceBuilder();
  for (const thread of earlier.threads) {
    const rows = range(thread.start, thread.end);
    if (rows.every((row) => ids.has(idAt(earlier, row)))) continue;
    lost.addThread(
      thread,
      rows.map((row) => callAt(earlier, row)),
    );
  }
  const times = new Set(now.meterLogs.flatMap(({ readings }) => readings.map(({ time }) => time)));
  lost.meterLogs = filterReadings(earlier.meterLogs, ({ time }) => !times.has(time));
  return lost.snapshot();
}

async function keepLog(store: Store, file: LogFile, name: string, earlierNames: readonly string[]): Promise<void> {
  const builder = new TraceBuilder();
  const { skipped } = await readFile({ ...file, named: false }, SOURCES, builder, { sources: true, alone: false });
  if (skipped || builder.synthetic) return;
  // A worktree may be gone by the time this is read.
  foldWorktrees(builder.threads);
  const trace = builder.snapshot();
  store.write('logs', name, trace, file.path);
  for (const earlierName of earlierNames.filter((one) => one !== name)) {
    const earlier = store.open('logs', earlierName);
    const lost = earlier && lostFrom(traceIn(earlier, true), trace);
    if (lost?.threads.length) store.write('packs', `${nameFor(earlierName + name)}.kept`, lost);
    store.remove('logs', earlierName);
  }
}

/** Keeps those of some logs that are new or have changed. */
export async function keepLogs(store: Store, files: readonly LogFile[], onProgress?: OnProgress): Promise<void> {
  // The store is listed before any log is looked at, so that a copy is only ever replaced by a later one.
  const namesByLog = group(store.names('logs'), keyInName);
  const changed = files.flatMap((file) => {
    const [key, state] = [keyOfLog(file.path), stateOf(file.path)];
    const [name, earlierNames] = [`${key}-${state}.kept`, namesByLog.get(key) ?? []];
    return state === undefined || earlierNames.join() === name ? [] : { file, name, earlierNames };
  });
  const bytes = sum(changed, ({ file }) => file.bytes);
  let bytesRead = 0;
  for (const { file, name, earlierNames } of changed) {
    await keepLog(store, file, name, earlierNames);
    bytesRead += file.bytes;
    onProgress?.(bytesRead, bytes);
  }
}

function packDeletedLogs(store: Store, files: readonly LogFile[]): void {
  const live = new Set(files.map(({ path }) => keyOfLog(path)));
  const unseen = store.names('logs').filter((name) => !live.has(keyInName(name)));
  if (unseen.length < LOGS_PER_PACK) return;
  const members = new Map<string, KeptFile>();
  for (const name of unseen) {
    const file = store.open('logs', name);
    if (file && !existsSync(file.logPath ?? '')) members.set(name, file);
    if (members.size < LOGS_PER_PACK) continue;
    const pack = new TraceBuilder();
    for (const member of members.values()) pack.addTrace(traceIn(member, true));
    store.write('packs', `${nameFor([...members.keys()].join())}.kept`, pack.snapshot());
    for (const packed of members.keys()) store.remove('logs', packed);
    members.clear();
  }
}

/** Brings the store up to date with every log that was found. */
export async function keepAll(store: Store, files: readonly LogFile[], onProgress?: OnProgress): Promise<void> {
  await keepLogs(store, files, onProgress);
  packDeletedLogs(store, files);
  store.tidy();
  try {
    utimesSync(trackingMark(store.folder), new Date(), new Date());
  } catch (error) {
    throw fileError('write', trackingMark(store.folder), error);
  }
}
