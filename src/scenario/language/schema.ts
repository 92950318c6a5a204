import { sum } from 'd3-array';
import { z } from 'zod';
import { PROFILE_NAMES } from '../../clients/index.js';
import { POLICY_KINDS } from '../../core/replay/policies/index.js';
import type { OptionUnit, PolicyKind } from '../../core/replay/policies/kind.js';
import type { Unit } from '../../support/quantity.js';
import { pricesSchema } from './prices.js';
import {
  count,
  increase,
  lifetime,
  model,
  paths,
  quantityOr,
  seconds,
  share,
  size,
  tokenChange,
  tokens,
  usd,
} from './values.js';

export const SCENARIO_VERSION = 1;

const MOST_SCALE = 10;

export type Distribution =
  number | { min: number; max: number } | { mean: number; median?: number } | { oneOf: number[] };

function distribution(unit: Unit, description: string): z.ZodOptional<z.ZodType<Distribution>> {
  const value = quantityOr<never>(unit);
  const shape = z
    .strictObject({ min: value, max: value, mean: value, median: value, oneOf: z.array(value).min(1) })
    .partial()
    .transform((given, context): Distribution => {
      const { min, max, mean, median, oneOf } = given;
      const keys = Object.keys(given).length;
      if (oneOf && keys === 1) return { oneOf };
      if (min !== undefined && max !== undefined && min <= max && keys === 2) return { min, max };
      if (mean !== undefined && (keys === 1 || (median && median <= mean && keys === 2))) return { mean, median };
      const message =
        'a distribution is { min, max }, { mean }, { mean, median } with the median no larger, or { oneOf: [...] }';
      context.addIssue({ code: 'custom', message });
      return z.NEVER;
    });
  return z.union([value, shape]).describe(description).optional();
}

const OPTION_SCHEMAS: Record<OptionUnit, z.ZodType> = { tokens, count, seconds, share, size, model };

/** A policy's options, or `true` for its defaults and `false` to turn it off. */
function schemaOf({ options, isScalar, description }: PolicyKind): z.ZodType {
  const shape = Object.entries(options).map(([key, { unit }]) => [key, OPTION_SCHEMAS[unit]] as const);
  if (isScalar) return shape[0][1].describe(description);
  const mapping = z.strictObject(Object.fromEntries(shape)).partial();
  return z.union([z.boolean().transform((on) => (on ? {} : undefined)), mapping]).describe(description);
}

const threadShape = {
  calls: distribution('count', 'Calls in one thread'),
  start: distribution('tokens', "The first call's context"),
  growth: distribution('tokens', 'What each call adds to the context, the previous output included'),
  output: distribution('tokens', 'Output of each call'),
  gap: distribution('seconds', 'Time between calls'),
};

const workload = z
  .strictObject({
    traces: paths.describe('Logs or exported traces: paths or globs, relative to this file'),
    inputIncludesCache: z.boolean().describe("Whether a table's input column counts the cached tokens"),
    columns: z.string().describe("Where a table's fields are, as --columns takes them"),
    assume: z.strictObject({ gap: seconds, turn: count }).partial().describe('What the traces did not record'),
    names: z
      .partialRecord(z.enum(['servers', 'subagents']), z.record(z.string(), z.string()))
      .describe("What the traces call the repository's MCP servers and subagents"),
    ...threadShape,
    turn: distribution('count', 'Calls in one turn'),
    turnGap: distribution('seconds', 'Time between turns'),
    sessions: count.describe('How many sessions'),
    subagents: z
      .strictObject({ ...threadShape, perSession: distribution('count', 'Subagents in one session'), model })
      .partial(),
    missRate: share.describe('The share of calls, drawn at random, that lose the cache inside its TTL'),
    sources: z
      .record(z.string(), share)
      .refine((shares) => sum(Object.values(shares)) < 1 + 1e-9, 'these shares add up to over 100%')
      .refine(
        (shares) => !('output' in shares || 'summaries' in shares),
        'output and summaries have sizes of their own',
      )
      .describe("Each source's share of the growth beyond the previous output, for context.scale"),
    seed: count,
    repeats: count.describe('How many times a random workload is drawn'),
  })
  .partial();

const policy = z
  .strictObject({
    window: quantityOr('tokens', 'auto', 'best', 'cheapest', 'none').describe("Summarise at the client's window"),
    trigger: quantityOr('tokens', 'best', 'cheapest').describe('Summarise at exactly this context size'),
    search: z
      .strictObject({ from: tokens, to: tokens, step: tokens })
      .partial()
      .describe('Where best and cheapest look'),
    ...(Object.fromEntries(POLICY_KINDS.map((kind) => [kind.key, schemaOf(kind)])) as object),
  })
  .partial();

