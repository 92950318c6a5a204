import { promptTokens, type Tokens } from '../../pricing/tokens.js';

/** In a conversation, at least this share of a call's prompt is usually cached. */
const USUAL_CACHED_SHARE = 0.8;
/** One fixed prompt could match the size of the rest by chance. Several sizes could not. */
const LEAST_SIZES = 3;

/** What some rows of a table show about whether their input counts the cached tokens. */
export class CacheEvidence {
  private cachedRows = 0;
  private closeRows = 0;
  private readonly closeSizes = new Set<number>();
  private exceedsInput = false;

  get hasCachedTokens(): boolean {
    return this.cachedRows > 0;
  }

  /** No, if cached tokens ever exceed the input. Yes, if they stay just below it as both change. */
  get includesCache(): boolean | undefined {
    if (this.exceedsInput) return false;
    return this.closeSizes.size >= LEAST_SIZES && this.closeRows > this.cachedRows / 2 ? true : undefined;
  }

  add(tokens: Tokens): void {
    const cached = promptTokens(tokens) - tokens.input;
    if (cached === 0) return;
    this.cachedRows++;
    this.exceedsInput ||= cached > tokens.input;
    if (cached < USUAL_CACHED_SHARE * tokens.input) return;
    this.closeRows++;
    if (this.closeSizes.size < LEAST_SIZES) this.closeSizes.add(cached);
  }
}
