import { noTokens, type Rates, usdOf } from '../../pricing/tokens.js';

/** After how many calls the smaller context has saved what a compaction cost. Undefined means never. */
export function paybackCalls(costUsd: number, droppedTokens: number, rates: Rates): number | undefined {
  const savedPerCall = usdOf({ ...noTokens(), cacheRead: droppedTokens }, rates);
  return savedPerCall > 0 ? Math.max(0, Math.ceil(costUsd / savedPerCall)) : undefined;
}
