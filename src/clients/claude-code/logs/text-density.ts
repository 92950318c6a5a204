import { sum } from 'd3-array';
import type { Call, Compaction } from '../../../core/trace/trace.js';
import { promptTokens } from '../../../pricing/tokens.js';
import { arrayOf, type JsonObject, objectOf } from '../../../support/json.js';

const ROUNDS = 8;

/** The length of a message's text and tool results, however their blocks are nested. */
export function textLength(record: JsonObject): number {
  const own = (content: unknown, depth: number): number =>
    typeof content === 'string'
      ? content.length
      : depth > 1
        ? 0
        : sum(arrayOf(content).map(objectOf), (block) => own(block.text ?? block.content, depth + 1));
  return own(objectOf(record.message).content, 0);
}

/**
 * Measures characters per token in the tool results that follow a compaction. The client counts unsent
 * content by its length, so this decides on which call it compacts. A few rounds are enough, which
 * spares parsing all the other results.
 */
export class DensitySample {
  private readonly compaction: Compaction;
  private rounds = 0;
  private last: Call | undefined;
  private pendingCharacters = 0;
  private characters = 0;
  private tokens = 0;

  constructor(compaction: Compaction) {
    this.compaction = compaction;
  }

  get isOpen(): boolean {
    return this.rounds <= ROUNDS;
  }

  addResults(record: JsonObject): void {
    this.pendingCharacters += textLength(record);
  }

  addCall(call: Call): void {
    const tokens = this.last ? promptTokens(call) - promptTokens(this.last) - this.last.output : 0;
    if (tokens > 0 && this.pendingCharacters > 0) {
      this.characters += this.pendingCharacters;
      this.tokens += tokens;
      this.compaction.charactersPerToken = Number((this.characters / this.tokens).toFixed(3));
    }
    this.rounds++;
    this.last = call;
    this.pendingCharacters = 0;
  }
}
