import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { CLIENTS, SOURCES } from '../../clients/index.js';
import { clientsWithNewerFormat } from '../../clients/newer-format.js';
import { assemble } from '../../core/trace/merge/assemble.js';
import type { Trace } from '../../core/trace/trace.js';
import { BatchBuilder } from '../../ingest/batch.js';
import { discover } from '../../ingest/discover.js';
import type { ReadOptions } from '../../ingest/options.js';
import type { SkippedFile } from '../../ingest/read-file.js';
import { foldWorktrees } from '../../ingest/worktrees.js';
import { release } from '../../support/collections.js';
import { admit } from '../../support/output-guard.js';
import { keptFolder } from '../kept/folder.js';
import { markExtensionTools } from './extension-tools.js';
import { markPricePeriods } from './price-periods.js';
import { readOnThreads } from './read-threads.js';

export interface History {
  trace: Trace;
  skippedFiles?: SkippedFile[];
  /** What the user should know about the kept history. */
  notes?: string[];
}

export function usualLogPaths(): string[] {
  return CLIENTS.flatMap((client) => client.logPaths());
}

/** Ids are a third of a trace's memory, and only merging needs them. */
function withoutIds(trace: Trace): Trace {
  for (const ids of [trace.calls.id, trace.calls.requestId]) release(ids);
  return { ...trace, calls: { ...trace.calls, id: new Float64Array(), requestId: new Float64Array() } };
}

export async function readHistory(
  paths: readonly string[],
  options: ReadOptions & { forExport?: boolean },
): Promise<History> {
  const { cwd = process.cwd(), inputIncludesCache, columns, groupBy, forExport = false } = options;
  const places = paths.length > 0 ? paths : usualLogPaths();
  const found = discover(paths.length > 0 ? paths : places.filter(existsSync), cwd).filter(({ path, named }) =>
    admit(path, named),
  );
  const sources = forExport || options.sources === true;
  const fileOptions = { inputIncludesCache, columns, groupBy, sources, alone: paths.length > 0 && found.length === 1 };
  const builder = new BatchBuilder();
  for (const file of found.filter(({ piped }) => piped)) await builder.read(file, SOURCES, fileOptions);

  const files = found.filter(({ piped }) => !piped);
  const absolute = places.map((place) => resolve(cwd, place));
  const cache = options.cache
    ? new (await import('../../ingest/cache.js')).ReadCache(absolute, files, fileOptions)
    : undefined;
  await readOnThreads((await cache?.loadInto(builder)) ?? files, builder, fileOptions, options.onProgress);
  await cache?.save(builder.batch());
  const newerFormats = await clientsWithNewerFormat(CLIENTS, builder.batch(), files);
  const kept = paths.length === 0 ? keptFolder() : undefined;
  const notes =
    kept && existsSync(kept)
      ? await (await import('../kept/read.js')).addKeptHistory(kept, files, builder, { ...options, sources })
      : [];
  for (const client of CLIENTS) client.dropCopies?.(builder);
  markExtensionTools(builder.threads, forExport);
  markPricePeriods(builder);
  foldWorktrees(builder.threads);
  // A kept history may hold an earlier finding, which says nothing of the logs as they are now.
  builder.newerFormats.clear();
  for (const client of newerFormats) builder.newerFormats.add(client);
  const trace = assemble(builder);
  return { trace: forExport ? trace : withoutIds(trace), skippedFiles: builder.skippedFiles(), notes };
}
