import { release } from '../../../support/collections.js';
import { MAX_CALLS } from '../builder.js';

/** A slot's low bits hold its row, plus one. The rest hold bits of the hash, which spares a look at most rows that differ. */
const ROW_MASK = 2 ** Math.ceil(Math.log2(MAX_CALLS + 1)) - 1;

/** Finds a row by its hashed id. A `Map` would need ten times the memory, and stops at 16 million keys. */
export class IdIndex {
  private readonly slots: Int32Array;

  /** Rows are the same only if `sizeOf` agrees too. */
  constructor(
    private readonly ids: Float64Array,
    private readonly sizeOf: (row: number) => number = () => 0,
  ) {
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(ids.length * 1.3 + 2)));
  }

  close(): void {
    release(this.slots);
  }

  /** The row that first claimed this row's id, which is the row itself if none did. */
  claim(row: number): number {
    const { ids, slots } = this;
    const id = ids[row];
    const mask = slots.length - 1;
    const size = this.sizeOf(row);
    const mixed = Math.imul((id >>> 0) ^ (id / 2 ** 32) ^ size, 0x9e3779b1);
    const tag = mixed & ~ROW_MASK;
    for (let slot = (mixed ^ (mixed >>> 15)) & mask; ; slot = (slot + 1) & mask) {
      const held = slots[slot];
      if (held === 0) {
        slots[slot] = tag | (row + 1);
        return row;
      }
      const other = (held & ROW_MASK) - 1;
      if ((held & ~ROW_MASK) === tag && ids[other] === id && this.sizeOf(other) === size) return other;
    }
  }
}
