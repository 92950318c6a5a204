import { crc32, gunzipSync, gzipSync } from 'node:zlib';
import { CLIENTS } from '../../clients/index.js';
import { TraceBuilder } from '../../core/trace/builder.js';
import type { LogKind, ThreadInputs, Trace } from '../../core/trace/trace.js';
import { InputError } from '../../support/errors.js';
import { parseObject } from '../../support/json.js';

const FORMAT = 'compactsim-kept';
const VERSION = 1;
const ARRAYS = { Float64Array, Float32Array, Uint32Array, Int32Array, Uint16Array, Int16Array, Uint8Array, Int8Array };
const LOG_KINDS = new Map(CLIENTS.flatMap(({ logs }) => logs).map((log) => [`${log.client} ${log.name}`, log]));

/** A file that has passed its checksum, and is still compressed. */
export interface KeptFile {
  path: string;
  /** The log that it is a copy of, unless it holds several. */
  logPath?: string;
  /** The trace without its calls, the calls as columns, and what came into each thread's context. */
  sections: Buffer[];
}

interface Contents {
  trace: Omit<Trace, 'calls'>;
  rows: number;
  columns: [name: string, type: keyof typeof ARRAYS][];
}

const newerRelease = (path: string): InputError =>
  new InputError(`${path} was kept by a newer compactsim, and was left as it is. Upgrade compactsim to read it.`);

/** Fields and columns are stored by name, so a new optional one needs no change here, and no new version. */
export function keptBytes({ calls, ...trace }: Trace, logPath?: string): Buffer {
  const columns: [string, ArrayBufferView][] = Object.entries(calls);
  const contents = {
    trace: { ...trace, threads: trace.threads.map((thread) => ({ ...thread, inputs: undefined })) },
    rows: calls.time.length,
    columns: columns.map(([name, column]) => [name, column.constructor.name]),
  };
  const sections = [
    JSON.stringify(contents, (key, value) => (key === 'log' ? { client: value.client, name: value.name } : value)),
    Buffer.concat(columns.map(([, { buffer, byteOffset, byteLength }]) => Buffer.from(buffer, byteOffset, byteLength))),
    JSON.stringify(trace.threads.map(({ inputs }) => inputs)),
  ].map((section) => gzipSync(section));
  const body = Buffer.concat(sections);
  const sizes = sections.map(({ length }) => length);
  const header = { format: FORMAT, version: VERSION, logPath, sizes, crc32: crc32(body, crc32(`${logPath} ${sizes}`)) };
  return Buffer.concat([Buffer.from(`${JSON.stringify(header)}\n`), body]);
}

/** Undefined if the bytes are damaged. */
export function checkedFile(path: string, bytes: Buffer): KeptFile | undefined {
  let offset = bytes.indexOf('\n') + 1;
  const { format, version, logPath, sizes, crc32: checksum } = parseObject(bytes.toString('utf8', 0, offset)) ?? {};
  if (format === FORMAT && Number(version) > VERSION) throw newerRelease(path);
  if (format !== FORMAT || version !== VERSION || !Array.isArray(sizes)) return undefined;
  if (crc32(bytes.subarray(offset), crc32(`${logPath} ${sizes}`)) !== checksum) return undefined;
  const sections = sizes.map((size) => {
    offset += size;
    return bytes.subarray(offset - size, offset);
  });
  return { path, logPath: logPath as string | undefined, sections };
}

/** A column that the file lacks is all zeros, which means unknown. */
export function traceIn({ path, sections }: KeptFile, withInputs: boolean): Trace {
  const { trace, rows, columns }: Contents = JSON.parse(gunzipSync(sections[0]).toString());
  const empty = new TraceBuilder().snapshot();
  const calls = { ...empty.calls };
  for (const name of Object.keys(calls)) Object.assign(calls, { [name]: new Uint8Array(rows) });
  const bytes = gunzipSync(sections[1]);
  let offset = 0;
  for (const [name, type] of columns) {
    const column = new ARRAYS[type](rows);
    offset += bytes.copy(Buffer.from(column.buffer), 0, offset);
    Object.assign(calls, { [name]: column });
  }
  const kindOf = ({ client, name }: LogKind): LogKind => {
    const kind = LOG_KINDS.get(`${client} ${name}`);
    if (!kind) throw newerRelease(path);
    return kind;
  };
  for (const part of [...trace.threads, ...trace.totals]) part.log = kindOf(part.log);
  const inputs: (ThreadInputs | null)[] = withInputs ? JSON.parse(gunzipSync(sections[2]).toString()) : [];
  for (const [i, thread] of trace.threads.entries()) thread.inputs = inputs[i] ?? undefined;
  return { ...empty, ...trace, calls };
}
