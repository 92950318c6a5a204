const MAX_LINE_BYTES = 64 * 2 ** 20;
const LINE_FEED = 10;

export interface LineHandler {
  line(bytes: Buffer, start: number, end: number): void;
  tooLong(): void;
}

/** Cuts chunks into lines, copying only a line that spans chunks. Only LF ends a line. */
export class LineSplitter {
  private pending: Buffer[] = [];
  private pendingBytes = 0;

  constructor(private readonly handler: LineHandler) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, start)) {
      if (this.pendingBytes > 0 || end - start > MAX_LINE_BYTES) {
        this.hold(chunk.subarray(start, end));
        this.flush();
      } else this.handler.line(chunk, start, end);
      start = end + 1;
    }
    if (start < chunk.length) this.hold(chunk.subarray(start));
  }

  flush(): void {
    const { pending, pendingBytes } = this;
    this.pending = [];
    this.pendingBytes = 0;
    if (pendingBytes > MAX_LINE_BYTES) this.handler.tooLong();
    else if (pendingBytes > 0) this.handler.line(Buffer.concat(pending), 0, pendingBytes);
  }

  private hold(part: Buffer): void {
    this.pendingBytes += part.length;
    if (this.pendingBytes > MAX_LINE_BYTES) this.pending = [];
    else this.pending.push(Buffer.from(part));
  }
}
