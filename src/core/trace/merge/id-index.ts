import { release } from '../../../support/collections.js';

/** Finds a row by its hashed id. A `Map` would need ten times the memory, and stops at 16 million keys. */
export class IdIndex {
  private readonly rowsPlusOne: Uint32Array;

  /** Rows are the same only if `sizeOf` agrees too. */
  constructor(
    private readonly ids: Float64Array,
    private readonly sizeOf: (row: number) => number = () => 0,
  ) {
    this.rowsPlusOne = new Uint32Array(2 ** Math.ceil(Math.log2(ids.length * 1.3 + 2)));
  }

  close(): void {
    release(this.rowsPlusOne);
  }

  /** The row that first claimed this row's id, which is the row itself if none did. */
  claim(row: number): number {
    const { ids, rowsPlusOne } = this;
    const id = ids[row];
    const mask = rowsPlusOne.length - 1;
    const size = this.sizeOf(row);
    const mixed = Math.imul((id >>> 0) ^ (id / 2 ** 32) ^ size, 0x9e3779b1);
    for (let slot = (mixed ^ (mixed >>> 15)) & mask; ; slot = (slot + 1) & mask) {
      const held = rowsPlusOne[slot];
      if (held === 0) {
        rowsPlusOne[slot] = row + 1;
        return row;
      }
      if (ids[held - 1] === id && this.sizeOf(held - 1) === size) return held - 1;
    }
  }
}
