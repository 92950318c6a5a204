import { z } from 'zod';
import type { Config } from '../core/config/config.js';
import { type BillLine, CAUSES } from '../core/replay/tally.js';
import { billingName, SERVICES, termsIn } from '../pricing/billing.js';
import { ratesAt } from '../pricing/model-price.js';
import { PriceList } from '../pricing/price-list.js';
import { PRICE_DATE } from '../pricing/supplement.js';
import { noTokens, TOKEN_CLASSES, usdOf } from '../pricing/tokens.js';
import { validate } from '../scenario/language/validate.js';
import type { Measurement } from '../scenario/result.js';
import type { Variant } from '../scenario/variant.js';
import { recordOf } from '../support/collections.js';
import { InputError } from '../support/errors.js';
import { arrayOf, isObject, type JsonObject, objectOf, parseObject } from '../support/json.js';
import { readText } from '../support/read-text.js';
import { writeFile } from '../support/write-file.js';

export const BASELINE_FORMAT = 'compactsim-baseline';
const BASELINE_VERSION = 2;

const amount = z.number().nonnegative();
const rateOverride = z.union([amount, z.strictObject({ timesInput: amount })]);
const rates = z.object(recordOf(TOKEN_CLASSES, () => rateOverride)).partial();
const modelOverride = rates
  .extend({ limit: amount, tiers: z.array(rates.extend({ above: amount })), ...recordOf(SERVICES, () => amount) })
  .partial();

/** The parts of a config that a snapshot holds as scenario keys or as sizes. */
type StoredElsewhere =
  | 'model'
  | 'window'
  | 'ttl'
  | 'subagentTtl'
  | 'subagentModel'
  | 'context'
  | 'windowModel'
  | 'trigger'
  | 'missRate'
  | 'policies'
  | 'compaction'
  | 'prices';

const snapshotSchema = z.object({
  usd: amount,
  compactions: amount,
  inputs: z.record(z.string(), z.string()),
  prices: z
    .object({
      discount: amount.optional(),
      models: z.record(z.string(), modelOverride).optional(),
      everyModel: modelOverride.optional(),
    })
    .optional(),
  extrasUsd: z.object({ penalty: amount, waiting: amount }).optional(),
  webSearches: amount.optional(),
  /** How the agent was set up, so that it can be priced again on other work. Version 1 has only the inputs. */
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
        } satisfies Record<Exclude<keyof Config, StoredElsewhere>, z.ZodType>)
        .partial(),
      instructionBytes: amount.optional(),
      skillBytes: amount.optional(),
    })
    .optional(),
  unpriced: z.record(z.string(), z.string()).optional(),
  /** The files that it was read from, and digests of what they and the scenario each said of it. */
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
  scenarios: z.array(z.object({ name: z.string(), variants: z.array(snapshotSchema.extend({ name: z.string() })) })),
});

export type Snapshot = z.output<typeof snapshotSchema>;
export type Baseline = z.output<typeof baselineSchema>;

const rounded = (value: number): number => Number(value.toFixed(6));

export function snapshotOf(
  variant: Variant,
  measurement: Measurement,
  lines: BillLine[],
  { inputs, sources }: Pick<Snapshot, 'inputs' | 'sources'>,
): Snapshot {
  const { penalty, waiting } = measurement.byCause;
  const tokens = lines.map(({ billing, aboveTokens, byCause }) => {
    const causes = CAUSES.map((cause) => {
      const counts = Object.entries(byCause[cause]).map(([name, count]) => [name, Math.round(count)] as const);
      return [cause, Object.fromEntries(counts.filter(([, count]) => count > 0))] as const;
    });
    return {
      model: billing.model,
      ...termsIn({ ...billing, priceDay: undefined }),
      aboveTokens: aboveTokens || undefined,
      byCause: Object.fromEntries(causes.filter(([, counts]) => Object.keys(counts).length > 0)),
    };
  });
  const order = (line: Snapshot['tokens'][number]): string => JSON.stringify({ ...line, byCause: undefined });
  const snapshot: Snapshot = {
    usd: 0,
    compactions: rounded(measurement.compactions),
    inputs,
    prices: Object.values(variant.priceOverrides).some((part) => part !== undefined)
      ? variant.priceOverrides
      : undefined,
    extrasUsd: penalty + waiting > 0 ? { penalty: rounded(penalty), waiting: rounded(waiting) } : undefined,
    webSearches: measurement.webSearches || undefined,
    agent: variant.agent,
    unpriced: variant.fromFiles.unpriced,
    sources,
    tokens: tokens.sort((a, b) => (order(a) < order(b) ? -1 : 1)),
  };
  return { ...snapshot, usd: rounded(priceSnapshot(snapshot).usd) };
}

/** A snapshot at this release's price list, under the overrides that its own scenario had. */
export function priceSnapshot({
  tokens,
  prices: overrides,
  extrasUsd,
  webSearches = 0,
}: Snapshot): Pick<Measurement, 'usd' | 'byCause'> {
  const prices = new PriceList(overrides);
  const byCause = { ...recordOf(CAUSES, () => 0), penalty: 0, waiting: 0, ...extrasUsd };
  byCause.sideCalls = webSearches * prices.webSearchUsd;
  for (const line of tokens) {
    const price = prices.priceOf(line);
    if (!price)
      throw new InputError(
        `The baseline uses ${billingName(line)}, which has no price now. Run compactsim check --update.`,
      );
    const rates = ratesAt(price, (line.aboveTokens ?? 0) + 1);
    for (const cause of CAUSES) byCause[cause] += usdOf({ ...noTokens(), ...line.byCause[cause] }, rates);
  }
  return { usd: Object.values(byCause).reduce((total, usd) => total + usd), byCause };
}

/** Version 1 had `fast: true` where a line now has a service. */
function migrateFastFlags({ scenarios }: JsonObject): void {
  const variants = arrayOf(scenarios).flatMap((scenario) => arrayOf(objectOf(scenario).variants));
  const lines = variants.flatMap((variant) => arrayOf(objectOf(variant).tokens)).filter(isObject);
  for (const line of lines) if (line.fast === true) line.service = 'fast';
}

export function readBaseline(path: string): Baseline {
  const value = parseObject(readText(path, 100));
  if (value?.format !== BASELINE_FORMAT) {
    throw new InputError(
      `${path} is not a ${BASELINE_FORMAT} file, or is damaged. Restore it, or delete it and run compactsim check --update.`,
    );
  }
  if (value.version === 1) migrateFastFlags(value);
  else if (value.version !== BASELINE_VERSION) {
    throw new InputError(
      `${path} is a ${BASELINE_FORMAT} file of version ${String(value.version).slice(0, 20)}, and this release reads up to version ${BASELINE_VERSION}. Upgrade compactsim.`,
    );
  }
  return validate(baselineSchema, value, () => path);
}

export function writeBaseline(path: string, { scenarios }: Baseline): void {
  const sorted = scenarios
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, variants }) => ({
      name,
      // One order of keys, whether a variant was just measured or was read back.
      variants: variants.map(({ name: own, ...snapshot }) => ({ name: own, ...snapshotSchema.parse(snapshot) })),
    }));
  const content = { format: BASELINE_FORMAT, version: BASELINE_VERSION, priceDate: PRICE_DATE, scenarios: sorted };
  writeFile(path, `${JSON.stringify(content, null, 2)}\n`);
}
