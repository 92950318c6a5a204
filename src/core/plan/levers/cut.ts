import type { ContextChange } from '../../config/config.js';
import type { Proposal } from './lever.js';

/** A cut this large is priced and then scaled, since a small one moves the bill less than timing luck does. */
const PRICED_TOKENS = 8000;

/** Takes tokens from a part of every thread's fixed context. Old threads may not have loaded them, but those to come will. */
export function cutOf(part: keyof ContextChange, tokens: number): Pick<Proposal, 'config' | 'share'> {
  const priced = Math.max(tokens, PRICED_TOKENS);
  return { config: { context: { [part]: -priced } }, share: tokens / priced };
}
