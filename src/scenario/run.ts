import { sum } from 'd3-array';
import { replayedTimeline } from '../core/audit/timeline.js';
import { DISK, type Files } from '../settings/surroundings.js';
import { describeCache } from './assumptions.js';
import { findBreakEven } from './break-even.js';
import { type ReadVariant, readVariant } from './configure.js';
import type { Layer } from './language/layers.js';
import { loadScenario, type Scenario } from './language/load.js';
import type { WorkloadKeys } from './language/schema.js';
import { mistakeAt } from './language/validate.js';
import { measure } from './measure.js';
import type { RunOptions } from './options.js';
import { onOwnLogs } from './own-logs.js';
import type { ScenarioFiles } from './repository.js';
import type { Measurement, ScenarioResult, VariantResult } from './result.js';
import { buildVariant, type Variant } from './variant.js';
import { WorkCache } from './work.js';

const MAX_TIMELINES = 4;

/** Builds a scenario's variants, sharing traces and workloads among them. */
export class VariantBuilder {
  readonly scenario: Scenario;
  private readonly from: ScenarioFiles;
  private readonly cache: WorkCache;
  private readonly isOnHistory: boolean;
  private first: WorkloadKeys | undefined;

  constructor(scenario: Scenario, options: Partial<ScenarioFiles> & Pick<RunOptions, 'on'> = {}) {
    this.scenario = scenario;
    this.from = { folder: scenario.folder, files: DISK, ...options };
    this.cache = new WorkCache(this.from, options.on);
    this.isOnHistory = options.on !== undefined;
  }

  /** `files` replace those that the settings and instructions are read from. */
  async read(layers: Layer[], files = this.from.files): Promise<ReadVariant> {
    const read = await readVariant(this.scenario, layers, this.cache, { ...this.from, files });
    const { workload = {} } = read.keys;
    this.first ??= workload;
    const fail = (message: string): never => {
      throw mistakeAt(read.placeOf, ['workload'], message);
    };
    if (this.isOnHistory && JSON.stringify(workload) !== JSON.stringify(this.first))
      fail('this scenario varies its workload, and --on puts your logs in the place of that. Run it without --on');
    if (!workload.traces !== !this.first.traces)
      fail("recorded and synthetic work can't be compared. Give each a scenario of its own");
    return read;
  }

  build(read: ReadVariant): Promise<Variant> {
    return buildVariant(read, this.cache);
  }

  async variant(layers: Layer[], files?: Files): Promise<Variant> {
    return this.build(await this.read(layers, files));
  }
}

export function skippedCount({ work }: Variant): number {
  return sum(Object.values(work.recorded?.history.skipped ?? {}));
}

/** `firstUsd` is what the change is against. */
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
    model: variant.work.mainModel,
    profile: variant.rules.profile.name,
    window: variant.window ?? variant.limitTokens,
    trigger: variant.trigger ?? null,
    ttl: describeCache(variant.rules.cache?.main),
    ...measurement,
    changePercent: firstUsd > 0 ? 100 * (measurement.usd / firstUsd - 1) : 0,
    workload: 0,
    assumed: Object.fromEntries([...variant.assumed].filter(([key]) => matters(key))),
  };
}

export async function runScenario(given: string | object, options: RunOptions = {}): Promise<ScenarioResult> {
  const loaded = loadScenario(given, options);
  const logs = options.on && onOwnLogs(loaded, options.on);
  const scenario = logs?.scenario ?? loaded;
  const builder = new VariantBuilder(scenario, { on: logs?.trace });
  const { name, description } = scenario;
  const result: ScenarioResult = {
    name,
    description,
    synthetic: true,
    skipped: 0,
    otherClients: logs?.otherClients ?? [],
    ignored: [],
    variants: [],
    timelines: [],
  };
  const firsts = new Map<string, VariantResult>();
  for (const source of scenario.variants) {
    const variant = await builder.variant(source.layers);
    // Where only the variants differ in their work, that difference is the question being asked.
    const key = scenario.hasMatrix ? JSON.stringify(variant.keys.workload) : '';
    const first = firsts.get(key);
    const own = {
      ...resultOf(source.name, variant, measure(variant).measurement, first?.usd),
      workload: first?.workload ?? firsts.size,
    };
    if (!first) firsts.set(key, own);
    else if (first.trigger !== own.trigger && variant.hasWindowBehindPolicies)
      own.policyChangePercent = 100 * (own.usd / measure(variant, { policies: [] }).measurement.usd - 1);
    result.variants.push(own);
    const { recorded } = variant.work;
    result.synthetic &&= recorded?.history.synthetic ?? true;
    result.history ??= recorded?.history;
    result.otherClients = [...new Set([...result.otherClients, ...(recorded?.otherClients ?? [])])];
    result.ignored = [...new Set([...result.ignored, ...(variant.fromFiles.inForce?.ignored ?? [])])];
    result.skipped = Math.max(result.skipped, skippedCount(variant));
    if (options.timelines && result.timelines.length < MAX_TIMELINES)
      result.timelines.push(replayedTimeline(source.name, variant.workload, variant.rules));
  }
  result.breakEven = await findBreakEven(
    scenario,
    async (layers) => measure(await builder.variant(layers)).measurement.usd,
  );
  return result;
}
