import { z } from 'zod';
import type { Config } from '../../core/config/config.js';
import { CAUSES } from '../../core/replay/tally.js';
import { SERVICES } from '../../pricing/billing.js';
import { CUSTOM_MODEL } from '../../pricing/model-id.js';
import { PRICE_DATE } from '../../pricing/supplement.js';
import { TOKEN_CLASSES } from '../../pricing/tokens.js';
import { modelPriceSchema } from '../../scenario/language/prices.js';
import { validate } from '../../scenario/language/validate.js';
import { InputError } from '../../support/errors.js';
import { arrayOf, isObject, type JsonObject, objectOf, parseObject } from '../../support/json.js';
import { readText } from '../../support/read-text.js';
import { writeFile } from '../../support/write-file.js';

export const BASELINE_FORMAT = 'compactsim-baseline';
const BASELINE_VERSION = 3;

const amount = z.number().nonnegative();
const modelOverride = modelPriceSchema(z.union([amount, z.strictObject({ timesInput: amount })]), amount, amount);

/** The parts of a config that a snapshot holds as scenario keys or as sizes. */
type StoredElsewhere =
  | 'model'
  | 'window'
  | 'ttl'
  | 'subagentTtl'
  | 'subagentModel'
  | 'projectWindows'
  | 'leavesHalfOpen'
  | 'trigger'
  | 'missRate'
  | 'policies'
  | 'compaction'
  | 'prices';

const snapshotSchema = z.object({
  name: z.string(),
  usd: amount,
  compactions: amount,
  recordedCalls: amount.optional(),
  inputs: z.record(z.string(), z.string()),
  prices: z
    .object({
      discount: amount.optional(),
      increase: amount.optional(),
      models: z.record(z.string(), modelOverride).optional(),
      everyModel: modelOverride.optional(),
    })
    .optional(),
  extrasUsd: z.object({ penalty: amount, waiting: amount }).optional(),
  webSearches: amount.optional(),
  /** How the agent was set up, so that it can be priced again on other work. */
  agent: z
    .object({
      keys: z.record(z.string(), z.unknown()),
      config: z
        .object({
          limitTokens: amount,
          reserveTokens: amount,
          triggerCap: z.object({ share: amount, outputTokens: amount }),
          idle: z.union([amount, z.literal('off')]),
          fast: z.boolean(),
          warming: z.enum(['off', 'streaming']),
          tailTokens: amount,
          forcesSubagentModel: z.boolean(),
          windowModel: z.string(),
          otherWindows: z.record(z.string(), amount),
          modelsByAgentType: z.record(z.string(), z.string()),
          context: z.object({ withoutParts: z.array(z.string()).readonly().optional() }),
        } satisfies Record<Exclude<keyof Config, StoredElsewhere>, z.ZodType>)
        .partial(),
      instructionBytes: amount.optional(),
      skillBytes: amount.optional(),
    })
    .optional(),
  /** Stands in for `agent` in a snapshot from version 1, which recorded only this much. */
  partialAgent: z
    .object({ model: z.string(), policy: z.unknown(), ttl: z.string().nullable(), instructionBytes: amount })
    .partial()
    .optional(),
  unpriced: z.record(z.string(), z.string()).optional(),
  /** The files that the setup was read from, and a digest each of the files' settings and the scenario's. */
  sources: z.object({ read: z.array(z.string()), files: z.string(), scenario: z.string() }).optional(),
  /** Tokens rather than dollars, so that they can be priced again from a later list. */
  tokens: z.array(
    z.object({
      model: z.string(),
      provider: z.string().optional(),
      service: z.enum(SERVICES).optional(),
      periodSeconds: amount.optional(),
      usOnly: z.boolean().optional(),
      aboveTokens: amount.optional(),
      byCause: z.partialRecord(z.enum(CAUSES), z.partialRecord(z.enum(TOKEN_CLASSES), amount)),
    }),
  ),
});

const baselineSchema = z.object({
  scenarios: z.array(z.object({ name: z.string(), variants: z.array(snapshotSchema) })),
});

export type Snapshot = z.output<typeof snapshotSchema>;
export type Baseline = z.output<typeof baselineSchema>;

/** Brings versions 1 and 2 up to date. They hold some figures only in the wording of their inputs. */
function migrate({ scenarios }: JsonObject): void {
  const numberIn = (text: unknown): number | undefined =>
    typeof text === 'string' ? Number(text.replace(/^.*sessions?,|\D/g, '')) : undefined;
  for (const snapshot of arrayOf(scenarios).flatMap((one) => arrayOf(objectOf(one).variants).filter(isObject))) {
    const { traces, model, window, ttl, 'context files': files, 'policy.trigger': trigger } = objectOf(snapshot.inputs);
    // For example, "2 sessions, 1,042 calls" and "3,000 bytes".
    snapshot.recordedCalls = numberIn(traces);
    if (snapshot.agent) continue;
    snapshot.partialAgent = {
      model: model === CUSTOM_MODEL ? undefined : model,
      policy: trigger ? { trigger } : { window },
      ttl: ttl === 'as recorded' ? null : ttl,
      instructionBytes: numberIn(files),
    };
    for (const line of arrayOf(snapshot.tokens).filter(isObject)) if (line.fast === true) line.service = 'fast';
  }
}

export function readBaseline(path: string): Baseline {
  const value = parseObject(readText(path, 100));
  if (value?.format !== BASELINE_FORMAT) {
    throw new InputError(
      `${path} is not a ${BASELINE_FORMAT} file, or is damaged. Restore it, or delete it and run this same command with --update.`,
    );
  }
  if (value.version === 1 || value.version === 2) migrate(value);
  else if (value.version !== BASELINE_VERSION) {
    throw new InputError(
      `${path} is a ${BASELINE_FORMAT} file of version ${String(value.version).slice(0, 20)}, and this release reads up to version ${BASELINE_VERSION}. Upgrade compactsim.`,
    );
  }
  return validate(baselineSchema, value, () => path);
}

export function writeBaseline(path: string, baseline: Baseline): void {
  // Parsing puts the keys in one order, whether a variant was just measured or was read back.
  const scenarios = baselineSchema.parse(baseline).scenarios.sort((a, b) => (a.name < b.name ? -1 : 1));
  const content = { format: BASELINE_FORMAT, version: BASELINE_VERSION, priceDate: PRICE_DATE, scenarios };
  writeFile(path, `${JSON.stringify(content, null, 2)}\n`);
}
