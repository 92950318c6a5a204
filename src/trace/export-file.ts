import { existsSync, statSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { InputError } from '../support/errors.js';
import { parseObject } from '../support/json.js';
import { writeFile } from '../support/write-file.js';
import { chunksOf } from './chunks.js';
import { prepareExport, traceLines } from './export.js';
import { TRACE_FORMAT } from './export-format.js';
import { readWithIds } from './read.js';
import type { Trace } from './trace.js';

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

/** As bytes, since a large team's trace is longer than a string can be. */
export function traceBytes(prepared: Trace): Buffer {
  return Buffer.concat(Array.from(traceLines(prepared), (line) => Buffer.from(`${line}\n`)));
}

const stampOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.mtimeMs;

/** Writes a history as a trace file, merged with what the file already holds. Returns the whole. */
export async function exportTrace(trace: Trace, path: string, person?: string): Promise<Trace> {
  const stamp = stampOf(path);
  const existing = await existingTrace(path);
  if (existing?.threads.length && existing.synthetic !== trace.synthetic) {
    throw new InputError(
      `${path} would mix demo data with real work, so it was left as it is. Choose another --output.`,
    );
  }
  const merged = prepareExport(trace, { person, existing });
  const bytes = traceBytes(merged);
  if (existing && stampOf(path) !== stamp)
    throw new InputError(`${path} changed during the export, so it was left as it is. Run again.`);
  writeFile(path, path.endsWith('.gz') ? gzipSync(bytes) : bytes);
  return merged;
}
