import type { Tokens } from '../../pricing/tokens.js';
import type { JsonObject } from '../../support/json.js';
import type { TraceBuilder } from '../builder.js';

import type { Call, Client, Source, ThreadInfo, ThreadKind } from '../trace.js';

export interface FormatOptions {
  inputIncludesCache?: boolean;
  /** The file is the only one being read, so there is nothing to fall back on. */
  alone: boolean;
}

export interface FileContext {
  path: string;
  builder: TraceBuilder;
  options: FormatOptions;
}

export interface Line {
  number: number;
  /** The parsed record. */
  whole(): JsonObject;
}

export interface RecordReader {
  /** Whether records of a top-level `type` are needed at all. */
  wants?: (type: string) => boolean;
  /** Beside `wants`, a shortcut past `JSON.parse`. It gets a line as Latin-1, and says whether it dealt with it. */
  take?(text: string, line: Line): boolean;
  /** Lines that are not JSON are expected, and are not counted as broken. */
  mixedWithText?: boolean;
  record(record: JsonObject, line: Line): void;
  onBrokenLine?(lineNumber: number): void;
  finish(): void | Promise<void>;
}

/** A JSON Lines log format. */
export interface Format {
  name: string;
  recognises(record: JsonObject): boolean;
  open(context: FileContext): RecordReader;
}

/** A record that can't be believed. Its line is skipped and counted. */
export class BadRecord extends Error {}

export const MAX_TOKENS_PER_CALL = 20_000_000;
const LAST_SECOND = 2 ** 32 - 1;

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

export function newCall(model: string, tokens: Tokens, time: number, id: number, requestId = 0): Call {
  const { input, cacheRead, cacheWrite5m, cacheWrite1h, output } = tokens;
  return {
    id,
    requestId,
    time,
    model,
    input,
    cacheRead,
    cacheWrite5m,
    cacheWrite1h,
    output,
    flags: 0,
    unloggedOutput: 0,
    tools: 0,
    missReason: 0,
  };
}

export function newThread(kind: ThreadKind, client: Client, source: Source, session = 0): ThreadInfo {
  return { session, kind, client, source, compactions: [], reads: [] };
}

/** A thread that a reader is still adding to. */
export interface Draft {
  info: ThreadInfo;
  calls: Call[];
}
