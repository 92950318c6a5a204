import { billingName } from '../../pricing/billing.js';
import { addTokens, noTokens, type Rates, type Tokens, usdOf } from '../../pricing/tokens.js';
import { entryOf, recordOf } from '../../support/collections.js';
import { lifetimeSeconds, recordedRule } from '../replay/cache.js';
import { BLOCK_TOKENS } from '../replay/prompt-split.js';
import { CAUSES, type Cause } from '../replay/tally.js';
import {
  billingAt,
  billingKey,
  contextAt,
  isBilled,
  isConversation,
  MISS_REASONS,
  PART,
  sessionNameOf,
  type Thread,
  type ThreadKind,
  type Trace,
  tokensAt,
} from '../trace/trace.js';
import { compactionAt, EXPIRED, MISSED, REMOVED, type Workload, WRITE_BITS } from '../workload/workload.js';
import type { RateFinder } from './spend.js';

export interface Spend {
  calls: number;
  usd: number;
  tokens: Tokens;
}

export interface SessionSpend extends Spend {
  /** Its id as logged, or else a hash of that. */
  session: string;
  startSeconds: number;
  peakTokens: number;
  compactions: number;
}

export interface Breakdown {
  total: Spend;
  webSearchUsd: number;
  byCause: Record<Cause, number>;
  byModel: Map<string, Spend>;
  byKind: Map<ThreadKind, Spend>;
  bySession: Map<number, SessionSpend>;
  /** Misses inside the TTL, by the reason that the client gave. */
  byMissReason: Map<string, { calls: number; usd: number }>;
  /** The output that placeholder counts leave out. */
  unlogged: { output: number; usd: number };
}

const noSpend = (): Spend => ({ calls: 0, usd: 0, tokens: noTokens() });

/** Why a call wrote tokens that an unbroken cache would have held, and how many. */
export function lossAt(
  { calls }: Trace,
  workload: Workload,
  thread: Thread,
  row: number,
): { cause: Cause; tokens: number } | undefined {
  const { flags, growth, cacheMark, gapSeconds } = workload.steps;
  if (row === thread.start || flags[row] & REMOVED) return undefined;
  const fresh = contextAt(calls, row) - calls.cacheRead[row];
  if (compactionAt(workload, row)) return { cause: 'rewrites', tokens: Math.max(0, fresh - growth[row]) };
  if (!(flags[row] & (EXPIRED | MISSED)) && cacheMark[row] <= BLOCK_TOKENS) return undefined;
  const neverCached = flags[row - 1] & WRITE_BITS ? calls.input[row - 1] : 0;
  const tokens = Math.max(0, fresh - Math.max(0, growth[row]) - neverCached);
  return {
    cause:
      flags[row] & EXPIRED && gapSeconds[row] > lifetimeSeconds(recordedRule(flags[row - 1]))
        ? 'expiry'
        : 'otherMisses',
    tokens,
  };
}

/** The dollars of some of a call's tokens that were not read from the cache. */
export function freshUsd(tokens: Tokens, rates: Rates, count: number): number {
  const fresh = tokens.input + tokens.cacheWrite5m + tokens.cacheWrite1h;
  return fresh > 0 ? (usdOf({ ...tokens, cacheRead: 0, output: 0 }, rates) * count) / fresh : 0;
}

/** Every recorded dollar, once in each breakdown. */
export function breakDown(trace: Trace, workload: Workload, ratesOf: RateFinder, usdPerSearch: number): Breakdown {
  const { calls } = trace;
  const result: Breakdown = {
    total: noSpend(),
    webSearchUsd: 0,
    byCause: recordOf(CAUSES, () => 0),
    byModel: new Map(),
    byKind: new Map(),
    bySession: new Map(),
    byMissReason: new Map(),
    unlogged: { output: 0, usd: 0 },
  };
  const { byCause } = result;
  const models: Spend[] = [];
  for (const thread of trace.threads) {
    const kind = entryOf(result.byKind, thread.kind, noSpend);
    const session = entryOf(result.bySession, thread.session, () => ({
      ...noSpend(),
      session: sessionNameOf(thread),
      startSeconds: 0,
      peakTokens: 0,
      compactions: 0,
    }));
    session.compactions += thread.compactions.filter(({ unbilled }) => !unbilled).length;
    for (let row = thread.start; row < thread.end; row++) {
      if (!isBilled(calls, row)) continue;
      const tokens = tokensAt(calls, row);
      const rates = ratesOf(row);
      const usd = rates ? usdOf(tokens, rates) : 0;
      const searchUsd = calls.webSearches[row] * usdPerSearch;
      result.webSearchUsd += searchUsd;
      byCause.sideCalls += searchUsd;
      const key = billingKey(calls, row);
      models[key] ??= entryOf(result.byModel, billingName(billingAt(trace, row)), noSpend);
      for (const spend of [result.total, models[key], kind, session]) {
        spend.calls += calls.flags[row] & PART ? 0 : 1;
        spend.usd += usd + searchUsd;
        addTokens(spend.tokens, tokens);
      }
      session.startSeconds = Math.min(session.startSeconds || calls.time[row], calls.time[row] || session.startSeconds);
      if (isConversation(thread)) session.peakTokens = Math.max(session.peakTokens, contextAt(calls, row));
      // A summary's missing output is estimated with its compaction, from the length of its text.
      const unlogged = thread.kind === 'summary' ? 0 : calls.unloggedOutput[row];
      result.unlogged.output += unlogged;
      if (!rates) continue;
      if (unlogged > 0) result.unlogged.usd += usdOf({ ...noTokens(), output: unlogged }, rates);
      if (!isConversation(thread)) {
        byCause[thread.kind === 'summary' ? 'summaries' : 'sideCalls'] += usd;
        continue;
      }
      const readUsd = usdOf({ ...noTokens(), cacheRead: tokens.cacheRead }, rates);
      const outputUsd = usdOf({ ...noTokens(), output: tokens.output }, rates);
      const loss = lossAt(trace, workload, thread, row);
      const lostUsd = loss ? freshUsd(tokens, rates, loss.tokens) : 0;
      byCause.reads += readUsd;
      byCause.output += outputUsd;
      byCause.newTokens += usd - readUsd - outputUsd - lostUsd;
      if (loss) byCause[loss.cause] += lostUsd;
      if (loss?.cause === 'otherMisses' && lostUsd > 0) {
        const misses = entryOf(result.byMissReason, MISS_REASONS[calls.missReason[row]] ?? MISS_REASONS[0], () => ({
          calls: 0,
          usd: 0,
        }));
        misses.calls++;
        misses.usd += lostUsd;
      }
    }
  }
  return result;
}
