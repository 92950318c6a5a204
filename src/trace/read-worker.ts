import { parentPort, workerData } from 'node:worker_threads';
import { InputError } from '../support/errors.js';
import { TraceBuilder } from './builder.js';
import { type FileQueue, takeFiles, type WorkerMessage } from './file-queue.js';
import { readFile } from './read-file.js';

/** Handing over in parts keeps a second copy of a large history out of memory. */
const CALLS_PER_PART = 16_000;

const queue: FileQueue = workerData;
const post = (message: WorkerMessage, moved: ArrayBuffer[] = []): void => parentPort?.postMessage(message, moved);

function handOver(builder: TraceBuilder): TraceBuilder {
  const part = builder.snapshot();
  post(
    { part },
    Object.values(part.calls).map((column) => column.buffer),
  );
  return new TraceBuilder();
}

try {
  let builder = new TraceBuilder();
  for (const file of takeFiles(queue)) {
    await readFile(file, builder, queue.options);
    if (builder.length >= CALLS_PER_PART) builder = handOver(builder);
  }
  handOver(builder);
  post({ done: true });
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  post({ inputError: error.message });
}
