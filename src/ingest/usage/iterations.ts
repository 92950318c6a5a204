import { newCall } from '../../core/trace/draft.js';
import { hashId } from '../../core/trace/hash.js';
import { type Call, PART } from '../../core/trace/trace.js';
import { addTokens, noTokens, promptTokens, TOKEN_CLASSES } from '../../pricing/tokens.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../support/json.js';
import { tokenCount } from '../source.js';
import { anthropicTokens } from './usage.js';

export interface Part {
  kind: 'summary' | 'side';
  call: Call;
}

export function hasParts(usage: JsonObject): boolean {
  const iterations = arrayOf(usage.iterations);
  return iterations.length > 1 || (iterations.length === 1 && objectOf(iterations[0]).type !== 'message');
}

/**
 * The parts of a call that `usage.iterations` reveals. Compactions and advisors are billed on top, and so
 * is an attempt that wrote output before it was declined and another model took over.
 * Earlier passes of the model are already in the call's usage, and are moved out of it, because their
 * sum is not the size of its context.
 */
export function splitParts(call: Call, usage: JsonObject): Part[] {
  const iterations = arrayOf(usage.iterations).map(objectOf);
  const parts: Part[] = [];
  const add = (kind: Part['kind'], part: Call): void => {
    part.id = hashId(`${call.id} part ${parts.length}`);
    part.flags = PART;
    const keepsSpeed = part.model === call.model || call.terms.service !== 'fast';
    part.terms = keepsSpeed ? call.terms : { ...call.terms, service: undefined };
    parts.push({ kind, call: part });
  };
  const answered = iterations.findLastIndex(({ type }) => type === 'fallback_message');
  for (const [i, iteration] of iterations.entries()) {
    const isAttempt = i < answered && (iteration.type === 'message' || iteration.type === 'fallback_message');
    const wasDeclined = isAttempt && tokenCount(iteration.output_tokens) > 0;
    if (!wasDeclined && iteration.type !== 'compaction' && iteration.type !== 'advisor_message') continue;
    const part = newCall(stringOf(iteration.model) ?? call.model, anthropicTokens(iteration), call.time, 0);
    add(iteration.type === 'compaction' ? 'summary' : 'side', part);
  }
  const passes = iterations.filter(({ type }) => type === 'message').map((pass) => anthropicTokens(pass));
  const whole = passes.reduce((total, pass) => addTokens(total, pass), noTokens());
  if (
    answered < 0 &&
    passes.length > 1 &&
    promptTokens(whole) > 0 &&
    TOKEN_CLASSES.every((name) => whole[name] === call[name])
  ) {
    for (const pass of passes.slice(0, -1)) {
      add('side', newCall(call.model, { ...pass, output: 0 }, call.time, 0));
      addTokens(call, { ...pass, output: 0 }, -1);
    }
  }
  return parts;
}
