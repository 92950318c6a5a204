import { formatChange, formatUsd, plural } from '../../support/format.js';
import type { Controls } from '../model.js';

/** What the reader has chosen, as positions in the controls' lists. `switches` has a bit for each. */
export interface Chosen {
  window: number;
  switches: number;
  /** Zero is none. */
  option: number;
  level: number;
}

export interface Readout {
  usd: number;
  beforeUsd: number;
  /** By the id of the element that shows it. */
  texts: Record<'bill' | 'change' | 'window-now', string>;
}

export function readoutOf(
  { levels, windows, unit, places }: Controls,
  { window, switches, option, level }: Chosen,
): Readout {
  const { beforeUsd, usd: all, compactions } = levels[level];
  const usd = all[switches][option][window];
  const change = formatChange(100 * (usd / beforeUsd - 1));
  const { label, note } = windows[window];
  const against = unit
    ? `${change} against ${formatUsd(beforeUsd, places)} with nothing changed`
    : 'Against changing nothing';
  return {
    usd,
    beforeUsd,
    texts: {
      bill: unit ? `${formatUsd(usd, places)} ${unit}` : change,
      change: `${against}. ${plural(compactions[switches][window], 'compaction')} in all.`,
      'window-now': note ? `${label} (${note})` : label,
    },
  };
}
