import { basename, resolve } from 'node:path';
import { greatest, sort } from 'd3-array';
import type { Thread, Trace } from '../core/trace/trace.js';
import type { Batch } from '../ingest/batch.js';
import { chunksOf } from '../ingest/chunks.js';
import type { LogFile } from '../ingest/discover.js';
import { isWithin } from '../settings/surroundings.js';
import { parseObject } from '../support/json.js';
import { tailOf } from '../support/read-text.js';
import type { Client } from './client.js';

/** A count of tokens above zero, under any of the usual names. One that is quoted in a message doesn't match. */
export const USAGE_IN_JSON =
  /"(?:\w{0,30}usage|tokens)"\s*:\s*\{[^{}]{0,400}"\s*:\s*(?:\{[^{}]{0,200}"\s*:\s*)?[1-9]|"(?:input|output|prompt|completion)_?tokens"\s*:\s*[1-9]/i;
const MOST_FILES_SEARCHED = 20;
const MOST_BYTES_SEARCHED = 4_000_000;
const HEADER_BYTES = 1000;
const TAIL_BYTES = 1_000_000;
/** A client may add a new kind of total when it exits, so one unknown record proves nothing. */
const LEAST_UNKNOWN_CALLS = 3;

async function startOf(file: LogFile, bytes: number): Promise<string> {
  let text = '';
  try {
    for await (const chunk of chunksOf(file)) {
      text += chunk.toString('latin1');
      if (text.length >= bytes) break;
    }
  } catch {
    // The run has already reported a file that can't be read.
  }
  return text;
}

/** Whether a session was resumed after an upgrade, and went on in records that give no calls. */
function goesOnUnread({ usageIn }: Client, { path }: LogFile): boolean {
  let unknown = 0;
  for (const line of tailOf(path, TAIL_BYTES).split('\n').reverse()) {
    const record = USAGE_IN_JSON.test(line) && parseObject(line);
    const usage = record ? usageIn?.(record) : 'aside';
    if (usage === 'call') break;
    if (usage === undefined) unknown++;
  }
  return unknown >= LEAST_UNKNOWN_CALLS;
}

function endsInNewerVersion({ name, newestMajor = Infinity }: Client, { threads, calls }: Trace): boolean {
  const known = threads.filter(({ log, version, start, end }) => log.client === name && version && end > start);
  const latest = greatest(known, ({ end }) => calls.time[end - 1]);
  return Number.parseInt(latest?.version ?? '', 10) > newestMajor;
}

/** Whether usage was logged after the last call that could be read. */
async function endsInUnknownLogs(
  client: Client,
  { trace, files: shares }: Batch,
  files: readonly LogFile[],
): Promise<boolean> {
  const { name, logName, isNewerHeader } = client;
  if (!logName) return false;
  const folders = client.logPaths().map((folder) => resolve(folder));
  const byPath = new Map(files.map((file) => [file.path, file]));
  let position = 0;
  const logs = shares.flatMap((share) => {
    const threads: Thread[] = trace.threads.slice(position, position + share.threads);
    position += share.threads;
    const file = byPath.get(share.path);
    return file ? { file, share, threads } : [];
  });
  let searched = 0;
  for (const { file, share, threads } of sort(logs, ({ file }) => -(file.modifiedMilliseconds ?? 0))) {
    if (!folders.some((folder) => file.path.startsWith(folder) && isWithin(folder, file.path))) continue;
    if (threads.some(({ log, start, end }) => log.client === name && end > start))
      return isNewerHeader?.(await startOf(file, HEADER_BYTES)) || goesOnUnread(client, file);
    // A file counts if it has the name of a log, or was read as one. Any other is a stray.
    const wasRead = !share.skipped && threads.length === 0 && file.path.endsWith('.jsonl');
    if (share.totals > 0 || !(wasRead || logName.test(basename(file.path)))) continue;
    if (USAGE_IN_JSON.test(await startOf(file, MOST_BYTES_SEARCHED))) return true;
    if (++searched === MOST_FILES_SEARCHED) break;
  }
  return false;
}

/** The names of the clients whose latest work is in a format, or from a major version, that this release doesn't know. */
export async function clientsWithNewerFormat(
  clients: readonly Client[],
  batch: Batch,
  files: readonly LogFile[],
): Promise<string[]> {
  const names: string[] = [];
  for (const client of clients) {
    const isNewer =
      batch.trace.newerFormats?.includes(client.name) ||
      endsInNewerVersion(client, batch.trace) ||
      (await endsInUnknownLogs(client, batch, files));
    if (isNewer) names.push(client.name);
  }
  return names;
}
