import { replayedTimeline, type Timeline } from '../core/audit/timeline.js';
import { type BreakEven, findBreakEven } from './break-even.js';
import { configure } from './configure.js';
import type { Layer } from './language/layers.js';
import { type LoadOptions, loadScenario, type Scenario } from './language/load.js';
import { mistakeAt } from './language/validate.js';
import { type Measurement, measure } from './measure.js';
import { describeCache } from './setup.js';
import { buildVariant, type Variant } from './variant.js';
import { WorkCache } from './work.js';

export interface VariantResult extends Measurement {
  name: string;
  model: string;
  profile: string;
  /** The model's limit, where nothing summarises on size. */
  window: number;
  trigger: number | null;
  ttl: string;
  /** Against the first variant. */
  changePercent: number;
  /** Against the client's default window alone, where that is on behind the policies and the first variant lacks it. */
  policyChangePercent?: number;
  /** The defaults that this result rests on, by the key that would replace each. */
  assumed: Record<string, string>;
}

export interface ScenarioResult {
  name: string;
  description?: string;
  synthetic: boolean;
  /** Lines and files of the traces that could not be used. */
  skipped: number;
  /** Clients whose logs were read and left out. */
  otherClients: string[];
  variants: VariantResult[];
  breakEven?: BreakEven;
  /** The longest session under each of the first few variants. */
  timelines: Timeline[];
}

export interface RunOptions extends LoadOptions {
  timelines?: boolean;
}

const MAX_TIMELINES = 4;

/** Builds a scenario's variants, sharing traces and workloads among them. */
export function variantBuilder(scenario: Scenario): (layers: Layer[]) => Promise<Variant> {
  const cache = new WorkCache(scenario.folder);
  let isRecorded: boolean | undefined;
  return async (layers) => {
    const configured = await configure(scenario, layers, cache);
    const hasTraces = configured.config.workload?.traces !== undefined;
    isRecorded ??= hasTraces;
    if (hasTraces === isRecorded) return buildVariant(configured, cache);
    throw mistakeAt(
      configured.placeOf,
      ['workload'],
      "recorded and synthetic work can't be compared. Give each a scenario of its own",
    );
  };
}

export function skippedCount({ work: { skipped } }: Variant): number {
  return skipped ? skipped.brokenLines + skipped.unreadableFiles.length + skipped.unknownFiles.length : 0;
}

export function resultOf(
  name: string,
  variant: Variant,
  measurement: Measurement,
  firstUsd = measurement.usd,
): VariantResult {
  const matters = (key: string): boolean =>
    !key.startsWith('compaction.') ||
    measurement.compactions > 0 ||
    (key === 'compaction.rediscovery' && measurement.edits > 0);
  return {
    name,
    model: variant.work.model,
    profile: variant.work.profile.name,
    window: variant.window ?? variant.limitTokens,
    trigger: variant.trigger ?? null,
    ttl: describeCache(variant.rules.cache?.main),
    ...measurement,
    changePercent: firstUsd > 0 ? 100 * (measurement.usd / firstUsd - 1) : 0,
    assumed: Object.fromEntries([...variant.assumed].filter(([key]) => matters(key))),
  };
}

export async function runScenario(given: string | object, options: RunOptions = {}): Promise<ScenarioResult> {
  const scenario = loadScenario(given, options);
  const build = variantBuilder(scenario);
  const result: ScenarioResult = {
    name: scenario.name,
    description: scenario.description,
    synthetic: true,
    skipped: 0,
    otherClients: [],
    variants: [],
    timelines: [],
  };
  for (const { name, layers } of scenario.variants) {
    const variant = await build(layers);
    const first: VariantResult | undefined = result.variants[0];
    const own = resultOf(name, variant, measure(variant).measurement, first?.usd);
    if (first && first.trigger !== own.trigger && variant.withoutPolicies)
      own.policyChangePercent = 100 * (own.usd / measure(variant, variant.withoutPolicies).measurement.usd - 1);
    result.variants.push(own);
    result.synthetic &&= variant.work.skipped === undefined;
    result.otherClients = [...new Set([...result.otherClients, ...(variant.work.otherClients ?? [])])];
    result.skipped = Math.max(result.skipped, skippedCount(variant));
    if (options.timelines && result.timelines.length < MAX_TIMELINES) {
      result.timelines.push(replayedTimeline(name, variant.work.workload, variant.rules));
    }
  }
  result.breakEven = await findBreakEven(scenario, async (layers) => measure(await build(layers)).measurement.usd);
  return result;
}
