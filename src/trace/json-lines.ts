import { type JsonObject, parseObject } from '../support/json.js';
import { BadRecord, type Line, type RecordReader } from './formats/format.js';
import type { LineHandler } from './lines.js';
import { scanLine } from './scan.js';

const CARRIAGE_RETURN = 13;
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
    let record: JsonObject | 'unwanted' | undefined;
    if (!this.reader?.shape) {
      record = parseObject(this.text());
      if (record) this.reader ??= this.open(record);
      if (!this.reader) this.unrecognisedBytes += this.text().trim().length;
    }
    const { reader } = this;
    if (reader?.shape) record = scanLine(buffer, this.start, this.end, reader.shape, reader.wants);
    if (record === undefined) this.notJson();
    else if (record !== 'unwanted') this.feed(record);
  }

  tooLong(): void {
    this.number++;
    this.broken();
  }

  whole(): JsonObject {
    return parseObject(this.text()) ?? {};
  }

  private text(): string {
    return this.buffer.toString('utf8', this.start, this.end);
  }

  private notJson(): void {
    const text = this.text().trim();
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

  private feed(record: JsonObject): void {
    try {
      this.reader?.record(record, this);
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      this.broken();
    }
  }
}
