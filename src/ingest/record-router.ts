import { entryOf } from '../support/collections.js';
import type { JsonObject } from '../support/json.js';
import { BadRecord, type FileContext, type Line, NotALog, type RecordReader, type RecordSource } from './source.js';

/** Hands each record of a file to its source's reader. Logs that were joined can be in several formats. */
export class RecordRouter {
  /** The reader of the last record. */
  reader: RecordReader | undefined;
  private brokenLines = 0;
  /** Lines that were never meant as records. Only some formats expect them. */
  private textLines = 0;
  private readonly readers = new Map<RecordSource, RecordReader>();

  constructor(
    private readonly sources: readonly RecordSource[],
    private readonly context: FileContext,
  ) {}

  record(record: JsonObject, line: Line): void {
    const { sources, context } = this;
    const source =
      sources.find((one) => one.insists?.(record, context.options)) ??
      (this.reader?.owns?.(record) ? undefined : sources.find((one) => one.recognises(record)));
    if (source) this.reader = entryOf(this.readers, source, () => source.open(context));
    try {
      this.reader?.record(record, line);
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      this.broken(line.number);
    }
  }

  broken(lineNumber: number): void {
    this.brokenLines++;
    this.reader?.onBrokenLine?.(lineNumber);
  }

  text(lineNumber: number): void {
    this.textLines++;
    this.reader?.onBrokenLine?.(lineNumber);
  }

  /** Throws `NotALog` unless some reader found its own format. */
  async finish(): Promise<void> {
    const readers = [...this.readers.values()];
    const refusals: NotALog[] = [];
    for (const reader of readers) {
      try {
        await reader.finish();
      } catch (error) {
        if (!(error instanceof NotALog)) throw error;
        refusals.push(error);
      }
    }
    if (refusals.length === readers.length) throw refusals.find(({ message }) => message) ?? new NotALog();
    const expectsText = readers.some(({ mixedWithText }) => mixedWithText);
    this.context.builder.skipped.brokenLines += this.brokenLines + (expectsText ? 0 : this.textLines);
  }
}
