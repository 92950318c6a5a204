import { parentPort, workerData } from 'node:worker_threads';
import { SOURCES } from '../../clients/index.js';
import { BatchBuilder } from '../../ingest/batch.js';
import { type FileQueue, takeFiles, type WorkerMessage } from '../../ingest/file-queue.js';
import { InputError } from '../../support/errors.js';

/** Handing over in batches keeps a second copy of a large history out of memory. */
const CALLS_PER_BATCH = 16_000;

const queue: FileQueue = workerData;
const post = (message: WorkerMessage, moved: ArrayBuffer[] = []): void => parentPort?.postMessage(message, moved);

function handOver(builder: BatchBuilder): void {
  const batch = builder.batch();
  const buffers = Object.values(batch.trace.calls).map((column) => column.buffer);
  post({ batch }, buffers);
}

try {
  let builder = new BatchBuilder();
  for (const file of takeFiles(queue)) {
    await builder.read(file, SOURCES, queue.options);
    if (builder.length < CALLS_PER_BATCH) continue;
    handOver(builder);
    builder = new BatchBuilder();
  }
  handOver(builder);
  post({ done: true });
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  post({ inputError: error.message });
}
