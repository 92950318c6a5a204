import { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import Papa from 'papaparse';
import { BadRecord, type Chunks, type FileContext, NotALog } from '../../ingest/source.js';
import { InputError } from '../../support/errors.js';
import { parseObject } from '../../support/json.js';
import { findHeader } from './csv-header.js';
import { type Cells, flattenInto } from './flatten.js';
import { Layouts } from './layouts.js';
import { Table } from './table.js';
import { COUNT_FIELDS, REQUIRED_FIELDS } from './table-fields.js';
import { type Layout, missingMessage } from './table-layout.js';

const JOINED = 'JSON was joined to this table, and has to be a file of its own';
const MAX_ROW_CHARACTERS = 64 * 2 ** 20;

class CsvRows {
  readonly table: Table;
  line: number;
  private readonly path: string;
  private readonly layouts: Layouts;
  private layout: Layout | undefined;
  private lastCount = 0;

  constructor(context: FileContext, linesAbove: number) {
    this.table = new Table(context);
    this.path = context.path;
    this.layouts = new Layouts(context.options.columns);
    this.line = linesAbove;
  }

  /** A bad value stops the read, since a person can mend the cell. */
  add(cells: string[]): void {
    this.line++;
    try {
      if (!this.layout || this.isHeader(cells)) this.readHeader(cells);
      else this.addRow(this.layout, cells);
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
      throw new InputError(`${this.path}:${this.line}: ${error.message}. Fix or remove the row.`);
    }
  }

  /** Tables that were joined repeat their header, perhaps in another order. No header holds a bare number. */
  private isHeader(cells: string[]): boolean {
    return !cells.some((cell) => /^\s*\d/.test(cell)) && this.layouts.of(cells).missing.length === 0;
  }

  private readHeader(cells: string[]): void {
    const layout = this.layouts.of(cells.map((cell) => cell.trim()));
    const hasJson = layout.names.some(
      (name) => /usage|metadata|attributes|response/i.test(name) && !name.includes('.'),
    );
    const missing = layout.missing.filter((name) => !hasJson || name === 'session' || name === 'time');
    if (missing.length > 0) throw new NotALog(missingMessage(missing, 'column'), this.line);
    this.layout = layout;
    this.lastCount = Math.max(...COUNT_FIELDS.map((field) => layout.at[field] ?? 0));
  }

  private addRow(layout: Layout, cells: string[]): void {
    const { names, at } = layout;
    if (cells[0].startsWith('{"') && !parseObject(cells[0])) throw new BadRecord(JOINED);
    // Empty rows and a closing row of totals are no calls.
    if (!cells[at.model ?? -1]?.trim() && !cells[at.time ?? -1]?.trim()) return;
    if (
      cells.length <= this.lastCount ||
      (cells.length > names.length && cells.slice(names.length).some((cell) => cell.trim()))
    )
      throw new BadRecord(
        `this row has ${cells.length} values and the header has ${names.length}, perhaps from an unquoted separator`,
      );
    if (layout.missing.length === 0 && !cells.some((cell) => cell.startsWith('{')))
      this.table.add(layout, cells, this.line);
    else this.addRowWithJson(layout, cells);
  }

  private addRowWithJson({ names, at }: Layout, cells: string[]): void {
    const flat: Cells = { names: [], values: [] };
    for (const [i, name] of names.entries()) {
      const inner = cells[i]?.startsWith('{') ? parseObject(cells[i]) : undefined;
      if (!inner && /^\{.*cach\w*'\s*:\s*[1-9]/s.test(cells[i] ?? ''))
        throw new BadRecord(`"${name}" holds cache counts, and is not valid JSON`);
      flattenInto(flat, inner ?? cells[i] ?? '', name);
    }
    const flatLayout = this.layouts.of(flat.names);
    const lacks = REQUIRED_FIELDS.filter((field) => flatLayout.at[field] === undefined);
    if (lacks.length === 0) this.table.add(flatLayout, flat.values, this.line);
    else if (cells[at.model ?? -1] !== '') throw new BadRecord(missingMessage(lacks, 'column'));
  }
}

/** Text with every line ending as LF. */
async function* textOf(first: string, rest: AsyncIterable<Buffer>, decoder: StringDecoder): AsyncGenerator<string> {
  let held = '';
  const unified = (text: string): string => {
    const whole = held + text;
    held = whole.endsWith('\r') ? '\r' : '';
    return whole.slice(0, whole.length - held.length).replace(/\r\n?/g, '\n');
  };
  yield unified(first);
  for await (const chunk of rest) yield unified(decoder.write(chunk));
}

/** Reads a table with one row per call, a piece at a time. */
export async function readCsv(chunks: Chunks, context: FileContext): Promise<void> {
  const rest = (async function* () {
    yield* chunks;
  })();
  const head: Buffer = (await rest.next()).value ?? Buffer.alloc(0);
  const { line = 0, delimiter } = findHeader(head, context.options.columns) ?? {};
  const decoder = new StringDecoder();
  const body = decoder.write(head).replace(new RegExp(`^\uFEFF?(?:[^\\r\\n]*(?:\\r\\n?|\\n)){${line}}`), '');
  const rows = new CsvRows(context, line);
  const badQuotes = (): InputError =>
    new InputError(`${context.path}:${rows.line + 1}: a quoted value is not closed properly. Fix its quotes.`);
  const input = Readable.from(textOf(body, rest, decoder), { highWaterMark: 1 });
  let characters = 0;
  input.on('data', (text: string) => {
    characters += text.length;
  });
  await new Promise<void>((resolve, reject) => {
    Papa.parse<string[]>(input, {
      delimiter,
      newline: '\n',
      chunk({ data, errors, meta }) {
        const broken = errors.find(({ row = 0 }) => row < data.length)?.row;
        for (const cells of data.slice(0, broken)) rows.add(cells);
        if (broken !== undefined && data[broken][0].startsWith('{"')) rows.add(data[broken]);
        if (broken !== undefined || characters - meta.cursor > MAX_ROW_CHARACTERS) throw badQuotes();
      },
      complete: () => resolve(),
      error: reject,
    });
  }).finally(() => input.destroy());
  rows.table.finish();
}
