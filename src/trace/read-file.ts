import { errorCode, fileError, InputError } from '../support/errors.js';
import { type JsonObject, parseObject } from '../support/json.js';
import type { TraceBuilder } from './builder.js';
import { chunksOf, collect } from './chunks.js';
import type { LogFile } from './discover.js';
import { BadRecord, type FormatOptions, type Line, type RecordReader } from './formats/format.js';
import { JSON_FORMATS, KNOWN_FORMATS } from './formats/index.js';
import { looksLikeTable } from './formats/table-columns.js';
import { leadingType } from './leading-type.js';
import { type LineHandler, LineSplitter } from './lines.js';

const OPENING_BRACE = 123;
const CARRIAGE_RETURN = 13;
/** A file found in a folder is given up on after this much that no format recognises. */
const MAX_UNRECOGNISED_BYTES = 4e6;
/** Other files share folders with logs, so only these are worth a note when they are not recognised. */
const EXPECTED_TO_BE_A_LOG = /\.(jsonl|ndjson|csv)(\.gz|\.zst)?$/i;

/** Recognises a JSON Lines file by its first telling record, and feeds that format's reader. */
class JsonLines implements LineHandler, Line {
  reader: RecordReader | undefined;
  brokenLines = 0;
  unrecognisedBytes = 0;
  number = 0;
  bytes = 0;
  private buffer: Buffer = Buffer.alloc(0);
  private start = 0;
  private readonly open: (record: JsonObject) => RecordReader | undefined;

  constructor(open: (record: JsonObject) => RecordReader | undefined) {
    this.open = open;
  }

  line(buffer: Buffer, start: number, lineEnd: number): void {
    const end = buffer[lineEnd - 1] === CARRIAGE_RETURN ? lineEnd - 1 : lineEnd;
    this.number++;
    if (end <= start) return;
    const wants = this.reader?.wants;
    const type = wants && leadingType(buffer, start, end);
    if (type && !wants(type)) return;

    this.buffer = buffer;
    this.start = start;
    this.bytes = end - start;
    // Latin-1 decodes several times faster than UTF-8, and changes neither structure, numbers nor ids.
    const quick = wants && buffer[start] === OPENING_BRACE;
    const text = quick ? buffer.toString('latin1', start, end) : this.text();
    if (text === '') return;
    const record = text[0] === '{' ? parseObject(text) : undefined;
    if (record) this.reader ??= this.open(record);
    if (!this.reader) this.unrecognisedBytes += this.bytes;
    if (record) this.feed(record);
    else this.broken(text[0] === '{');
  }

  tooLong(): void {
    this.number++;
    this.broken(true);
  }

  decoded(): JsonObject {
    return parseObject(this.text()) ?? {};
  }

  private text(): string {
    // Trimming also drops a byte order mark.
    return this.buffer.toString('utf8', this.start, this.start + this.bytes).trim();
  }

  private broken(meantAsRecord: boolean): void {
    if (meantAsRecord || !this.reader?.mixedWithText) this.brokenLines++;
    this.reader?.onBrokenLine?.(this.number);
  }

  private feed(record: JsonObject): void {
    try {
      this.reader?.record(record, this);
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      this.broken(true);
    }
  }
}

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
  builder.skipped.brokenLines += lines.brokenLines;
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
