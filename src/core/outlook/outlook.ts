import { type ModelPrice, ratesAt } from '../../pricing/model-price.js';
import { calibrate } from '../calibrate/calibrate.js';
import { TTL_SECONDS, type Ttl, ttlCache } from '../replay/cache.js';
import { type Profile, type Rediscovery, TYPICAL_WORK } from '../replay/profile.js';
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
  /** In place of the typical ones. */
  prefixTokens?: number;
  rediscovery?: Rediscovery;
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

/** The next call's input as things are, and after a compaction, with all that the compaction costs. */
interface NextCall {
  keepUsd: number;
  compactUsd: number;
}

/** Prices the next call with the cache as it is `now`, and for a warm cache also once it has `expired`. */
export function nextCallCosts(
  { promptTokens, outputTokens, warm = false, prefixTokens = TYPICAL_WORK.main.start, rediscovery }: LiveSession,
  price: ModelPrice,
  writes: number,
  profile: Profile,
): { now: NextCall; expired?: NextCall; droppedTokens: number } {
  const typical = calibrate(emptyWorkload(), profile).assumptions;
  const assumptions = {
    ...typical,
    rediscovery: rediscovery ?? typical.rediscovery,
    rediscoveryOutput: TYPICAL_WORK.main.output,
  };
  const rules = { profile, prices: { priceOf: () => price, webSearchUsd: 0 }, assumptions };
  const moment = {
    billing: { model: '' },
    contextTokens: promptTokens,
    roundTokens: outputTokens,
    prefixTokens,
    writes,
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
    now: { keepUsd: kept.usd, compactUsd: compacted.usd },
    // The summary is made while the cache is warm, and what follows it is written cold.
    expired: cold && {
      keepUsd: cold.kept.usd,
      compactUsd: compacted.byCause.summaries + cold.compacted.usd - cold.compacted.byCause.summaries,
    },
    droppedTokens: promptTokens + outputTokens - landingTokens,
  };
}

/** What the next call costs, and how soon compacting now would pay back. */
export function outlookOf(session: LiveSession, profile: Profile): Outlook {
  const { promptTokens, outputTokens, warm, ttl, price } = session;
  if (!price || warm === undefined || !ttl) return {};
  const { now, expired, droppedTokens } = nextCallCosts(session, price, ttlCache(TTL_SECONDS[ttl]).writes, profile);
  return {
    coldUsd: expired?.keepUsd,
    coldAfterCompactingUsd: expired?.compactUsd,
    nextCallUsd: now.keepUsd,
    paybackCalls: paybackCalls(
      now.compactUsd - now.keepUsd,
      droppedTokens,
      ratesAt(price, promptTokens + outputTokens),
    ),
  };
}
