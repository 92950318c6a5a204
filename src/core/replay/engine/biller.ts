import { promptTokens } from '../../../pricing/tokens.js';
import type { Assumptions, SummaryRequest } from '../policy.js';
import { CACHE_READ, CAUSE, COUNTER, INPUT, type Ledger, OUTPUT, type Tally, tallyTokens } from '../tally.js';
import type { PromptSplit } from './prompt-split.js';

export const LONG_CONTEXT_TOKENS = 200_000;
/** A request that only renews the cache asks for this much. */
const PING_OUTPUT = 1;

/** Adds each request's tokens to a tally, by cause. It decides nothing about the context. */
export class Biller {
  tally: Tally;
  /** The model of the current step, and the class that it writes. */
  model = 0;
  writeClass = 0;

  constructor(
    private readonly ledger: Ledger,
    private readonly assumptions: Assumptions,
  ) {
    this.tally = ledger.discard;
  }

  countCalls(count: number, contextTokens: number): void {
    const { tally } = this;
    tally[COUNTER.calls] += count;
    if (contextTokens > LONG_CONTEXT_TOKENS) tally[COUNTER.callsAbove200k] += count;
    if (contextTokens > this.ledger.models[this.model].limitTokens) tally[COUNTER.overflows] += count;
  }

  /** `count` calls whose prompts, of about `contextTokens` each, divide as given. */
  calls(count: number, contextTokens: number, prompt: PromptSplit, output: number): void {
    const { tally, writeClass } = this;
    const slot = this.ledger.slot(this.model, contextTokens);
    tally[slot + CAUSE.reads + CACHE_READ] += prompt.read;
    tally[slot + prompt.lossCause + writeClass] += prompt.lost;
    tally[slot + CAUSE.rewrites + writeClass] += prompt.rewritten;
    tally[slot + CAUSE.newTokens + writeClass] += prompt.added;
    tally[slot + CAUSE.newTokens + INPUT] += prompt.uncached;
    tally[slot + CAUSE.output + OUTPUT] += output;
    this.countCalls(count, contextTokens);
  }

  /** Warm, the request reads the cache and sends the rest as input. Cold, all of it is of `coldClass`. */
  summary(tally: Tally, request: SummaryRequest, cachedTokens: number, aliveShare: number, coldClass: number): void {
    const { ledger, model: current } = this;
    if (request.recorded) {
      tallyTokens(tally, ledger.slot(current, promptTokens(request.recorded)) + CAUSE.summaries, request.recorded);
      return;
    }
    const isOther = request.model !== undefined && request.model !== ledger.models[current].billing.model;
    const writer = isOther ? ledger.models.findLastIndex(({ billing }) => billing.model === request.model) : current;
    const index = ledger.slot(writer, request.promptTokens) + CAUSE.summaries;
    const { count = 1 } = request;
    const warm = isOther ? 0 : count * aliveShare * this.assumptions.summaryHitShare;
    const read = Math.min(cachedTokens, request.cacheableTokens, request.promptTokens);
    tally[index + CACHE_READ] += warm * read;
    tally[index + (request.writesRest ? coldClass : INPUT)] += warm * (request.promptTokens - read);
    tally[index + (isOther ? INPUT : coldClass)] += (count - warm) * request.promptTokens;
    tally[index + OUTPUT] += count * request.outputTokens;
  }

  pings(count: number, cachedTokens: number): void {
    const index = this.ledger.slot(this.model, cachedTokens) + CAUSE.sideCalls;
    this.tally[index + CACHE_READ] += count * cachedTokens;
    this.tally[index + OUTPUT] += count * PING_OUTPUT;
  }

  /** Each extra call reads the context so far and writes an equal part of the extra tokens. */
  rediscovery(calls: number, contextTokens: number, addedTokens: number, readClass: number): void {
    const { tally } = this;
    const meanContext = contextTokens + (calls > 1 ? (addedTokens * (calls - 1)) / (2 * calls) : 0);
    const index = this.ledger.slot(this.model, meanContext) + CAUSE.rediscovery;
    tally[index + readClass] += calls * meanContext;
    tally[index + this.writeClass] += addedTokens;
    tally[index + OUTPUT] += calls * this.assumptions.rediscoveryOutput;
    this.countCalls(calls, meanContext);
  }
}
