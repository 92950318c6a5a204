import type { Recommendation } from '../../core/plan/recommendation.js';
import { cellText } from '../model.js';

/** How one recommendation's dollars are shown, with no more digits than they can bear. */
export interface Money {
  format: 'cents' | 'dollars';
  /** So that differences of these add up as shown. */
  rounded(usd: number): number;
  text(usd: number): string;
}

const LEAST_WITHOUT_CENTS = 100;

export function moneyOf({ beforeUsd, changes }: Recommendation): Money | undefined {
  if (beforeUsd === undefined) return undefined;
  const hasSmallRow = changes.some(({ savingUsd = 0 }) => savingUsd < 1);
  const format = beforeUsd >= LEAST_WITHOUT_CENTS && !hasSmallRow ? 'dollars' : 'cents';
  const rounded = (usd: number): number => Number(usd.toFixed(format === 'cents' ? 2 : 0));
  return { format, rounded, text: (usd) => cellText(rounded(usd), format) };
}
