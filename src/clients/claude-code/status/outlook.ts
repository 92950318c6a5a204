import { calibrate } from '../../../core/calibrate/calibrate.js';
import { TTL_SECONDS, type Ttl, ttlCache } from '../../../core/replay/cache.js';
import { paybackCalls, priceCompaction } from '../../../core/replay/one-compaction.js';
import { TYPICAL_WORK } from '../../../core/replay/profile.js';
import { emptyWorkload } from '../../../core/workload/workload.js';
import { type ModelPrice, ratesAt } from '../../../pricing/model-price.js';
import { CLAUDE_CODE } from '../profile.js';

/** A live session, as far as the client has told us. */
export interface LiveSession {
  /** The last prompt, and the answer that the next one will add to it. */
  promptTokens: number;
  outputTokens: number;
  warm?: boolean;
  ttl?: Ttl;
  price?: ModelPrice;
}

export interface Outlook {
  /** Input only, since the next call's output is not known yet. */
  nextCallUsd?: number;
  paybackCalls?: number;
}

/** What the next call costs, and how soon compacting now would pay back, with typical sizes for the compaction. */
export function outlookOf({ promptTokens, outputTokens, warm, ttl, price }: LiveSession): Outlook {
  if (!price || warm === undefined || !ttl) return {};
  const context = promptTokens + outputTokens;
  const { assumptions } = calibrate(emptyWorkload(), CLAUDE_CODE);
  const rules = { profile: CLAUDE_CODE, prices: { priceOf: () => price, webSearchUsd: 0 }, assumptions };
  const moment = {
    billing: { model: '' },
    contextTokens: promptTokens,
    roundTokens: outputTokens,
    prefixTokens: TYPICAL_WORK.main.start,
    writes: ttlCache(TTL_SECONDS[ttl]).writes,
    warm,
  };
  const { kept, compacted, landingTokens } = priceCompaction(moment, rules);
  return {
    nextCallUsd: kept.usd,
    paybackCalls: paybackCalls(compacted.usd - kept.usd, context - landingTokens, ratesAt(price, context)),
  };
}
