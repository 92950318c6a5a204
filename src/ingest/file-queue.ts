import type { Batch } from './batch.js';
import type { LogFile } from './discover.js';
import type { FileOptions } from './read-file.js';

/** What every reading thread shares. `counters` lives in shared memory. */
export interface FileQueue {
  files: readonly LogFile[];
  options: FileOptions;
  counters: Int32Array;
}

export type WorkerMessage = { batch: Batch } | { inputError: string } | { done: true };

const NEXT_FILE = 0;
const KILOBYTES_READ = 1;

export function newQueue(files: readonly LogFile[], options: FileOptions): FileQueue {
  return { files, options, counters: new Int32Array(new SharedArrayBuffer(8)) };
}

/** The files that no other thread has taken. */
export function* takeFiles({ files, counters }: FileQueue): Generator<LogFile> {
  const takeNext = (): number => Atomics.add(counters, NEXT_FILE, 1);
  for (let next = takeNext(); next < files.length; next = takeNext()) {
    yield files[next];
    Atomics.add(counters, KILOBYTES_READ, Math.round(files[next].bytes / 1000));
  }
}

export function bytesRead({ counters }: FileQueue): number {
  return Atomics.load(counters, KILOBYTES_READ) * 1000;
}
