import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DefaultSerializer, deserialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import { sum } from 'd3-array';
import envPaths from 'env-paths';
import { DAY_SECONDS } from '../support/time.js';
import { type Batch, type BatchBuilder, runsOf } from './batch.js';
import type { LogFile } from './discover.js';
import type { FileOptions } from './read-file.js';

/** Our version and a hash of our code, so that a cache written by another build is never used. */
declare const COMPACTSIM_BUILD: string;

/** A smaller history is read about as fast as its cache would be. */
const LEAST_BYTES = 16e6;
/** Writing the cache takes about as long as reading this share of the logs. */
const SHARE_WORTH_WRITING = 0.01;
const KEPT_MILLISECONDS = 30 * DAY_SECONDS * 1000;
const CHECKSUM_BYTES = 4;
const ENTRY_NAME = /^([0-9a-f]{32})\./;
const OWNER_ONLY = { folder: 0o700, file: 0o600 };

type Kind = 'batches' | 'logs';

/** The cache only saves time, so no failure of it stops a run. */
async function attempt<Result>(work: () => Result | Promise<Result>): Promise<Result | undefined> {
  try {
    return await work();
  } catch {
    return undefined;
  }
}

function withChecksum(value: unknown): Buffer {
  const serializer = new DefaultSerializer();
  serializer.writeHeader();
  serializer.writeValue({ build: COMPACTSIM_BUILD, value });
  serializer.writeRawBytes(Buffer.alloc(CHECKSUM_BYTES));
  const bytes = serializer.releaseBuffer();
  bytes.writeUInt32BE(crc32(bytes.subarray(0, -CHECKSUM_BYTES)), bytes.length - CHECKSUM_BYTES);
  return bytes;
}

function readIfIntact<Value>(bytes: Buffer): Value | undefined {
  const body = bytes.subarray(0, -CHECKSUM_BYTES);
  if (crc32(body) !== bytes.readUInt32BE(body.length)) return undefined;
  const { build, value } = deserialize(body);
  return build === COMPACTSIM_BUILD ? value : undefined;
}

/**
 * What each file of one history gave when it was last read, with no text. `NAME.batches` holds that, and
 * `NAME.logs` lists the files, so that a run on another history can tell when they are gone.
 */
export class ReadCache {
  private readonly folder = envPaths('compactsim', { suffix: '' }).cache;
  private readonly name: string;
  private isOutdated = false;
  private unread: readonly LogFile[] = [];

  constructor(
    places: readonly string[],
    private readonly files: readonly LogFile[],
    options: FileOptions,
  ) {
    this.name = createHash('sha256')
      .update(JSON.stringify([places.toSorted(), options]))
      .digest('hex')
      .slice(0, 32);
  }

  /** Adds the files that have not changed, and gives those that have to be read. */
  async loadInto(builder: BatchBuilder): Promise<readonly LogFile[]> {
    const stored = await this.stored<Batch[]>('batches');
    const stamps = new Map(this.files.map(({ path, stamp }) => [path, stamp]));
    const batches = (stored ?? []).flatMap((batch) => runsOf(batch, ({ path, stamp }) => stamps.get(path) === stamp));
    const known = new Set(batches.flatMap(({ files }) => files.map(({ path }) => path)));
    this.isOutdated = !stored || stored.some(({ files }) => files.some(({ path }) => !stamps.has(path)));
    this.unread = this.files.filter(({ path }) => !known.has(path));
    for (const batch of batches) builder.addBatch(batch);
    return this.unread;
  }

  async save(whole: Batch): Promise<void> {
    const bytes = sum(this.files, (file) => file.bytes);
    const stamped = new Set(whole.files.flatMap(({ path, stamp }) => (stamp === undefined ? [] : path)));
    const newBytes = sum(this.unread, (file) => (stamped.has(file.path) ? file.bytes : 0));
    if (bytes < LEAST_BYTES) await attempt(() => this.remove(this.name));
    else if (this.isOutdated || newBytes > SHARE_WORTH_WRITING * bytes)
      await attempt(async () => {
        await this.write('logs', JSON.stringify([...stamped]));
        await this.write('batches', withChecksum(runsOf(whole)));
      });
    await attempt(() => this.sweep());
  }

  private stored<Value>(kind: Kind): Promise<Value | undefined> {
    return attempt(() => readIfIntact<Value>(readFileSync(this.pathOf(this.name, kind))));
  }

  private async write(kind: Kind, content: string | Buffer): Promise<void> {
    const { default: writeFileAtomic } = await import('write-file-atomic');
    mkdirSync(this.folder, { recursive: true, mode: OWNER_ONLY.folder });
    writeFileAtomic.sync(this.pathOf(this.name, kind), content, { mode: OWNER_ONLY.file, fsync: false });
  }

  /** Drops what is kept of other histories, once it is old or any of their logs is gone. */
  private async sweep(): Promise<void> {
    const names = new Set(readdirSync(this.folder).flatMap((file) => ENTRY_NAME.exec(file)?.[1] ?? []));
    const present = new Set(this.files.map(({ path }) => path));
    const isCurrent = (list: string): boolean =>
      Date.now() - statSync(list).mtimeMs < KEPT_MILLISECONDS &&
      JSON.parse(readFileSync(list, 'utf8')).every((path: string) => present.has(path) || existsSync(path));
    names.delete(this.name);
    for (const name of names) if (!(await attempt(() => isCurrent(this.pathOf(name, 'logs'))))) this.remove(name);
  }

  /** Any file that an interrupted write left goes too. */
  private remove(name: string): void {
    for (const file of readdirSync(this.folder))
      if (file.startsWith(name)) rmSync(join(this.folder, file), { force: true });
  }

  private pathOf(name: string, kind: Kind): string {
    return join(this.folder, `${name}.${kind}`);
  }
}
