import { entryOf } from '../../support/collections.js';
import { type Field, givenColumns } from './table-fields.js';
import { type Layout, layoutOf } from './table-layout.js';

const MAX_KEPT_LAYOUTS = 1000;

/** Finds the layout of rows whose cells differ from one to the next, once for each shape. */
export class Layouts {
  private readonly given: ReadonlyMap<string, Field>;
  private readonly known = new Map<string, Layout>();
  private last: Layout | undefined;

  constructor(columns: string | undefined) {
    this.given = givenColumns(columns);
  }

  of(names: readonly string[]): Layout {
    const { last } = this;
    if (last?.names.length === names.length && last.names.every((name, i) => name === names[i])) return last;
    if (this.known.size > MAX_KEPT_LAYOUTS) this.known.clear();
    this.last = entryOf(this.known, names.join('\n'), () => layoutOf(names, this.given));
    return this.last;
  }
}
