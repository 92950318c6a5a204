import { newCall } from '../../core/trace/draft.js';
import type { TableCall } from '../../core/trace/table-session.js';
import { BadRecord, tokenCount } from '../../ingest/source.js';
import { splitParts } from '../../ingest/usage/iterations.js';
import { termsOf, tierOn, tokensOf, withoutCachedInput } from '../../ingest/usage/usage.js';
import { promptTokens } from '../../pricing/tokens.js';
import { InputError } from '../../support/errors.js';
import { objectOf } from '../../support/json.js';
import { flattenInto } from './flatten.js';
import { Layouts } from './layouts.js';

/** One API call, as its SDK reported it. */
export interface CallUsage {
  model: string;
  /** The `usage` object of a response. */
  usage: object;
  /** OpenAI's `service_tier`, which is beside `usage` and not in it. */
  serviceTier?: string | null;
  /** Whether the input count includes the cached tokens, where the names in `usage` don't say. */
  inputIncludesCache?: boolean;
}

const layouts = new Layouts(undefined);

/** Reads a `usage` object by the field names that files are read by. The call itself comes last, after any billed parts. */
export function callsInUsage(
  { model, usage, serviceTier, inputIncludesCache }: CallUsage,
  name: string,
  time = 0,
): TableCall[] {
  const refuse = (fault: string): never => {
    throw new InputError(`${name}.usage ${fault}.`);
  };
  try {
    const { names, values } = flattenInto({ names: [], values: [] }, { usage });
    const { at, counts, unknownCacheCells, tier, includesCache: byName } = layouts.of(names);
    if (at.input === undefined || at.output === undefined)
      refuse('has no count of input or output tokens. Give the usage of a whole response');
    const unknown = unknownCacheCells.find((position) => Number(values[position]) > 0);
    if (unknown !== undefined) refuse(`has a count of cached tokens that is not known: ${names[unknown]}`);
    const cell = (position = -1): unknown => values[position];
    const [input, read, writes, write5m, write1h, output, reasoning, searches] = counts.map((position) =>
      tokenCount(cell(position)),
    );
    const tokens = tokensOf(input, read, writes, write5m, write1h, output + reasoning);
    const includesCache = inputIncludesCache ?? byName;
    if (includesCache === undefined && promptTokens(tokens) > input && promptTokens(tokens) <= 2 * input)
      refuse("doesn't say whether its input counts the cached tokens. Add inputIncludesCache: true or false");
    const call = newCall(model, includesCache ? withoutCachedInput(tokens) : tokens, time, 0);
    call.terms = termsOf(cell(at.speed), cell(at.region), tierOn(model, serviceTier ?? cell(at.tier) ?? tier));
    call.webSearches = searches;
    const parts = splitParts(call, objectOf(usage));
    for (const part of parts) part.call.id = 0;
    return [...parts, { kind: 'main', call }];
  } catch (error) {
    if (!(error instanceof BadRecord)) throw error;
    return refuse(
      'must hold whole numbers of tokens, and an input that includes the cached tokens must be at least as large',
    );
  }
}
