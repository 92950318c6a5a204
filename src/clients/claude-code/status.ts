import { paybackCalls } from '../../core/audit/payback.js';
import type { Ttl } from '../../core/replay/cache.js';
import { PROFILES } from '../../core/replay/profiles.js';
import { type ModelPrice, ratesAt } from '../../pricing/model-price.js';
import { noTokens, type Tokens, usdOf } from '../../pricing/tokens.js';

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

const TYPICAL_PREFIX_TOKENS = 33_000;

/** What the next call costs, and how soon compacting now would pay back, with typical sizes for the compaction. */
export function outlookOf({ promptTokens, outputTokens, warm, ttl, price }: LiveSession): Outlook {
  if (!price || warm === undefined || !ttl) return {};
  const context = promptTokens + outputTokens;
  const cost = (tokens: Partial<Tokens>, size: number): number =>
    usdOf({ ...noTokens(), ...tokens }, ratesAt(price, size));
  const call = (size: number, cacheRead: number): number =>
    cost({ cacheRead, [ttl === '1h' ? 'cacheWrite1h' : 'cacheWrite5m']: size - cacheRead }, size);
  const nextCallUsd = call(context, warm ? promptTokens : 0);

  const { summaryOutput, summaryTokens, cachedPrefixTokens, instructionTokens, rediscovery } =
    PROFILES['claude-code'].typical;
  const landing = TYPICAL_PREFIX_TOKENS + summaryTokens + rediscovery.tokens;
  if (context <= landing) return { nextCallUsd };
  const summaryUsd = cost(
    { [warm ? 'cacheRead' : 'cacheWrite5m']: context, input: instructionTokens, output: summaryOutput },
    context,
  );
  const rediscoveryUsd = cost({ cacheRead: rediscovery.calls * landing }, landing);
  const extraUsd = summaryUsd + call(landing, cachedPrefixTokens) + rediscoveryUsd - nextCallUsd;
  return { nextCallUsd, paybackCalls: paybackCalls(extraUsd, context - landing, ratesAt(price, context)) };
}
