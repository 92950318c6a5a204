import { noTokens, usdOf } from '../../pricing/tokens.js';
import { entryOf } from '../../support/collections.js';
import { dateOf } from '../trace/clock.js';
import { isBilled, isConversation, PART_OF, sessionNameOf, type Trace } from '../trace/trace.js';
import { OTHER } from '../workload/split-by-source.js';
import { dearestFirst } from './breakdown.js';
import { followPieces, type Piece } from './sources.js';
import { priceCalls, type RateFinder } from './spend.js';

export interface SourceSpend {
  source: string;
  /** Each token is counted once, when it entered the context. */
  tokens: number;
  usd: number;
}

/** One result of a tool, with all the calls that carried it. */
export interface DearResult extends Omit<Piece, 'row'> {
  session: string;
  epochSeconds: number;
  day?: string;
}

export interface SourceBreakdown {
  bySource: SourceSpend[];
  dearestResults: DearResult[];
  /** Spent in sessions whose logs record no sources. It is all under `other`. */
  unsourcedUsd: number;
}

const DEAREST_RESULTS = 5;

/** Every recorded dollar, by what brought its tokens into the context. */
export function breakDownBySource(trace: Trace, ratesOf: RateFinder, usdPerSearch: number): SourceBreakdown {
  const { calls, threads } = trace;
  const sourced = new Set(threads.flatMap(({ inputs, session }) => (inputs ? session : [])));
  const totals = new Map<string, SourceSpend>();
  let dearestResults: DearResult[] = [];
  let unsourcedUsd = 0;
  for (const thread of threads) {
    const isSourced = sourced.has(thread.session);
    const add = (named: string, tokens: number, usd: number): void => {
      const source = isSourced ? named : OTHER;
      const spend = entryOf(totals, source, () => ({ source, tokens: 0, usd: 0 }));
      spend.tokens += tokens;
      spend.usd += usd;
      if (!isSourced) unsourcedUsd += usd;
    };
    priceCalls(trace, thread, ratesOf, usdPerSearch, ({ row, tokens, rates, searchUsd }) => {
      const { output } = tokens;
      // A conversation's input is shared out among its sources below.
      const billed = isConversation(thread) ? { ...noTokens(), output } : tokens;
      add(
        isConversation(thread) ? 'output' : thread.kind === 'summary' ? 'summaries' : OTHER,
        thread.kind === 'summary' ? 0 : output,
        rates ? usdOf(billed, rates) : 0,
      );
      if (calls.webSearches[row] > 0) add(PART_OF.tool('WebSearch'), 0, searchUsd);
    });
    if (!isConversation(thread)) continue;
    followPieces(trace, thread, ratesOf, ({ row, ...piece }) => {
      const { source, tokens, usd } = piece;
      add(source, source !== 'output' && isBilled(calls, row) ? tokens : 0, usd);
      if (usd <= (dearestResults[DEAREST_RESULTS - 1]?.usd ?? 0) || !source.includes(':')) return;
      const result = {
        ...piece,
        tokens: Math.round(tokens),
        session: sessionNameOf(thread),
        epochSeconds: calls.time[row],
        day: dateOf(trace, thread, calls.time[row]),
      };
      dearestResults = dearestFirst([...dearestResults, result]).slice(0, DEAREST_RESULTS);
    });
  }
  const bySource = dearestFirst(totals.values()).map((spend) => ({ ...spend, tokens: Math.round(spend.tokens) }));
  return { bySource: bySource.filter(({ usd, tokens }) => usd > 1e-9 || tokens > 0), dearestResults, unsourcedUsd };
}