/** Every key that a variant may override. */
export const keysSchema = z
  .strictObject({
    variables: z
      .record(z.string().regex(/^[A-Za-z]\w*$/), z.union([z.number(), z.string()]))
      .describe('Names for use in arithmetic'),
    profile: z.enum(PROFILE_NAMES).describe('The client whose rules and defaults apply'),
    model: model.describe('The model to run on. Traces keep their recorded models without it'),
    subagentModel: model.describe('The model of subagents'),
    repository: z
      .string()
      .describe('A folder to take the config, instruction files and skills from, as the client would there'),
    prices: pricesSchema,
    settings: z.string().describe("One of the client's settings files, to take the config from"),
    context: z
      .strictObject({
        files: paths.describe('Files in every context'),
        recordedBytes: tokens.describe('The size of the instruction files when the traces were recorded'),
        recordedSkillBytes: tokens.describe("The size of the repository's skill listing then"),
        instructionTokens: tokenChange.describe('Tokens added to, or taken from, the instruction files'),
        skillTokens: tokenChange.describe('The same for the skill listing'),
        toolTokens: tokenChange.describe('The same for tool definitions'),
        scale: z
          .record(z.string(), increase)
          .refine(
            (scale) => Object.values(scale).every((one) => one <= MOST_SCALE),
            'a source can grow to 1000% at most',
          )
          .describe('Multiplies the tokens that a source of audit --by source brings in'),
      })
      .partial()
      .describe('Changes to what a context holds'),
    workload,
    policy: z.union([z.enum(['keep', 'recorded']), policy]),
    cache: z
      .strictObject({
        ttl: lifetime,
        subagentTtl: lifetime,
        missRate: share.describe('Charged on every call as its expected cost'),
        sharedPrefix: tokens.describe('What is still read after a miss or an expiry'),
      })
      .partial(),
    compaction: z
      .strictObject({
        summary: tokens.describe('Output of the summary request'),
        landing: tokens.describe('The whole context afterwards'),
        cachedPrefix: tokens.describe('The part of the landing that is still cached'),
        instruction: tokens.describe('What the summary request adds to the history'),
        keep: size.describe('The newest part of the context, kept as it is'),
        model: model.describe('Another model to write the summary'),
        duration: seconds,
        rediscovery: z.union([z.literal('none'), z.strictObject({ tokens, calls: count.optional() })]),
      })
      .partial(),
    costs: z
      .strictObject({ perCompaction: usd, tokensPerCompaction: tokens, perHourWaiting: usd })
      .partial()
      .describe("Prices for what tokens don't show"),
    budget: z
      .strictObject({
        usd,
        usdPerSession: usd,
        increase,
        overspend: increase,
        compactionsPerSession: count,
        unpriced: z.enum(['show', 'fail']),
      })
      .partial()
      .describe('The limits that compactsim check enforces'),
  })
  .partial();

export type ScenarioKeys = z.output<typeof keysSchema>;
export type WorkloadKeys = z.output<typeof workload>;
export type PolicyKeys = z.output<typeof policy>;

const text = z.union([z.string(), z.number()]).transform(String);
const bound = z.union([z.number(), z.string()]);

/** The keys that describe the file as a whole. */
export const outlineSchema = z.object({
  version: z.literal(SCENARIO_VERSION, { error: `this must be ${SCENARIO_VERSION}` }),
  name: text.optional(),
  description: z.string().optional(),
  variants: z
    .array(z.looseObject({ name: text.optional() }))
    .min(1)
    .optional(),
  matrix: z
    .record(z.string(), z.array(z.unknown()).min(1))
    .describe('Dotted keys, and the values to sweep each over')
    .optional(),
  breakEven: z
    .strictObject({ key: z.string(), from: bound, to: bound, between: z.tuple([text, text]).optional() })
    .describe('Finds the value of a key at which two variants cost the same')
    .optional(),
});

export type Outline = z.output<typeof outlineSchema>;

/** The JSON Schema that editors use to check and complete a scenario. */
export function scenarioJsonSchema(): object {
  const variant = keysSchema.extend({ name: text.optional() });
  const whole = z.strictObject({
    ...outlineSchema.shape,
    ...keysSchema.shape,
    variants: z.array(variant).min(1).optional(),
  });
  return z.toJSONSchema(whole.meta({ title: 'compactsim scenario' }), { io: 'input', reused: 'ref' });
}
