import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { CLIENTS, SOURCES } from '../clients/index.js';
import { assemble } from '../core/trace/merge/assemble.js';
import type { Trace } from '../core/trace/trace.js';
import { BatchBuilder } from '../ingest/batch.js';
import { discover } from '../ingest/discover.js';
import type { OnProgress, SourceOptions } from '../ingest/options.js';
import { release } from '../support/collections.js';
import { admit } from '../support/output-guard.js';
import { markPricePeriods } from './price-periods.js';
import { readOnThreads } from './read-threads.js';

export interface ReadOptions extends SourceOptions {
  /** What relative paths are relative to. */
  cwd?: string;
  /** Keep what a large history's files hold in the user's cache folder, and read only those that have changed. */
  cache?: boolean;
  onProgress?: OnProgress;
}

/** Reads logs in any known format from files, folders and globs, or else from the clients' own folders. */
export async function readTraces(paths: readonly string[] = [], options: ReadOptions = {}): Promise<Trace> {
  const trace = await read(paths, options);
  // Ids are a third of a trace's memory, and only merging needs them.
  for (const ids of [trace.calls.id, trace.calls.requestId]) release(ids);
  return { ...trace, calls: { ...trace.calls, id: new Float64Array(), requestId: new Float64Array() } };
}

/** As `readTraces`, for a history that will be exported, and so has to be whole. */
export function readWithIds(paths: readonly string[] = [], options: ReadOptions = {}): Promise<Trace> {
  return read(paths, { ...options, sources: true });
}

async function read(paths: readonly string[], options: ReadOptions): Promise<Trace> {
  const { cwd = process.cwd(), inputIncludesCache, columns, sources } = options;
  const places = paths.length > 0 ? paths : usualLogPaths();
  const found = discover(paths.length > 0 ? paths : places.filter(existsSync), cwd).filter(({ path, named }) =>
    admit(path, named),
  );
  const fileOptions = { inputIncludesCache, columns, sources: sources === true, alone: found.length === 1 };
  const builder = new BatchBuilder();
  for (const file of found.filter(({ piped }) => piped)) await builder.read(file, SOURCES, fileOptions);

  const files = found.filter(({ piped }) => !piped);
  const absolute = places.map((place) => resolve(cwd, place));
  const cache = options.cache && new (await import('../ingest/cache.js')).ReadCache(absolute, files, fileOptions);
  const unread = cache ? await cache.loadInto(builder) : files;
  await readOnThreads(unread, builder, fileOptions, options.onProgress);
  if (cache) await cache.save(builder.batch());
  markPricePeriods(builder);
  return assemble(builder);
}

export function usualLogPaths(): string[] {
  return CLIENTS.flatMap((client) => client.logPaths());
}
