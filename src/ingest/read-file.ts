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

/** A file found in a folder is given up on after this much that no format recognises. */
const MAX_UNRECOGNISED_BYTES = 4e6;
/** Other files share folders with logs, so only these are worth a note when they are not recognised. */
const EXPECTED_TO_BE_A_LOG = /\.(jsonl|ndjson|csv)(\.gz|\.zst)?$/i;
/** A list of objects, or an object whose first line holds no whole member. */
const JSON_DOCUMENT = /^\uFEFF?\s*(?:(\[)\s*[{\]]|\{\s*\n|\{\s*"\w+"\s*:\s*[[{]\s*\n)/;

const isFileSource = (source: Source): source is FileSource => 'claims' in source;

export function titlesOf(sources: readonly Source[]): string {
  return sources.map(({ title }) => title).join('; ');
}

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
    const claimantOf = (bytes: Buffer): FileSource | undefined =>
      sources.filter(isFileSource).find((source) => source.claims(bytes, context));
    const claimant = claimantOf(head);
    if (claimant) {
      await claimant.read(chunks, context);
      return claimant;
    }

    const router = new RecordRouter(
      sources.filter((source) => 'recognises' in source),
      context,
    );
    const document = JSON_DOCUMENT.exec(head.toString('utf8', 0, 200));
    const lines = new JsonLines(router, (text, lineNumber) => {
      if (router.reader && (/^\[\s*(\{"|$)/.test(text) || claimantOf(Buffer.from(text))))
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

/** Adds one file's threads to the builder, or notes why it could not. True if the same bytes will always add the same, and no note. */
export async function readFile(
  file: LogFile,
  sources: readonly Source[],
  builder: TraceBuilder,
  options: FileOptions,
): Promise<boolean> {
  const { path, named } = file;
  try {
    return !(await readContent(file, sources, { path, builder, options }))?.isLive;
  } catch (error) {
    if (error instanceof NotALog) {
      const known = `${path} is in no format that compactsim reads. Those are: ${titlesOf(sources)}. For any other log of calls, name its fields with --columns`;
      if (named && options.alone)
        throw new InputError(
          `${error.message ? `${path}${error.line ? `:${error.line}` : ''}: ${error.message}` : known}.`,
          { cause: error },
        );
      if (!named && !EXPECTED_TO_BE_A_LOG.test(path)) return true;
      builder.skipped.unknownFiles.push(error.message ? `${path} (${error.message})` : path);
      return false;
    }
    if (error instanceof Unreadable) {
      if (named && options.alone) throw new InputError(`Cannot read ${path}: ${error.message}.`);
      builder.skipped.unreadableFiles.push(`${path} (${error.message})`);
      return false;
    }
    if (errorCode(error) === undefined) throw error;
    if (named && options.alone) throw fileError('read', path, error);
    builder.skipped.unreadableFiles.push(path);
    return false;
  }
}
