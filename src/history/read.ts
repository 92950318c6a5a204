import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { sum } from 'd3-array';
import { CLIENTS, SOURCES } from '../clients/index.js';
import { TraceBuilder } from '../core/trace/builder.js';
import { assemble } from '../core/trace/merge/assemble.js';
import type { Trace } from '../core/trace/trace.js';
import { discover } from '../ingest/discover.js';
import { bytesRead, type FileQueue, newQueue, takeFiles, type WorkerMessage } from '../ingest/file-queue.js';
import { readFile } from '../ingest/read-file.js';
import type { SourceOptions } from '../ingest/source.js';
import { release } from '../support/collections.js';
import { InputError } from '../support/errors.js';
import { admit } from '../support/output-guard.js';
import { markPricePeriods } from './price-periods.js';

export interface ReadOptions extends SourceOptions {
  /** What relative paths are relative to. */
  cwd?: string;

  onProgress?: (bytesRead: number, bytesInAll: number) => void;
}

/** A thread takes about as long to start as this much takes to read. */
const BYTES_PER_THREAD = 64e6;
/** How much the main thread reads before it takes in what the others have sent. */
const BYTES_BETWEEN_PAUSES = 16e6;

function startWorker(queue: FileQueue, builder: TraceBuilder): { worker: Worker; finished: Promise<void> } {
  const worker = new Worker(new URL('./read-worker.js', import.meta.url), {
    workerData: queue,
    execArgv: [],
    // Parsed records die young, so a larger nursery would only add memory.
    resourceLimits: { maxYoungGenerationSizeMb: 8 },
  });
  const finished = new Promise<void>((resolve, reject) => {
    worker.on('error', reject);
    worker.on('message', (message: WorkerMessage) => {
      try {
        if ('inputError' in message) throw new InputError(message.inputError);
        if ('part' in message) builder.addTrace(message.part);
        else resolve();
      } catch (error) {
        reject(error);
      }
    });
  });
  return { worker, finished };
}

async function readOnThisThread(queue: FileQueue, builder: TraceBuilder, report: () => void): Promise<void> {
  let sincePause = 0;
  for (const file of takeFiles(queue)) {
    await readFile(file, SOURCES, builder, queue.options);
    sincePause += file.bytes;
    if (sincePause < BYTES_BETWEEN_PAUSES) continue;
    sincePause = 0;
    report();
    await setImmediate();
  }
}

/** Reads logs in any known format from files, folders and globs, or else from the clients' own folders. */
export async function readTraces(paths: readonly string[] = [], options: ReadOptions = {}): Promise<Trace> {
  const trace = await readWithIds(paths, options);
  // Ids are a third of a trace's memory, and only merging needs them.
  for (const ids of [trace.calls.id, trace.calls.requestId]) release(ids);
  return { ...trace, calls: { ...trace.calls, id: new Float64Array(), requestId: new Float64Array() } };
}

/** As `readTraces`, for a history that will be exported. */
export async function readWithIds(paths: readonly string[] = [], options: ReadOptions = {}): Promise<Trace> {
  const { cwd = process.cwd(), inputIncludesCache, columns, sources } = options;
  const found = discover(paths.length > 0 ? paths : usualLogPaths().filter(existsSync), cwd).filter(({ path, named }) =>
    admit(path, named),
  );
  const formatOptions = { inputIncludesCache, columns, sources, alone: found.length === 1 };
  const builder = new TraceBuilder();
  for (const file of found.filter(({ piped }) => piped)) await readFile(file, SOURCES, builder, formatOptions);

  const files = found.filter(({ piped }) => !piped);
  const bytes = sum(files, (file) => file.bytes);
  const queue = newQueue(files, formatOptions);
  const threads = Math.min(availableParallelism(), files.length, Math.floor(bytes / BYTES_PER_THREAD));
  const workers = Array.from({ length: Math.max(0, threads - 1) }, () => startWorker(queue, builder));
  const report = (): void => options.onProgress?.(bytesRead(queue), bytes);
  try {
    await Promise.all([readOnThisThread(queue, builder, report), ...workers.map(({ finished }) => finished)]);
  } finally {
    for (const { worker } of workers) void worker.terminate();
  }
  markPricePeriods(builder);
  return assemble(builder);
}

export function usualLogPaths(): string[] {
  return CLIENTS.flatMap((client) => client.logPaths());
}
