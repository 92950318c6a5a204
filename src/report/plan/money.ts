import type { Recommendation } from '../../core/plan/recommendation.js';
import { cellText } from '../model.js';

/** How one recommendation's dollars are shown: by the month where there is one, and with no more digits than they can bear. */
export interface Money {
  scale: number;
  period: string;
  format: 'cents' | 'dollars';
  /** Scaled and rounded, so that differences of these add up as shown. */
  rounded(usd: number): number;
  text(usd: number): string;
}

const LEAST_WITHOUT_CENTS = 100;

export function moneyOf({ beforeUsd, monthlyShare }: Recommendation): Money | undefined {
  if (beforeUsd === undefined) return undefined;
  const scale = monthlyShare ?? 1;
  const format = beforeUsd * scale >= LEAST_WITHOUT_CENTS ? 'dollars' : 'cents';
  const rounded = (usd: number): number => Number((usd * scale).toFixed(format === 'cents' ? 2 : 0));
  return {
    scale,
    period: monthlyShare === undefined ? 'for this work' : 'a month',
    format,
    rounded,
    text: (usd) => cellText(rounded(usd), format),
  };
}
