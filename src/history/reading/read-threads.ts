import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { sum } from 'd3-array';
import { SOURCES } from '../../clients/index.js';
import type { Batch, BatchBuilder } from '../../ingest/batch.js';
import type { LogFile } from '../../ingest/discover.js';
import { bytesRead, type FileQueue, newQueue, takeFiles, type WorkerMessage } from '../../ingest/file-queue.js';
import type { OnProgress } from '../../ingest/options.js';
import type { FileOptions } from '../../ingest/read-file.js';
import { InputError } from '../../support/errors.js';

/** A thread takes about as long to start as this much takes to read. */
const BYTES_PER_THREAD = 64e6;
/** A thread adds about 30 MB of memory, so a third would take 2 GB of logs past 200 MB. Larger histories get more. */
const mostThreads = (bytes: number): number => Math.max(2, Math.floor(bytes / 1e9));
/** How much the main thread reads before it takes in what the others have sent. */
const BYTES_BETWEEN_PAUSES = 16e6;

function startWorker(queue: FileQueue, arrived: Batch[]): { worker: Worker; finished: Promise<void> } {
  const worker = new Worker(new URL('./read-worker.js', import.meta.url), {
    workerData: queue,
    execArgv: [],
    // Parsed records die young, so a larger nursery would only add memory.
    resourceLimits: { maxYoungGenerationSizeMb: 8 },
  });
  const finished = new Promise<void>((resolve, reject) => {
    worker.on('error', reject);
    worker.on('message', (message: WorkerMessage) => {
      if ('inputError' in message) reject(new InputError(message.inputError));
      else if ('batch' in message) arrived.push(message.batch);
      else resolve();
    });
  });
  return { worker, finished };
}

/** Reads files into the builder, on as many threads as are worth starting. */
export async function readOnThreads(
  files: readonly LogFile[],
  builder: BatchBuilder,
  options: FileOptions,
  onProgress?: OnProgress,
): Promise<void> {
  const bytes = sum(files, (file) => file.bytes);
  const queue = newQueue(files, options);
  const threads = Math.min(
    availableParallelism(),
    mostThreads(bytes),
    files.length,
    Math.floor(bytes / BYTES_PER_THREAD),
  );
  // Batches wait until this thread is between files, so that each file's threads stay together.
  const arrived: Batch[] = [];
  const takeIn = (): void => {
    for (const batch of arrived.splice(0)) builder.addBatch(batch);
  };
  const readHere = async (): Promise<void> => {
    let sincePause = 0;
    for (const file of takeFiles(queue)) {
      await builder.read(file, SOURCES, options);
      sincePause += file.bytes;
      if (sincePause < BYTES_BETWEEN_PAUSES) continue;
      sincePause = 0;
      onProgress?.(bytesRead(queue), bytes);
      await setImmediate();
      takeIn();
    }
  };
  const workers = Array.from({ length: Math.max(0, threads - 1) }, () => startWorker(queue, arrived));
  try {
    await Promise.all([readHere(), ...workers.map(({ finished }) => finished)]);
  } finally {
    // What comes next would otherwise add its memory to theirs.
    await Promise.all(workers.map(({ worker }) => worker.terminate()));
  }
  takeIn();
}
