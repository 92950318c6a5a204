import { closest, distance } from 'fastest-levenshtein';

/** A sentence that offers the name that was probably meant, or else lists them all. */
export function suggest(given: string, known: readonly string[]): string {
  if (known.length === 0) return '';
  const typed = given.slice(0, 100).toLowerCase();
  const lowered = known.map((name) => name.toLowerCase());
  const nearest = closest(typed, lowered);
  return distance(typed, nearest) <= Math.max(2, typed.length * 0.4)
    ? `Did you mean "${known[lowered.indexOf(nearest)]}"?`
    : `Use one of: ${known.join(', ')}.`;
}
