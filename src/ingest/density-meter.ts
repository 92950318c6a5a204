import type { Call } from '../core/trace/trace.js';
import { promptTokens } from '../pricing/tokens.js';

/** Measures characters per token, from the text that arrives between two calls and how much the prompt grows. */
export class DensityMeter {
  /** The text that has arrived since the last call. */
  pendingCharacters = 0;
  private characters = 0;
  private tokens = 0;

  get charactersPerToken(): number | undefined {
    return this.tokens > 0 ? Number((this.characters / this.tokens).toFixed(3)) : undefined;
  }

  /** `previous` is undefined at the start of a thread and after a compaction. */
  addCall(call: Call, previous: Call | undefined): void {
    const tokens = previous ? promptTokens(call) - promptTokens(previous) - previous.output : 0;
    if (tokens > 0 && this.pendingCharacters > 0) {
      this.characters += this.pendingCharacters;
      this.tokens += tokens;
    }
    this.pendingCharacters = 0;
  }
}
