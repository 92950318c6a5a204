/** A hit that falls short by more than a provider's cache block is a partial miss. */
export const BLOCK_TOKENS = 1024;

/** How one step's prompt divides among causes. It is filled in anew for each step, so that none allocates. */
export class PromptSplit {
  // What the step finds in the cache, as its pause and its edits leave it.
  /** The chance that the cached prefix is alive. */
  hitShare = 1;
  /** What is read if it is not. */
  fallbackTokens = 0;
  lossCause = 0;

  read = 0;
  /** Written again because the cache was lost. */
  lost = 0;
  /** Written again because an edit changed it. */
  rewritten = 0;
  added = 0;
  uncached = 0;

  /** A hit in the recording, which read `shortfall` less than was cached. */
  asHit(room: number, cached: number, shortfall: number, prefixTokens: number): void {
    const isPartialMiss = shortfall > BLOCK_TOKENS;
    const floor = isPartialMiss ? Math.min(cached, prefixTokens) : 0;
    const readIfAlive = Math.min(room, Math.max(floor, cached - shortfall));
    this.expect(readIfAlive, readIfAlive, isPartialMiss ? cached : readIfAlive);
    this.write(room, Infinity);
  }

  /** A first call or a recorded miss, whose fallback is a read that other sessions made possible. */
  asMiss(room: number, cached: number): void {
    this.expect(cached, room, cached);
    this.write(room, Infinity);
  }

  asEdited(room: number, cached: number, roundTokens: number): void {
    this.expect(cached, cached, cached);
    this.write(room, roundTokens);
  }

  /** Many plain hits at once, from their sums. */
  asRun(count: number, readIfAlive: number, room: number): void {
    this.lost = (1 - this.hitShare) * (readIfAlive - count * this.fallbackTokens);
    this.read = readIfAlive - this.lost;
    this.write(room, Infinity);
  }

  private expect(readIfAlive: number, mostReadIfLost: number, couldHaveRead: number): void {
    const readIfLost = this.hitShare < 1 ? Math.min(this.fallbackTokens, mostReadIfLost) : 0;
    this.read = this.hitShare * readIfAlive + (1 - this.hitShare) * readIfLost;
    this.lost = Math.max(0, couldHaveRead - this.read);
  }

  private write(room: number, mostAdded: number): void {
    const rest = room - this.read - this.lost;
    this.rewritten = Math.max(0, rest - mostAdded);
    this.added = rest - this.rewritten;
  }
}
