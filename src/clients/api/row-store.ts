import { entryOf } from '../../support/collections.js';

const ROWS_PER_BLOCK = 4096;

/** Rows of numbers, in blocks, so that millions take little memory and growing copies none. */
export class RowStore {
  length = 0;
  private readonly blocks: (Uint32Array | Float64Array)[] = [];

  constructor(
    private readonly width: number,
    private readonly Block: Uint32ArrayConstructor | Float64ArrayConstructor,
  ) {}

  add(values: ArrayLike<number>): void {
    const offset = this.length++ % ROWS_PER_BLOCK;
    if (offset === 0) this.blocks.push(new this.Block(ROWS_PER_BLOCK * this.width));
    const block = this.blocks[this.blocks.length - 1];
    for (let i = 0; i < this.width; i++) block[offset * this.width + i] = values[i];
  }

  get(row: number, column: number): number {
    return this.blocks[Math.floor(row / ROWS_PER_BLOCK)][(row % ROWS_PER_BLOCK) * this.width + column];
  }

  set(row: number, column: number, value: number): void {
    this.blocks[Math.floor(row / ROWS_PER_BLOCK)][(row % ROWS_PER_BLOCK) * this.width + column] = value;
  }
}

/** Numbers things in the order that they are first seen. Each is known by some texts, and made from them. */
export class Numbering<Value> {
  readonly values: Value[] = [];
  private readonly numbers = new Map<string, number>();
  private lastTexts: string[] = [];
  private lastNumber = 0;

  constructor(private readonly create: (texts: string[]) => Value) {}

  numberOf(texts: string[]): number {
    // Most rows repeat the one above, and comparing is much quicker than hashing.
    if (texts.every((text, i) => text === this.lastTexts[i])) return this.lastNumber;
    // A text cut from a piece of the file keeps all of that piece in memory, and a copy doesn't.
    const key = JSON.stringify(texts);
    this.lastTexts = texts;
    this.lastNumber = entryOf(this.numbers, key.normalize(), () => this.values.push(this.create(JSON.parse(key))) - 1);
    return this.lastNumber;
  }
}
