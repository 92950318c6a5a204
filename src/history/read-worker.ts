import { parentPort, workerData } from 'node:worker_threads';
import { SOURCES } from '../clients/index.js';
import { TraceBuilder } from '../core/trace/builder.js';
import type { Call, ThreadInfo } from '../core/trace/trace.js';
import { type FileQueue, takeFiles, type WorkerMessage } from '../ingest/file-queue.js';
import { readFile } from '../ingest/read-file.js';
import { InputError } from '../support/errors.js';

/** Handing over in parts keeps a second copy of a large history out of memory. */
const CALLS_PER_PART = 16_000;

const queue: FileQueue = workerData;
const post = (message: WorkerMessage, moved: ArrayBuffer[] = []): void => parentPort?.postMessage(message, moved);

class HandingBuilder extends TraceBuilder {
  override addThread(info: ThreadInfo, calls: readonly Call[]): void {
    super.addThread(info, calls);
    if (this.length >= CALLS_PER_PART) this.handOver();
  }

  handOver(): void {
    const part = this.snapshot();
    post(
      { part },
      Object.values(part.calls).map((column) => column.buffer),
    );
    this.clear();
  }
}

try {
  const builder = new HandingBuilder();
  for (const file of takeFiles(queue)) await readFile(file, SOURCES, builder, queue.options);
  builder.handOver();
  post({ done: true });
} catch (error) {
  if (!(error instanceof InputError)) throw error;
  post({ inputError: error.message });
}
