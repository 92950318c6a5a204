import { type JsonObject, parseObject } from '../support/json.js';
import { BadRecord, type Line, type RecordReader } from './formats/format.js';
import { leadingMembers } from './json-patterns.js';
import type { LineHandler } from './lines.js';

const CARRIAGE_RETURN = 13;
const CLOSING_BRACE = 125;
const LEADING_TYPE = new RegExp(leadingMembers(String.raw`"type":"([\w-]+)"`));
const HEAD_BYTES = 448;
/** Up to this size, copying a line once is cheaper than copying its head and then, perhaps, all of it. */
const SHORT_LINE_BYTES = 2048;
/** Matching a longer line could overflow the stack of the pattern. */
const MAX_MATCHED_BYTES = 1e6;
const BYTE_ORDER_MARK = 0xefbbbf;

/** Recognises a JSON Lines file by its first telling record, and feeds that format's reader. */
export class JsonLines implements LineHandler, Line {
  reader: RecordReader | undefined;
  brokenLines = 0;
  /** Lines that were never meant as records. Only some formats expect them. */
  textLines = 0;
  unrecognisedBytes = 0;
  number = 0;
  private buffer: Buffer = Buffer.alloc(0);
  private start = 0;
  private end = 0;
  private readonly open: (record: JsonObject) => RecordReader | undefined;

  constructor(open: (record: JsonObject) => RecordReader | undefined) {
    this.open = open;
  }

  line(buffer: Buffer, start: number, end: number): void {
    this.number++;
    this.buffer = buffer;
    // Files that were joined have a mark at the start of each part.
    this.start =
      buffer[start] === 0xef && end - start >= 3 && buffer.readUIntBE(start, 3) === BYTE_ORDER_MARK ? start + 3 : start;
    this.end = end > start && buffer[end - 1] === CARRIAGE_RETURN ? end - 1 : end;
    try {
      if (!this.reader || !this.passedQuickly(this.reader)) this.parse();
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      this.broken();
    }
  }

  tooLong(): void {
    this.number++;
    this.broken();
  }

  whole(): JsonObject {
    return parseObject(this.text()) ?? {};
  }

  /** Most of a log is records that hold no usage, and they are passed over on their first bytes. */
  private passedQuickly(reader: RecordReader): boolean {
    const { buffer, start, end } = this;
    // A line that was cut short has to be parsed, to be counted as broken.
    if (!reader.wants || buffer[end - 1] !== CLOSING_BRACE) return false;
    const isShort = end - start <= SHORT_LINE_BYTES;
    const head = buffer.toString('latin1', start, isShort ? end : start + HEAD_BYTES);
    const type = LEADING_TYPE.exec(head)?.[1];
    if (type !== undefined && !reader.wants(type)) return true;
    if (!reader.take || end - start > MAX_MATCHED_BYTES) return false;
    return reader.take(isShort ? head : buffer.toString('latin1', start, end), this);
  }

  private parse(): void {
    const text = this.text();
    const record = parseObject(text);
    if (record) this.reader ??= this.open(record);
    if (!this.reader) this.unrecognisedBytes += text.trim().length;
    if (record) this.reader?.record(record, this);
    else this.notJson(text.trim());
  }

  private text(): string {
    return this.buffer.toString('utf8', this.start, this.end);
  }

  private notJson(text: string): void {
    if (text.startsWith('{')) this.broken();
    else if (text !== '') {
      this.textLines++;
      this.reader?.onBrokenLine?.(this.number);
    }
  }

  private broken(): void {
    this.brokenLines++;
    this.reader?.onBrokenLine?.(this.number);
  }
}
