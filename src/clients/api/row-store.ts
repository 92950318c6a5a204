const ROWS_PER_BLOCK = 4096;

/** Rows of numbers, in blocks, so that millions take little memory and growing copies none. */
export class RowStore {
  length = 0;
  private readonly blocks: (Uint32Array | Float64Array)[] = [];
  private readonly width: number;
  private readonly Block: Uint32ArrayConstructor | Float64ArrayConstructor;

  constructor(width: number, Block: Uint32ArrayConstructor | Float64ArrayConstructor) {
    this.width = width;
    this.Block = Block;
  }

  add(values: ArrayLike<number>): void {
    const offset = this.length++ % ROWS_PER_BLOCK;
    if (offset === 0) this.blocks.push(new this.Block(ROWS_PER_BLOCK * this.width));
    this.blocks[this.blocks.length - 1].set(values, offset * this.width);
  }

  get(row: number, column: number): number {
    return this.blocks[Math.floor(row / ROWS_PER_BLOCK)][(row % ROWS_PER_BLOCK) * this.width + column];
  }

  set(row: number, column: number, value: number): void {
    this.blocks[Math.floor(row / ROWS_PER_BLOCK)][(row % ROWS_PER_BLOCK) * this.width + column] = value;
  }
}

/** Numbers things in the order that they are first seen. */
export class Numbering<Value> {
  readonly values: Value[] = [];
  private readonly numbers = new Map<string, number>();

  numberOf(key: string, create: () => Value): number {
    let number = this.numbers.get(key);
    if (number === undefined) {
      number = this.values.push(create()) - 1;
      this.numbers.set(key, number);
    }
    return number;
  }
}
