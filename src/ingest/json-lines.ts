import { type JsonObject, parseObject } from '../support/json.js';
import { leadingText } from './json-patterns.js';
import type { LineHandler } from './lines.js';
import type { RecordRouter } from './record-router.js';
import { BadRecord, type Line, type RecordReader } from './source.js';

const CARRIAGE_RETURN = 13;
const CLOSING_BRACE = 125;
const LEADING_TYPE = leadingText('type');
const HEAD_BYTES = 448;
const TAIL_BYTES = 640;
/** Up to this size, copying a line once is cheaper than copying its head and then, perhaps, all of it. */
const SHORT_LINE_BYTES = 2048;
/** Matching a longer line could overflow the stack of the pattern. */
const MAX_MATCHED_BYTES = 1e6;
const BYTE_ORDER_MARK = 0xefbbbf;

/** Turns lines into records, and parses only those that a reader needs whole. */
export class JsonLines implements LineHandler, Line {
  unrecognisedBytes = 0;
  number = 0;
  private buffer: Buffer = Buffer.alloc(0);
  private start = 0;
  private end = 0;

  constructor(
    private readonly router: RecordRouter,
    private readonly onText: (text: string, lineNumber: number) => void = () => {},
  ) {}

  line(buffer: Buffer, start: number, end: number): void {
    this.number++;
    this.buffer = buffer;
    // Files that were joined have a mark at the start of each part.
    this.start =
      buffer[start] === 0xef && end - start >= 3 && buffer.readUIntBE(start, 3) === BYTE_ORDER_MARK ? start + 3 : start;
    this.end = end > start && buffer[end - 1] === CARRIAGE_RETURN ? end - 1 : end;
    const { reader } = this.router;
    try {
      if (!reader || !this.passedQuickly(reader)) this.parse();
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      this.router.broken(this.number);
    }
  }

  tooLong(): void {
    this.router.broken(++this.number);
  }

  startsWith(text: string): boolean {
    for (let i = text.length - 1; i >= 0; i--) if (this.buffer[this.start + i] !== text.charCodeAt(i)) return false;
    return true;
  }

  tail(): string {
    return this.buffer.toString('latin1', Math.max(this.start, this.end - TAIL_BYTES), this.end);
  }

  whole(): JsonObject {
    return parseObject(this.text()) ?? {};
  }

  /** Most of a log is records that hold no usage, and they are passed over on their first bytes. */
  private passedQuickly(reader: RecordReader): boolean {
    const { buffer, start, end } = this;
    // A line that was cut short has to be parsed, to be counted as broken.
    if (!reader.skips || buffer[end - 1] !== CLOSING_BRACE) return false;
    const isShort = end - start <= SHORT_LINE_BYTES;
    const head = buffer.toString('latin1', start, isShort ? end : start + HEAD_BYTES);
    const found = LEADING_TYPE.exec(head);
    if (found?.[1] !== undefined && reader.skips(found[1], this, head, found[0].length)) return true;
    if (!reader.take || end - start > MAX_MATCHED_BYTES) return false;
    return reader.take(isShort ? head : buffer.toString('latin1', start, end), this);
  }

  private parse(): void {
    const text = this.text();
    const record = parseObject(text);
    if (record) this.router.record(record, this);
    else this.notJson(text.trim());
    if (!this.router.reader) this.unrecognisedBytes += text.trim().length;
  }

  private text(): string {
    return this.buffer.toString('utf8', this.start, this.end);
  }

  private notJson(text: string): void {
    if (text.startsWith('{')) this.router.broken(this.number);
    else if (text !== '') {
      this.onText(text, this.number);
      this.router.text(this.number);
    }
  }
}
