import { range, rollup, sum } from 'd3-array';
import { TEXT_DENSITY, tokensIn } from '../../pricing/text-size.js';
import { noTokens, usdOf } from '../../pricing/tokens.js';
import { entryOf } from '../../support/collections.js';
import { contextAt, isBilled, PART_OF, splitPart, type Thread, type Trace, tokensAt } from '../trace/trace.js';
import { freshUsd } from './losses.js';
import type { RateFinder } from './spend.js';

export const OTHER = 'other';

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

type Sized = [source: string, size: number];

/** What the log shows coming in before each call, in characters, by the call's position. */
function inputsByPosition({ inputs }: Thread): Map<number, Sized[]> {
  const { sources = [], entries = [] } = inputs ?? {};
  const found = new Map<number, Sized[]>();
  for (let i = 0; i < entries.length; i += 3)
    entryOf(found, entries[i], () => []).push([sources[entries[i + 1]], entries[i + 2]]);
  return found;
}

const total = (parts: readonly Sized[]): number => sum(parts, ([, size]) => size);

/** Splits some tokens by length. No text takes more than `mostPerCharacter`, and the rest is something unlogged. */
function split(tokens: number, parts: readonly Sized[], mostPerCharacter: number, rest = OTHER): Sized[] {
  const characters = total(parts);
  const rate = characters > 0 ? Math.min(tokens / characters, mostPerCharacter) : 0;
  return [...parts.map(([source, size]): Sized => [source, size * rate]), [rest, tokens - characters * rate]];
}

/** A context that starts afresh: the system prompt and tool definitions, and then what the log shows. */
function opening({ loaded = {} }: Thread, tokens: number, inputs: readonly Sized[], model: string): Sized[] {
  const sent = Object.entries(loaded).flatMap(([part, characters]): Sized[] => {
    const [kind, name = ''] = splitPart(part);
    return kind === 'tools'
      ? [[PART_OF.server(name), characters]]
      : part === PART_OF.system
        ? [[OTHER, characters]]
        : [];
  });
  return split(tokens, [...sent, ...inputs], sent.length > 0 ? 1 : tokensIn(1e6, 'text', model) / 1e6);
}

/** Growth is the last answer and then what came back. An answer's thinking is not always sent again. */
function growing(tokens: number, inputs: readonly Sized[], lastOutput: number): Sized[] {
  const output = Math.max(0, Math.min(lastOutput, tokens - total(inputs) / TEXT_DENSITY.most));
  return [['output', output], ...split(tokens - output, inputs, 1)];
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
    const [tokens, unitsPerToken] = [total(parts), this.units / this.tokens || 1];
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
  const inputs = inputsByPosition(thread);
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
