import { promptTokens } from '../../pricing/tokens.js';
import { arrayOf, type JsonObject, objectOf } from '../../support/json.js';
import type { Call, Compaction } from '../trace.js';

const ROUNDS = 8;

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
    for (const { content } of arrayOf(objectOf(record.message).content).map(objectOf)) {
      if (typeof content === 'string') this.pendingCharacters += content.length;
    }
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
