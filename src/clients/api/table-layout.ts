import { greatest, group } from 'd3-array';
import { COUNT_FIELDS, type Field, type FieldMatch, fieldNamed, givenKey, REQUIRED_FIELDS } from './table-fields.js';

/** Where each field is among a row's cells. */
export interface Layout {
  names: readonly string[];
  at: Partial<Record<Field, number>>;
  /** The same for the counts, in the order of `COUNT_FIELDS`. */
  counts: (number | undefined)[];
  /** Every cell that could be the time, best first. */
  times: number[];
  /** A day, where the time is only the clock. */
  date: number | undefined;
  /** Undefined when the names don't say whether input counts the cached tokens. */
  includesCache: boolean | undefined;
  /** LangChain names the service tier only in the keys of its counts. */
  tier: string | undefined;
  /** Cells of no known field that may hold a count of cached tokens. */
  unknownCacheCells: number[];
  /** Required fields, and names from `--columns`, that no cell has. */
  missing: string[];
}

type Placed = FieldMatch & { position: number };

const isCount = ({ field }: Placed): boolean => (COUNT_FIELDS as readonly Field[]).includes(field);
const isCache = ({ field }: Placed): boolean => field.startsWith('cache');
const NO_COUNT =
  /cost|usd|price|spend|dollar|saving|\b(rate|ratio|pct|percent|ttl|key|id|ms|seconds|min|max|limit|enabled|control|outcome)\b/;

function mayCountCache(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[\W_]+/g, ' ')
    .toLowerCase();
  return /cach|ephemeral/.test(words) && !NO_COUNT.test(words);
}

/** A record can hold its usage twice under two conventions, so the counts all come from the fullest copy. */
function countsOf(matches: Placed[]): Placed[] {
  const copies = [...group(matches, ({ container }) => container).values()];
  const whole = copies.filter((copy) => ['input', 'output'].every((field) => copy.some((one) => one.field === field)));
  const fullest = greatest(
    whole,
    (copy) => new Set(copy.map(({ field }) => field)).size + Math.min(0.5, copy[0].container.length / 1000),
  );
  if (!fullest) return matches;
  return fullest.some(isCache) ? fullest : [...fullest, ...matches.filter(isCache)];
}

/** Whether input includes the cached tokens, where the field names belong to a known vendor. */
function includesCacheByName(
  input: Placed | undefined,
  caches: Placed[],
  names: readonly string[],
): boolean | undefined {
  if (!input) return undefined;
  const { name, container } = input;
  const isLangfuse =
    container.includes('usagedetails') || (name === 'input' && caches.some((one) => one.name.startsWith('inputcache')));
  if (name.startsWith('uncached') || isLangfuse) return false;
  if (name === 'prompttokens' || container.includes('genai') || caches.some((one) => one.name.includes('details')))
    return true;
  const isAnthropic = caches.some((one) => /^cache(read|creation)inputtokens$/.test(one.name));
  // OpenTelemetry's `cache_read.input_tokens` differs from Anthropic's name by one dot, and its input has the cache in it.
  const isDotted = caches.some(({ position }) => /(read|creation|write)\s*[./:]\s*input/i.test(names[position]));
  return name === 'inputtokens' && isAnthropic && !isDotted ? false : undefined;
}

export function layoutOf(names: readonly string[], given: ReadonlyMap<string, Field>): Layout {
  const [stated, known]: Placed[][] = [[], []];
  const unknownCacheCells: number[] = [];
  for (const [position, name] of names.entries()) {
    const [field, match] = [given.get(givenKey(name)), fieldNamed(name)];
    if (field) stated.push({ name: '', container: '', ...match, field, rank: -1, position });
    else if (match) known.push({ ...match, position });
    else if (mayCountCache(name)) unknownCacheCells.push(position);
  }
  const unstated = known.filter(({ field }) => !stated.some((one) => one.field === field));
  const counts = countsOf(unstated.filter(isCount));
  const reasonsApart = [...stated, ...counts].some(({ name }) => name === 'output');
  const all = [
    ...stated,
    ...counts.filter(({ field }) => reasonsApart || field !== 'reasoning'),
    ...unstated.filter((one) => !isCount(one)),
  ].sort((a, b) => a.rank - b.rank);
  const at = Object.fromEntries(all.toReversed().map(({ field, position }) => [field, position]));
  const input = all.find(({ field }) => field === 'input');
  const caches = all.filter(isCache);
  const keys = names.map(givenKey);
  return {
    names,
    at,
    counts: COUNT_FIELDS.map((field) => at[field]),
    times: all.flatMap(({ field, position }) => (field === 'time' ? [position] : [])),
    date: known.find(({ name, position }) => name === 'date' && position !== at.time)?.position,
    includesCache: includesCacheByName(input, caches, names),
    tier: names.map((name) => /input_token_details\.(priority|flex)/.exec(name)?.[1]).find(Boolean),
    unknownCacheCells: at.answerCached === undefined ? unknownCacheCells : [...unknownCacheCells, at.answerCached],
    missing: [
      ...REQUIRED_FIELDS.filter((field) => at[field] === undefined),
      ...[...given].flatMap(([key, field]) => (field === 'ignore' || keys.includes(key) ? [] : [key])),
    ],
  };
}

export function missingMessage(missing: readonly string[], what: 'column' | 'field'): string {
  const required = REQUIRED_FIELDS.filter((field) => missing.includes(field));
  if (required.length === 0) return `there is no ${what} "${missing[0]}", which --columns names. Check its spelling`;
  return `there is no ${required.join(' or ')} ${what}. Add it, or say where it is with --columns ${required.map((field) => `${field}=NAME`).join(',')}`;
}
