import { closeSync, createReadStream, fstatSync, openSync, readSync } from 'node:fs';
import { InputError } from '../support/errors.js';
import { type LogFile, STDIN } from './discover.js';
import type { Chunks } from './source.js';

const CHUNK_BYTES = 1 << 19;
const MAX_WHOLE_BYTES = 500e6;
const ZSTD_PIECE_BYTES = 4096;

/** One buffer serves file after file, since a fresh one costs more than reading into it. */
let spare: Buffer | undefined;

/** Reads up to the size that the file had when opened, so that a growing log still ends. */
function* fileChunks(path: string): Generator<Buffer> {
  const descriptor = openSync(path, 'r');
  const buffer = spare ?? Buffer.allocUnsafeSlow(CHUNK_BYTES);
  spare = undefined;
  try {
    for (let left = fstatSync(descriptor).size; left > 0; ) {
      const length = readSync(descriptor, buffer, 0, Math.min(left, CHUNK_BYTES), null);
      if (length === 0) return;
      left -= length;
      yield buffer.subarray(0, length);
    }
  } finally {
    spare = buffer;
    closeSync(descriptor);
  }
}

async function* copies(first: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield Buffer.from(first);
  for await (const chunk of rest) yield Buffer.from(chunk);
}

async function collect(path: string, chunks: Chunks): Promise<Buffer> {
  const parts: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > MAX_WHOLE_BYTES) {
      throw new InputError(`${path} is over the 500 MB limit for UTF-16 logs. Save it as UTF-8.`);
    }
    parts.push(Buffer.from(chunk));
  }
  return Buffer.concat(parts);
}

/** Codex can compress its older rollouts this way. */
async function* unzstd(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const ready: Buffer[] = [];
  const { Decompress } = await import('fzstd');
  const stream = new Decompress((bytes) => ready.push(Buffer.from(bytes)));
  for await (const chunk of chunks) {
    // Small pieces bound what one push can expand to.
    for (let start = 0; start < chunk.length; start += ZSTD_PIECE_BYTES) {
      stream.push(chunk.subarray(start, start + ZSTD_PIECE_BYTES));
      yield* ready.splice(0);
    }
  }
  stream.push(new Uint8Array(), true);
  yield* ready;
}

async function* rawChunks({ path, piped }: LogFile): AsyncGenerator<Buffer> {
  if (path === STDIN) yield* process.stdin;
  else yield* piped ? createReadStream(path) : fileChunks(path);
}

/** A log's content as UTF-8, however it was stored. A chunk is valid only until the next is asked for. */
export async function* chunksOf(file: LogFile): AsyncGenerator<Buffer> {
  const raw = rawChunks(file);
  try {
    const { value: first, done } = await raw.next();
    if (done) return;
    const magic = first.length >= 2 ? first.readUInt16BE(0) : 0;
    if (magic === 0x1f8b) {
      const [{ pipeline }, { createGunzip }] = await Promise.all([import('node:stream'), import('node:zlib')]);
      // A failure destroys the stream that is returned, so it surfaces in the loop over it.
      yield* pipeline(copies(first, raw), createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
    } else if (magic === 0x28b5) {
      yield* unzstd(copies(first, raw));
    } else if (magic === 0xfffe || magic === 0xfeff) {
      // Windows PowerShell redirects output as UTF-16.
      const { decodeText } = await import('../support/read-text.js');
      const whole = Buffer.from(decodeText(await collect(file.path, copies(first, raw))));
      for (let start = 0; start < whole.length; start += CHUNK_BYTES) yield whole.subarray(start, start + CHUNK_BYTES);
    } else {
      yield first;
      yield* raw;
    }
  } finally {
    await raw.return(undefined);
  }
}
