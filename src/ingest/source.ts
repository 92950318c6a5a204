import type { TraceBuilder } from '../core/trace/builder.js';
import { LAST_SECOND, MAX_TOKENS_PER_CALL } from '../core/trace/trace.js';
import type { JsonObject } from '../support/json.js';
import type { SourceOptions } from './options.js';

export interface FileContext {
  path: string;
  builder: TraceBuilder;
  options: SourceOptions;
}

export interface Line {
  number: number;

  startsWith(text: string): boolean;
  /** Its last few hundred bytes, as Latin-1. */
  tail(): string;
  /** The parsed record. */
  whole(): JsonObject;
}

export interface RecordReader {
  /** Whether a record is this reader's, even if another source would take it. */
  owns?(record: JsonObject): boolean;
  /** Whether records of a top-level `type` are the client's and of no use, so that they need no parsing. `head` is the start of the line, and its type ends at `afterType`. */
  skips?(type: string, line: Line, head: string, afterType: number): boolean;
  /** Beside `skips`, a shortcut past `JSON.parse`. It gets a line as Latin-1, and says whether it dealt with it. */
  take?(text: string, line: Line): boolean;
  /** Lines that are not JSON are expected, and are not counted as broken. */
  mixedWithText?: boolean;
  record(record: JsonObject, line: Line): void;
  onBrokenLine?(lineNumber: number): void;
  /** Throws `NotALog` if the records only looked like this source's. */
  finish(): void | Promise<void>;
}

/** A log made of JSON records, whether they come a line each or in one document. */
export interface RecordSource {
  title: string;
  recognises(record: JsonObject): boolean;
  /** Whether the options give it a record that another source would take. */
  insists?(record: JsonObject, options: SourceOptions): boolean;
  open(context: FileContext): RecordReader;
}

export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

/** A log of any other shape. */
export interface FileSource {
  title: string;
  /** Other files hold part of it, so its own size and time don't show whether it changed. */
  isLive?: boolean;
  claims(head: Buffer, context: FileContext): boolean;
  read(chunks: Chunks, context: FileContext): Promise<void>;
}

export type Source = RecordSource | FileSource;

/** A file that holds no log that can be read. The message, if there is one, says what it lacks. */
export class NotALog extends Error {
  readonly line: number | undefined;

  constructor(lack = '', line?: number) {
    super(lack);
    this.line = line;
  }
}

/** A log in a known format that can't be read here. The message says why, and what to do. */
export class Unreadable extends Error {}

/** A record with invalid values. Its line is skipped and counted. */
export class BadRecord extends Error {}

export function tokenCount(value: unknown, most = MAX_TOKENS_PER_CALL): number {
  if (value === undefined || value === null) return 0;
  if (typeof value !== 'number' || !Number.isInteger(value) || value < 0 || value > most) throw new BadRecord();
  return value;
}

/** A size that is only a hint, so a bad one is dropped and its record kept. */
export function sizeHint(value: unknown): number | undefined {
  return typeof value === 'number' && value >= 1 && value <= MAX_TOKENS_PER_CALL ? Math.round(value) : undefined;
}

export function durationOf(milliseconds: unknown): number | undefined {
  const known = sizeHint(milliseconds);
  return known === undefined ? undefined : Math.round(known / 1000);
}

/** Whole seconds since 1970, or 0 for a time that is missing or absurd. */
export function epochSeconds(milliseconds: number): number {
  const seconds = Math.floor(milliseconds / 1000);
  return seconds > 0 && seconds <= LAST_SECOND ? seconds : 0;
}

export function timeOf(timestamp: unknown): number {
  return typeof timestamp === 'string' ? epochSeconds(Date.parse(timestamp)) : 0;
}

/** Only a version number is kept, so that no other text can reach a report through this field. */
export function versionOf(value: unknown): string | undefined {
  return typeof value === 'string' ? /^\d{1,4}\.\d{1,4}\.\d{1,5}/.exec(value)?.[0] : undefined;
}
