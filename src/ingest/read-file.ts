import type { TraceBuilder } from '../core/trace/builder.js';
import { errorCode, fileError, InputError } from '../support/errors.js';
import { chunksOf } from './chunks.js';
import type { LogFile } from './discover.js';
import { JsonLines } from './json-lines.js';
import { LineSplitter } from './lines.js';
import type { SourceOptions } from './options.js';
import { RecordRouter } from './record-router.js';
import { type Chunks, type FileContext, type FileSource, NotALog, type Source, Unreadable } from './source.js';

export interface FileOptions extends SourceOptions {
  /** The file is the only one being read, so there is nothing to fall back on. */
  alone: boolean;
}

export interface SkippedFile {
  path: string;
  reason: string;
  /** It is a client's log, and the reason quotes nothing from it. */
  isKnownLog: boolean;
}

interface FileOutcome {
  /** Reading the same bytes again would give the same result and no warning, so it can be cached. */
  isRepeatable: boolean;
  skipped?: SkippedFile;
}

/** A file found in a folder is given up on after this much that no format recognises. */
const MAX_UNRECOGNISED_BYTES = 4e6;
/** Other files share folders with logs, so only these are worth a note when they are not recognised. */
const EXPECTED_TO_BE_A_LOG = /\.(jsonl|ndjson|csv)(\.gz|\.zst)?$/i;
/** A list of objects, or an object whose first line holds no whole member. */
const JSON_DOCUMENT = /^\uFEFF?\s*(?:(\[)\s*[{\]]|\{\s*\n|\{\s*"\w+"\s*:\s*[[{]\s*\n)/;

const isFileSource = (source: Source): source is FileSource => 'claims' in source;

async function* startingWith(first: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield first;
  yield* rest;
}

/** False for a file with nothing in it. */
async function readLines(chunks: Chunks, lines: JsonLines, router: RecordRouter, named: boolean): Promise<boolean> {
  const splitter = new LineSplitter(lines);
  try {
    for await (const chunk of chunks) {
      splitter.push(chunk);
      if (!router.reader && !named && lines.unrecognisedBytes > MAX_UNRECOGNISED_BYTES) throw new NotALog();
    }
  } catch (error) {
    // A compressed log that is still being written ends abruptly, and what came before is good.
    if (errorCode(error) !== 'Z_BUF_ERROR' || !router.reader) throw error;
    router.broken(lines.number + 1);
  }
  splitter.flush();
  return router.reader !== undefined || lines.unrecognisedBytes > 0;
}

/** Gives the source that claimed the file, if one did. */
async function readContent(
  file: LogFile,
  sources: readonly Source[],
  context: FileContext,
): Promise<FileSource | undefined> {
  const rest = chunksOf(file);
  try {
    const { value: head, done } = await rest.next();
    if (done) return undefined;
    const chunks = startingWith(head, rest);
    const sourceFor = (bytes: Buffer): FileSource | undefined =>
      sources.filter(isFileSource).find((source) => source.claims(bytes, context));
    const fileSource = sourceFor(head);
    if (fileSource) {
      await fileSource.read(chunks, context);
      return fileSource;
    }

    const recordSources = sources.filter((source) => 'recognises' in source);
    const router = new RecordRouter(recordSources, context);
    const document = JSON_DOCUMENT.exec(head.toString('utf8', 0, 200));
    const lines = new JsonLines(router, (text, lineNumber) => {
      if (router.reader && (/^\[\s*(\{"|$)/.test(text) || sourceFor(Buffer.from(text))))
        throw new InputError(
          `${file.path}:${lineNumber}: a table or list was joined to JSON Lines. Name each as a file of its own.`,
        );
    });
    if (document) {
      const { readJsonDocument } = await import('./json-document.js');
      await readJsonDocument(chunks, router, { path: file.path, isList: document[1] !== undefined });
    } else if (!(await readLines(chunks, lines, router, file.named))) return undefined;
    await router.finish();
    return undefined;
  } finally {
    await rest.return(undefined);
  }
}

/** Gives a function that takes back whatever is added to the builder from now on. */
function checkpoint(builder: TraceBuilder): () => void {
  const { length, synthetic, threads, totals, meterLogs, limitFits, skipped } = builder;
  const lists = [threads, totals, meterLogs, limitFits];
  const [lengths, brokenLines] = [lists.map((list) => list.length), skipped.brokenLines];
  return () => {
    Object.assign(builder, { length, synthetic });
    for (const [i, list] of lists.entries()) list.length = lengths[i];
    skipped.brokenLines = brokenLines;
  };
}

/** The error for a file that the user named, when nothing else is being read. */
function refusalOf(path: string, error: unknown, sources: readonly Source[]): InputError {
  if (!(error instanceof NotALog)) return fileError('read', path, error);
  const titles = sources.map(({ title }) => title).join('; ');
  const message = error.message
    ? `${path}${error.line ? `:${error.line}` : ''}: ${error.message}.`
    : `${path} is in no format that compactsim reads. Those are: ${titles}. For any other log of calls, name its fields with --columns.`;
  return new InputError(message, { cause: error });
}

/** An error's message without the file's path, which is not shown everywhere. */
function reasonOf(path: string, error: unknown): string {
  if (error instanceof NotALog) return error.message || 'it is in no format that compactsim reads';
  return fileError('read', path, error)
    .message.replace(`Cannot read ${path}: `, '')
    .replace(`${path}: `, '')
    .replace(`${path}:`, 'line ')
    .replaceAll(path, 'it')
    .replace(/\.$/, '');
}

/** Adds all of one file's threads to the builder, or none of them. Only a file that the user named can stop the run. */
export async function readFile(
  file: LogFile,
  sources: readonly Source[],
  builder: TraceBuilder,
  options: FileOptions,
): Promise<FileOutcome> {
  const { path, named } = file;
  const rollBack = checkpoint(builder);
  try {
    return { isRepeatable: !(await readContent(file, sources, { path, builder, options }))?.isLive };
  } catch (error) {
    const isUnknown = error instanceof NotALog;
    if (named) {
      if (!isUnknown && !(error instanceof Unreadable) && errorCode(error) === undefined) throw error;
      if (options.alone) throw refusalOf(path, error, sources);
    }
    // A message that names no file is about the options or the whole history, and no skip would help.
    if (error instanceof InputError && !error.message.includes(path)) throw error;
    rollBack();
    if (isUnknown && !named && !EXPECTED_TO_BE_A_LOG.test(path)) return { isRepeatable: true };
    const reason = reasonOf(path, error);
    builder.skipped[isUnknown ? 'unknownFiles' : 'unreadableFiles'].push(`${path} (${reason})`);
    return { isRepeatable: false, skipped: { path, reason, isKnownLog: error instanceof Unreadable } };
  }
}
