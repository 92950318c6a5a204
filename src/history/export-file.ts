import { accessSync, constants, existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Trace } from '../core/trace/trace.js';
import { chunksOf } from '../ingest/chunks.js';
import { TRACE_FORMAT } from '../ingest/export/format.js';
import { prepareExport } from '../ingest/export/prepare.js';
import { traceBytes } from '../ingest/export/write.js';
import { fileError, InputError } from '../support/errors.js';
import { parseObject } from '../support/json.js';
import { realPath } from '../support/output-guard.js';
import { writeFile } from '../support/write-file.js';
import { lockFile } from './file-lock.js';
import { readWithIds } from './reading/read.js';

/** What a file already holds. Anything but a trace is refused, since writing would destroy it. */
async function existingTrace(path: string): Promise<Trace | undefined> {
  if (!existsSync(path) || !statSync(path).isFile()) return undefined;
  for await (const chunk of chunksOf({ path, bytes: 0, named: true })) {
    const [firstLine] = chunk.toString('utf8', 0, 1000).trim().split('\n');
    if (parseObject(firstLine)?.format === TRACE_FORMAT) return readWithIds([path]);
    throw new InputError(
      `${path} exists and is not a compactsim trace, so it was left as it is. Choose another --output.`,
    );
  }
  return undefined;
}

/** Two exports into one file take turns. A device or a pipe holds nothing to lose. */
async function locked(path: string): Promise<() => void> {
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) return () => {};
  try {
    mkdirSync(dirname(path), { recursive: true });
    accessSync(dirname(path), constants.W_OK);
    const unlock = await lockFile(realPath(path));
    if (unlock) return unlock;
  } catch (error) {
    throw fileError('write', path, error);
  }
  throw new InputError(`Another export has been writing ${path} for three minutes. Run again when it has finished.`);
}

/** Writes a history as a trace file, merged with what the file already holds. Returns the whole. */
export async function exportTrace(
  trace: Trace,
  path: string,
  options: { secret(): string; person?: string },
): Promise<Trace> {
  const unlock = await locked(path);
  try {
    const existing = await existingTrace(path);
    if (existing?.threads.length && existing.synthetic !== trace.synthetic)
      throw new InputError(
        `${path} would mix demo data with real work, so it was left as it is. Choose another --output.`,
      );
    const merged = prepareExport(trace, { ...options, existing });
    const bytes = traceBytes(merged);
    writeFile(path, path.endsWith('.gz') ? gzipSync(bytes) : bytes);
    return merged;
  } finally {
    unlock();
  }
}
