import { billingName } from '../../pricing/billing.js';
import { addTokens, noTokens, type Rates, type Tokens, usdOf } from '../../pricing/tokens.js';
import { addTo, entryOf, recordOf } from '../../support/collections.js';
import { CAUSES, type Cause } from '../replay/tally.js';
import { calendarOf, dateOf } from '../trace/clock.js';
import {
  billingAt,
  billingKey,
  contextAt,
  isConversation,
  MISS_REASONS,
  PART,
  sessionNameOf,
  type Thread,
  type ThreadKind,
  type Trace,
} from '../trace/trace.js';
import type { Workload } from '../workload/workload.js';
import type { Loss } from './losses.js';
import { freshUsd, lossAt } from './losses.js';
import type { MissRow } from './misses.js';
import { addMiss, missKindAt } from './misses.js';
import { priceCalls, type RateFinder } from './spend.js';

export interface Spend {
  calls: number;
  usd: number;
  tokens: Tokens;
}

export interface SessionSpend extends Spend {
  /** Its id as logged, or else a hash of that. */
  session: string;
  project?: string;
  person?: string;
  group?: string;
  startSeconds: number;
  /** The date of `startSeconds`. */
  day?: string;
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
  /** By days since 1970, each with its dollars by session. */
  byDay: Map<number, Spend & { sessions: Map<number, number> }>;
  /** Misses inside the TTL, by the reason that the client gave. */
  byMissReason: Map<string, { calls: number; usd: number }>;
  /** Expiries and other misses, by cause. */
  byMiss: Map<string, MissRow>;
  missesInMain: Map<string, MissRow>;
  /** Main threads only: reading the fixed context, reading the conversation, and each kind of cache loss. */
  inMain: Record<'prefixUsd' | 'conversationUsd' | 'expiry' | 'rewrites' | 'otherMisses', number>;
}

const noSpend = (): Spend => ({ calls: 0, usd: 0, tokens: noTokens() });

export function dearestFirst<Row extends { usd: number }>(rows: Iterable<Row>): Row[] {
  return [...rows].sort((a, b) => b.usd - a.usd);
}

class BreakdownBuilder {
  readonly result: Breakdown = {
    total: noSpend(),
    webSearchUsd: 0,
    byCause: recordOf(CAUSES, () => 0),
    byModel: new Map(),
    byKind: new Map(),
    bySession: new Map(),
    byDay: new Map(),
    byMissReason: new Map(),
    byMiss: new Map(),
    missesInMain: new Map(),
    inMain: { prefixUsd: 0, conversationUsd: 0, expiry: 0, rewrites: 0, otherMisses: 0 },
  };
  private readonly models = new Map<number, Spend>();

  constructor(
    private readonly trace: Trace,
    private readonly workload: Workload,
  ) {}

  addThread(thread: Thread, prefixTokens: number, ratesOf: RateFinder, usdPerSearch: number): void {
    const { trace, result } = this;
    const { calls } = trace;
    const kind = entryOf(result.byKind, thread.kind, noSpend);
    const session = entryOf(
      result.bySession,
      thread.session,
      (): SessionSpend => ({
        session: sessionNameOf(thread),
        ...noSpend(),
        startSeconds: 0,
        peakTokens: 0,
        compactions: 0,
      }),
    );
    session.project =
      thread.kind === 'main' ? (thread.project ?? session.project) : (session.project ?? thread.project);
    session.person ??= thread.person;
    session.group ??= thread.group;
    session.compactions += thread.compactions.filter(({ unbilled }) => !unbilled).length;
    const { dayOf } = calendarOf(trace, thread);
    priceCalls(trace, thread, ratesOf, usdPerSearch, ({ row, tokens, rates, searchUsd, usd }) => {
      const model = entryOf(this.models, billingKey(calls, row), () =>
        entryOf(result.byModel, billingName(billingAt(trace, row)), noSpend),
      );
      const day = entryOf(result.byDay, dayOf(calls.time[row]), () => ({ ...noSpend(), sessions: new Map() }));
      for (const spend of [result.total, model, kind, session, day]) {
        spend.calls += calls.flags[row] & PART ? 0 : 1;
        spend.usd += usd;
        addTokens(spend.tokens, tokens);
      }
      addTo(day.sessions, thread.session, usd);
      if (calls.time[row] > 0 && calls.time[row] < (session.startSeconds || Infinity)) {
        session.startSeconds = calls.time[row];
        session.day = dateOf(trace, thread, calls.time[row]);
      }
      result.webSearchUsd += searchUsd;
      result.byCause.sideCalls += searchUsd;
      if (!isConversation(thread))
        result.byCause[thread.kind === 'summary' ? 'summaries' : 'sideCalls'] += usd - searchUsd;
      else {
        session.peakTokens = Math.max(session.peakTokens, contextAt(calls, row));
        const loss = lossAt(trace, this.workload, thread, row);
        const lostUsd = loss && rates ? freshUsd(tokens, rates, loss.tokens) : 0;
        if (loss) this.addLoss(thread, row, loss, lostUsd);
        if (rates) this.addCauses(thread, tokens, rates, prefixTokens, lostUsd);
      }
    });
  }

  private addCauses(thread: Thread, tokens: Tokens, rates: Rates, prefixTokens: number, lostUsd: number): void {
    const { byCause, inMain } = this.result;
    const readUsd = usdOf({ ...noTokens(), cacheRead: tokens.cacheRead }, rates);
    const outputUsd = usdOf({ ...noTokens(), output: tokens.output }, rates);
    byCause.reads += readUsd;
    byCause.output += outputUsd;
    byCause.newTokens += usdOf(tokens, rates) - readUsd - outputUsd - lostUsd;
    if (thread.kind !== 'main') return;
    const prefixUsd = readUsd && readUsd * Math.min(1, prefixTokens / tokens.cacheRead);
    inMain.prefixUsd += prefixUsd;
    inMain.conversationUsd += readUsd - prefixUsd;
  }

  private addLoss(thread: Thread, row: number, { cause, tokens }: Loss, usd: number): void {
    const { byCause, byMiss, missesInMain, byMissReason, inMain } = this.result;
    byCause[cause] += usd;
    if (thread.kind === 'main') inMain[cause] += usd;
    if (cause === 'rewrites' || tokens === 0) return;
    const kind = missKindAt(this.trace, this.workload, row, cause === 'expiry');
    addMiss(byMiss, thread, kind, tokens, usd);
    if (cause === 'expiry' || usd === 0) return;
    if (thread.kind === 'main') addMiss(missesInMain, thread, kind, tokens, usd);
    const reason = MISS_REASONS[this.trace.calls.missReason[row]] ?? MISS_REASONS[0];
    const misses = entryOf(byMissReason, reason, () => ({ calls: 0, usd: 0 }));
    misses.calls++;
    misses.usd += usd;
  }
}

/** Splits the recorded cost in several ways. Each way adds up to the same total. */
export function breakDown(trace: Trace, workload: Workload, ratesOf: RateFinder, usdPerSearch: number): Breakdown {
  const prefixes = new Map(workload.threads.map(({ recorded, prefixTokens }) => [recorded, prefixTokens]));
  const builder = new BreakdownBuilder(trace, workload);
  for (const thread of trace.threads) builder.addThread(thread, prefixes.get(thread) ?? 0, ratesOf, usdPerSearch);
  return builder.result;
}
