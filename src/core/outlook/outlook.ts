import { type ModelPrice, ratesAt } from '../../pricing/model-price.js';
import { calibrate } from '../calibrate/calibrate.js';
import { TTL_SECONDS, type Ttl, ttlCache } from '../replay/cache.js';
import { type Profile, TYPICAL_WORK } from '../replay/profile.js';
import { emptyWorkload } from '../workload/workload.js';
import { paybackCalls, priceCompaction } from './one-compaction.js';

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
  /** While the cache is warm: what the next call would cost once it is not, and what it would if compacted now. */
  coldUsd?: number;
  coldAfterCompactingUsd?: number;
}

export interface Status extends Outlook {
  contextTokens?: number;
  triggerTokens?: number;
  warm?: boolean;
  secondsLeft?: number;
}

/** What the next call costs, and how soon compacting now would pay back, with typical sizes for the compaction. */
export function outlookOf({ promptTokens, outputTokens, warm, ttl, price }: LiveSession, profile: Profile): Outlook {
  if (!price || warm === undefined || !ttl) return {};
  const context = promptTokens + outputTokens;
  const typical = calibrate(emptyWorkload(), profile).assumptions;
  const assumptions = { ...typical, rediscoveryOutput: TYPICAL_WORK.main.output };
  const rules = { profile, prices: { priceOf: () => price, webSearchUsd: 0 }, assumptions };
  const moment = {
    billing: { model: '' },
    contextTokens: promptTokens,
    roundTokens: outputTokens,
    prefixTokens: TYPICAL_WORK.main.start,
    writes: ttlCache(TTL_SECONDS[ttl]).writes,
    warm,
  };
  const { kept, compacted, landingTokens } = priceCompaction(moment, rules);
  const cold = warm
    ? priceCompaction(
        { ...moment, warm: false },
        { ...rules, assumptions: { ...assumptions, cachedPrefixTokens: { main: 0, subagent: 0 } } },
      )
    : undefined;
  return {
    coldUsd: cold?.kept.usd,
    // The summary is made warm, and its landing is written cold.
    coldAfterCompactingUsd: cold && compacted.byCause.summaries + cold.compacted.usd - cold.compacted.byCause.summaries,
    nextCallUsd: kept.usd,
    paybackCalls: paybackCalls(compacted.usd - kept.usd, context - landingTokens, ratesAt(price, context)),
  };
}
