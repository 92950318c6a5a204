import { NEW_TOKENIZER_MULTIPLE } from './supplement.js';

/** One name for a model, whether it came with `[1m]`, a snapshot date or a cloud's prefix. */
export function canonicalModel(model: string): string {
  const id = model
    .trim()
    .toLowerCase()
    .replace(/\[1m\]$/, '');
  const claude = /(?:^|[./])(claude-[a-z0-9.-]+?)(?:[-@]\d{8})?(?:-v\d+(?::\d+)?)?$/.exec(id);
  return claude ? claude[1].replaceAll('.', '-') : id;
}

export function isClaude(model: string): boolean {
  return model.startsWith('claude-');
}

/** `claude-opus-4-7` and `gpt-4.7` both give 4.7. */
export function modelVersion(model: string): number | undefined {
  const [, major, minor] =
    /claude-\D*(\d+)(?:[-.](\d{1,2})(?!\d))?/.exec(model) ?? /(?:gpt|gemini)-(\d+)(?:\.(\d+))?/.exec(model) ?? [];
  return major === undefined ? undefined : Number(`${major}.${minor ?? 0}`);
}

export function hasNewTokenizer(model: string): boolean {
  return isClaude(model) && (modelVersion(model) ?? Infinity) >= 4.7;
}

/** What a token count recorded on one model is multiplied by on another. Only Claude's change is known. */
export function tokenMultiple(from: string, to: string): number {
  if (!isClaude(from) || !isClaude(to) || hasNewTokenizer(from) === hasNewTokenizer(to)) return 1;
  return hasNewTokenizer(to) ? NEW_TOKENIZER_MULTIPLE : 1 / NEW_TOKENIZER_MULTIPLE;
}
