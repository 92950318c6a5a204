import { MAX_TOKENS_PER_CALL } from '../../core/trace/trace.js';
import { BadRecord, tokenCount } from '../../ingest/source.js';

const BLANK = /^(|-|–|n\/?a|null|none|nan)$/i;
const GROUPED = /^[1-9]\d{0,2}([.,'’_\s])(?:\d{2,3}\1)*\d{3}$/;
/** Thousands, unless the file turns out to use that mark for decimals. */
const OPEN_MARK = /^\d{1,3}([.,])\d{3}$/;
const PROVEN_DECIMALS = /^(?:0|\d{4,})([.,])0+$/;

/** Reads the counts of one table. They are whole, so a mark before three digits is taken to group thousands. */
export class CountReader {
  /** The mark of the last count, if it could be for decimals. */
  openMark: string | undefined;
  readonly decimalMarks = new Set<string>();

  /** Undefined for an empty cell. */
  read(cell: unknown): number | undefined {
    this.openMark = undefined;
    if (typeof cell !== 'string') return cell === undefined || typeof cell === 'boolean' ? undefined : tokenCount(cell);
    const count = Number(cell);
    if (cell !== '' && count <= MAX_TOKENS_PER_CALL && /^\d+$/.test(cell)) return count;
    return this.spelt(cell.trim());
  }

  private spelt(text: string): number | undefined {
    if (BLANK.test(text)) return undefined;
    const decimals = PROVEN_DECIMALS.exec(text)?.[1];
    if (decimals) this.decimalMarks.add(decimals);
    if (GROUPED.test(text)) this.openMark = OPEN_MARK.exec(text)?.[1];
    const whole = GROUPED.test(text) ? text : text.replace(/[.,]0+$/, '');
    const scientific = /^\d(?:[.,]\d+)?e\+?\d+$/i.test(text) ? Number(text.replace(',', '.')) : Number.NaN;
    const count = /^\d+$/.test(whole) || GROUPED.test(whole) ? Number(whole.replace(/\D/g, '')) : scientific;
    if (Number.isInteger(count) && count <= MAX_TOKENS_PER_CALL) return count;
    throw new BadRecord(`"${text.slice(0, 40)}" is not a whole number of tokens from 0 to 20 million`);
  }
}
