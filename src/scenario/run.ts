import { sum } from 'd3-array';
import { replayedTimeline } from '../core/audit/timeline.js';
import { busiestModel } from '../core/calibrate/work.js';
import type { Config } from '../core/config/config.js';
import type { MachineSettings } from '../history/machine-settings.js';
import { canonicalModel } from '../pricing/model-id.js';
import { DISK, type Files } from '../settings/surroundings.js';
import { describeCache } from './assumptions.js';
import { findBreakEven } from './break-even.js';
import { type ReadVariant, readVariant } from './configure.js';
import { differingKeys } from './differences.js';
import type { Layer } from './language/layers.js';
import { loadScenario, type Scenario } from './language/load.js';
import type { WorkloadKeys } from './language/schema.js';
import { mistakeAt } from './language/validate.js';
import { addMeasurements, measure } from './measure.js';
import { onLogs } from './on-logs.js';
import type { RunOptions } from './options.js';
import type { ScenarioFiles } from './repository.js';
import type { Measurement, ScenarioResult, VariantResult } from './result.js';
import { needsSources } from './scale.js';
import { buildVariant, type Variant } from './variant.js';
import type { PersonalLogs } from './work.js';
import { WorkCache } from './work.js';

const MAX_TIMELINES = 4;

/** Builds a scenario's variants, sharing traces and workloads among them. */
export class VariantBuilder {
  readonly scenario: Scenario;
  private readonly from: ScenarioFiles;
  private readonly cache: WorkCache;
  private readonly isOnHistory: boolean;
  private first: WorkloadKeys | undefined;

  constructor(scenario: Scenario, options: Partial<ScenarioFiles> & { on?: PersonalLogs } = {}) {
    this.scenario = scenario;
    this.from = { folder: scenario.folder, files: DISK, ...options };
    this.cache = new WorkCache(this.from, options.on, needsSources(scenario));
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

export async function runScenario(
  given: string | object,
  options: RunOptions = {},
  machine?: MachineSettings,
): Promise<ScenarioResult> {
  return runLoaded(loadScenario(given, options), options, machine);
}

export async function runLoaded(
  loaded: Scenario,
  options: RunOptions,
  machine?: MachineSettings,
): Promise<ScenarioResult> {
  const logs = options.on && onLogs(loaded, options.on, machine);
  const scenario = logs?.scenario ?? loaded;
  const builder = new VariantBuilder(scenario, { on: logs?.logs });
  const team = logs?.team.map((on) => new VariantBuilder(scenario, { on })) ?? [];
  /** Each person of a team starts from their config, and a size that was searched for is the same for all. */
  const measured = async (layers: Layer[], variant: Variant, changes?: Config): Promise<Measurement> => {
    if (team.length === 0) return measure(variant, changes).measurement;
    const { window, trigger } = variant.config;
    const found = { values: { policy: trigger === undefined ? { window } : { trigger } }, placeOf: () => 'the search' };
    const parts = [];
    for (const one of team)
      parts.push(measure(await one.variant(variant.isSearched ? [...layers, found] : layers), changes).measurement);
    return addMeasurements(parts);
  };
  const { name, description } = scenario;
  const result: ScenarioResult = {
    name,
    description,
    synthetic: true,
    period: logs?.logs.period,
    skipped: 0,
    otherClients: logs?.otherClients ?? [],
    ignored: [],
    variants: [],
    timelines: [],
    ...(options.timelines && { differingKeys: differingKeys(scenario.variants) }),
  };
  const firsts = new Map<string, VariantResult>();
  for (const source of scenario.variants) {
    const variant = await builder.variant(source.layers);
    // Where only the variants differ in their work, that difference is the question being asked.
    const key = scenario.hasMatrix ? JSON.stringify(variant.keys.workload) : '';
    const first = firsts.get(key);
    const row = {
      ...resultOf(source.name, variant, await measured(source.layers, variant), first?.usd),
      workload: first?.workload ?? firsts.size,
    };
    if (!first) firsts.set(key, row);
    else if (first.trigger !== row.trigger && variant.hasWindowBehindPolicies)
      row.policyChangePercent = 100 * (row.usd / (await measured(source.layers, variant, { policies: [] })).usd - 1);
    result.variants.push(row);
    const { recorded } = variant.work;
    result.synthetic &&= recorded?.history.synthetic ?? true;
    result.history ??= recorded?.history;
    result.otherClients = [...new Set([...result.otherClients, ...(recorded?.otherClients ?? [])])];
    result.ignored = [...new Set([...result.ignored, ...(variant.fromFiles.inForce?.ignored ?? [])])];
    result.skipped = Math.max(result.skipped, skippedCount(variant));
    if (options.timelines && result.timelines.length < MAX_TIMELINES)
      result.timelines.push(replayedTimeline(source.name, variant.workload, variant.rules));
  }
  const { model } = scenario.base.values;
  if (logs && typeof model === 'string' && result.variants.every((one) => one.model === result.variants[0].model))
    result.movesWork = canonicalModel(result.variants[0].model) !== busiestModel(logs.logs.trace);
  result.breakEven = await findBreakEven(
    scenario,
    async (layers) => (await measured(layers, await builder.variant(layers))).usd,
  );
  return result;
}
