import { errorCode, fileError, InputError } from '../support/errors.js';
import type { TraceBuilder } from './builder.js';
import { chunksOf, collect } from './chunks.js';
import type { LogFile } from './discover.js';
import type { FormatOptions } from './formats/format.js';
import { JSON_FORMATS, KNOWN_FORMATS } from './formats/index.js';
import { looksLikeTable } from './formats/table-columns.js';
import { JsonLines } from './json-lines.js';
import { LineSplitter } from './lines.js';

/** A file found in a folder is given up on after this much that no format recognises. */
const MAX_UNRECOGNISED_BYTES = 4e6;
/** Other files share folders with logs, so only these are worth a note when they are not recognised. */
const EXPECTED_TO_BE_A_LOG = /\.(jsonl|ndjson|csv)(\.gz|\.zst)?$/i;

async function* startingWith(first: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield first;
  yield* rest;
}

/** False when the content is in no known format. */
async function readContent(file: LogFile, builder: TraceBuilder, options: FormatOptions): Promise<boolean> {
  const context = { path: file.path, builder, options };
  const lines = new JsonLines((record) => JSON_FORMATS.find((format) => format.recognises(record))?.open(context));
  const splitter = new LineSplitter(lines);
  const chunks = chunksOf(file);
  let first = true;
  try {
    for await (const chunk of chunks) {
      if (first && looksLikeTable(chunk)) {
        const bytes = await collect(file.path, startingWith(chunk, chunks));
        return (await import('./formats/csv.js')).readCsv(bytes, context);
      }
      first = false;
      splitter.push(chunk);
      if (!lines.reader && !file.named && lines.unrecognisedBytes > MAX_UNRECOGNISED_BYTES) return false;
    }
  } catch (error) {
    // A compressed log that is still being written ends abruptly, and what came before is good.
    if (errorCode(error) !== 'Z_BUF_ERROR' || !lines.reader) throw error;
    lines.brokenLines++;
  }
  splitter.flush();
  if (!lines.reader) return lines.unrecognisedBytes + lines.brokenLines === 0;
  await lines.reader.finish();
  builder.skipped.brokenLines += lines.brokenLines + (lines.reader.mixedWithText ? 0 : lines.textLines);
  return true;
}

/** Adds one file's threads to the builder, or notes why it could not. */
export async function readFile(file: LogFile, builder: TraceBuilder, options: FormatOptions): Promise<void> {
  try {
    if (await readContent(file, builder, options)) return;
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    if (file.named && options.alone) throw fileError('read', file.path, error);
    builder.skipped.unreadableFiles.push(file.path);
    return;
  }
  if (file.named && options.alone) {
    throw new InputError(`${file.path} is in no known format. The known formats are: ${KNOWN_FORMATS}.`);
  }
  if (file.named || EXPECTED_TO_BE_A_LOG.test(file.path)) builder.skipped.unknownFiles.push(file.path);
}
