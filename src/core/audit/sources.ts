import { range, rollup, sum } from 'd3-array';
import { noTokens, usdOf } from '../../pricing/tokens.js';
import { contextAt, isBilled, type Thread, type Trace, tokensAt } from '../trace/trace.js';
import type { Sized } from '../workload/split-by-source.js';
import { growing, inputsByPosition, opening, totalSize } from '../workload/split-by-source.js';
import { freshUsd } from './losses.js';
import type { RateFinder } from './spend.js';

/** Tokens that came into a context together, and what it cost to write them and carry them until they were dropped. */
export interface Piece {
  source: string;
  /** The call that first sent them. */
  row: number;
  tokens: number;
  usd: number;
  /** How many calls sent them. */
  calls: number;
}

/** The pieces in one context. Carrying is charged to all of them at once, so a call costs the same however many there are. */
class ContextPieces {
  private open: (Piece & { units: number; carriedUsd: number })[] = [];
  /** A context that shrinks with no compaction shrinks every piece, so sizes are kept in units of a changing size. */
  private units = 0;
  private usdPerUnit = 0;
  tokens = 0;

  /** Records that another call sent `tokens` of the existing context, at a cost of `usd`. */
  carry(tokens: number, usd: number): void {
    this.tokens = tokens;
    if (this.units > 0) this.usdPerUnit += usd / this.units;
  }

  add(parts: readonly Sized[], row: number, usd: number): void {
    const [tokens, unitsPerToken] = [totalSize(parts), this.units / this.tokens || 1];
    for (const [source, size] of parts) {
      if (size <= 0) continue;
      this.open.push({
        source,
        row,
        tokens: size,
        usd: (usd * size) / tokens,
        calls: 0,
        units: size * unitsPerToken,
        carriedUsd: this.usdPerUnit,
      });
      this.units += size * unitsPerToken;
    }
    this.tokens += tokens;
  }

  bySource(): Map<string, number> {
    return rollup(
      this.open,
      (pieces) => (sum(pieces, ({ units }) => units) * this.tokens) / this.units,
      ({ source }) => source,
    );
  }

  drop(row: number, take: (piece: Piece) => void): void {
    for (const { source, row: first, tokens, usd, units, carriedUsd } of this.open)
      take({ source, row: first, tokens, usd: usd + units * (this.usdPerUnit - carriedUsd), calls: row - first });
    this.open = [];
    this.units = this.tokens = this.usdPerUnit = 0;
  }
}

/** Attributes every dollar of a conversation's prompts to a piece. `watch` can look at the context after each call. */
export function followPieces(
  { calls, models }: Trace,
  thread: Thread,
  ratesOf: RateFinder,
  take: (piece: Piece) => void,
  watch?: (row: number, bySource: () => Map<string, number>) => void,
): void {
  const inputs = inputsByPosition(thread.inputs);
  const landings = new Set(thread.compactions.map(({ position }) => position));
  const context = new ContextPieces();
  let firstTokens = 0;
  for (const row of range(thread.start, thread.end)) {
    const size = contextAt(calls, row);
    if (size === 0) continue;
    const arrived = inputs.get(row - thread.start) ?? [];
    const tokens = { ...tokensAt(calls, row), output: 0 };
    const rates = isBilled(calls, row) ? ratesOf(row) : undefined;
    const usd = rates ? usdOf(tokens, rates) : 0;
    if (context.tokens === 0 || landings.has(row - thread.start)) {
      context.drop(row, take);
      firstTokens ||= size;
      // Where the log doesn't hold the summary, it is what the landing has beyond the first context.
      const summary = arrived.some(([source]) => source === 'summaries') ? 0 : Math.max(0, size - firstTokens);
      const parts = opening(thread, size - summary, arrived, models[calls.model[row]]);
      context.add([...parts, ['summaries', summary]], row, usd);
    } else {
      const growth = Math.max(0, size - context.tokens);
      const written = Math.min(growth, size - tokens.cacheRead);
      const newUsd = rates
        ? freshUsd(tokens, rates, written) + usdOf({ ...noTokens(), cacheRead: growth - written }, rates)
        : 0;
      context.carry(size - growth, usd - newUsd);
      context.add(growing(growth, arrived, calls.output[row - 1] + calls.unloggedOutput[row - 1]), row, newUsd);
    }
    watch?.(row, () => context.bySource());
  }
  context.drop(thread.end, take);
}
