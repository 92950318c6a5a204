import type { Trace } from '../../core/trace/trace.js';
import type { ReadOptions } from '../../ingest/options.js';
import { readHistory } from './read-history.js';

/** Reads logs in any known format from files, folders and globs, or else from the clients' own folders. */
export async function readTraces(paths: readonly string[] = [], options: ReadOptions = {}): Promise<Trace> {
  return (await readHistory(paths, options)).trace;
}

/** As `readTraces`, for a history that will be exported, and so has to be whole. */
export async function readWithIds(paths: readonly string[] = [], options: ReadOptions = {}): Promise<Trace> {
  return (await readHistory(paths, { ...options, forExport: true })).trace;
}
