import { type Rates, type Tokens, usdOf } from '../../pricing/tokens.js';
import { lifetimeSeconds, recordedRule } from '../replay/cache.js';
import { BLOCK_TOKENS } from '../replay/engine/prompt-split.js';
import { contextAt, type Thread, type Trace } from '../trace/trace.js';
import { compactionAt, EXPIRED, MISSED, REMOVED, type Workload, WRITE_BITS } from '../workload/workload.js';

export interface Loss {
  cause: 'rewrites' | 'expiry' | 'otherMisses';
  tokens: number;
}

/** Why a call wrote tokens that an unbroken cache would have held, and how many. */
export function lossAt({ calls }: Trace, workload: Workload, thread: Thread, row: number): Loss | undefined {
  const { flags, growth, cacheMark, gapSeconds } = workload.steps;
  if (row === thread.start || flags[row] & REMOVED) return undefined;
  const fresh = contextAt(calls, row) - calls.cacheRead[row];
  if (compactionAt(workload, row)) return { cause: 'rewrites', tokens: Math.max(0, fresh - growth[row]) };
  if (!(flags[row] & (EXPIRED | MISSED)) && cacheMark[row] <= BLOCK_TOKENS) return undefined;
  const neverCached = flags[row - 1] & WRITE_BITS ? calls.input[row - 1] : 0;
  const hasExpired = flags[row] & EXPIRED && gapSeconds[row] > lifetimeSeconds(recordedRule(flags[row - 1]));
  return {
    cause: hasExpired ? 'expiry' : 'otherMisses',
    tokens: Math.max(0, fresh - Math.max(0, growth[row]) - neverCached),
  };
}

/** The dollars of some of a call's tokens that were not read from the cache. */
export function freshUsd(tokens: Tokens, rates: Rates, count: number): number {
  const fresh = tokens.input + tokens.cacheWrite5m + tokens.cacheWrite1h;
  return fresh > 0 ? (usdOf({ ...tokens, cacheRead: 0, output: 0 }, rates) * count) / fresh : 0;
}
