import { resolve } from 'node:path';
import { clientOf, profileFor, profileNamed } from '../clients/index.js';
import { callsWithoutUsage, requireReplayable } from '../core/audit/history.js';
import { type Calibration, calibrate } from '../core/calibrate/calibrate.js';
import { busiestModel, study } from '../core/calibrate/work.js';
import { providerCache } from '../core/replay/cache.js';
import type { Profile, Rediscovery } from '../core/replay/profile.js';
import type { ReplayRules } from '../core/replay/rules.js';
import type { Skipped, Trace } from '../core/trace/trace.js';
import { STARTS_TURN, type Workload, withCopies } from '../core/workload/workload.js';
import { oneClient, profileOf } from '../history/choose-client.js';
import { readTraces } from '../history/read.js';
import { canonicalModel } from '../pricing/model-id.js';
import { PriceList } from '../pricing/price-list.js';
import { entryOf } from '../support/collections.js';
import { InputError } from '../support/errors.js';
import { ValueError } from './language/expression.js';
import { SYNTHETIC_KEYS } from './language/layers.js';
import type { ScenarioKeys, WorkloadKeys } from './language/schema.js';
import { contextBytes, RepositorySettings, withExtraContext } from './repository.js';
import { synthesise } from './synthetic.js';

/** The name of a model that is known only by its prices. */
export const CUSTOM_MODEL = 'custom';

/** A variant's workload, and what is known or assumed about compacting it. */
export interface ScenarioWork {
  workload: Workload;
  calibration: Calibration;
  profile: Profile;
  /** The provider's own cache. Without a rule, the recorded behaviour stays. */
  cache: ReplayRules['cache'];
  model: string;
  draws: number;
  sessions: number;
  contextBytes?: number;
  /** Only for recorded work. */
  skipped?: Skipped;
  otherClients?: string[];
  callsWithoutUsage?: number;
}

function withAssumed(recorded: Workload, { gap, turn }: WorkloadKeys['assume'] = {}): Workload {
  const [fillsGaps, fillsTurns] = [
    gap !== undefined && !recorded.knows.gaps,
    turn !== undefined && !recorded.knows.turns,
  ];
  if (!fillsGaps && !fillsTurns) return recorded;
  const workload = withCopies(recorded, 'gapSeconds', 'flags');
  if (fillsGaps) workload.steps.gapSeconds.fill(gap ?? 0);
  for (const { start, end, subagent } of fillsTurns ? workload.threads : []) {
    for (let step = start; step < end && !subagent; step += Math.max(1, Math.round(turn ?? 1)))
      workload.steps.flags[step] |= STARTS_TURN;
  }
  return { ...workload, knows: { gaps: recorded.knows.gaps || fillsGaps, turns: recorded.knows.turns || fillsTurns } };
}

export function givenRediscovery({ compaction, policy }: ScenarioKeys): Rediscovery | undefined {
  const given = compaction?.rediscovery;
  // What followed the recorded compactions is already in the recorded calls.
  if (given === 'none' || policy === 'recorded') return { tokens: 0, calls: 0 };
  return given && { tokens: given.tokens, calls: given.calls ?? 0 };
}

/** Reads and builds what variants need, once for all that share it. */
export class WorkCache {
  private readonly folder: string;
  private readonly traces = new Map<string, Promise<Trace>>();
  private readonly settingsFiles = new Map<string, RepositorySettings>();
  /** Only a few are kept, so that a matrix over workloads doesn't hold them all. */
  private readonly works = new Map<string, ScenarioWork>();

  constructor(folder: string) {
    this.folder = folder;
  }

  settings(path: string): RepositorySettings {
    return entryOf(this.settingsFiles, path, () => new RepositorySettings(resolve(this.folder, path)));
  }

  trace({ traces, inputIncludesCache, columns }: WorkloadKeys): Promise<Trace> | undefined {
    if (!traces) return undefined;
    return entryOf(this.traces, JSON.stringify([traces, inputIncludesCache, columns]), async () => {
      const trace = await readTraces(traces, { cwd: this.folder, inputIncludesCache, columns });
      if (trace.threads.length > 0) return trace;
      throw new InputError(
        `There are no calls in ${traces.join(', ')}. Check the paths, or run compactsim export again.`,
      );
    });
  }

  async workFor(config: ScenarioKeys): Promise<ScenarioWork> {
    const { workload = {}, model, profile, context } = config;
    const trace = await this.trace(workload);
    const key = JSON.stringify([
      workload,
      model,
      profile,
      context,
      config.cache?.sharedPrefix,
      trace && givenRediscovery(config),
      trace && config.policy === 'recorded',
    ]);
    const known = this.works.get(key);
    if (known) return known;
    const work = trace ? recordedWork(trace, config) : syntheticWork(config);
    if (context) {
      work.contextBytes = contextBytes(context.files, this.folder);
      work.workload = withExtraContext(work.workload, work.contextBytes - (context.recordedBytes ?? 0));
    }
    if (this.works.size >= MAX_KEPT_WORKS) this.works.clear();
    this.works.set(key, work);
    return work;
  }
}

const MAX_KEPT_WORKS = 4;

function recordedWork(whole: Trace, config: ScenarioKeys): ScenarioWork {
  const { workload: given = {}, model, profile } = config;
  const { trace, otherClients } = oneClient(whole, profile);
  const stray = SYNTHETIC_KEYS.find((key) => given[key] !== undefined);
  if (stray) throw new ValueError(`"${stray}" describes synthetic work, and can't go with traces. Remove one of them`);
  if (config.policy !== 'recorded') requireReplayable(trace);
  const { workload, calibration, rules } = study(trace, {
    model,
    profile: profileOf(trace, profile),
    prices: new PriceList(),
    rediscovery: givenRediscovery(config),
  });
  return {
    workload: withAssumed(workload, given.assume),
    calibration,
    profile: profileOf(trace, profile),
    cache: rules.cache,
    model: model ?? busiestModel(trace),
    draws: 1,
    sessions: new Set(trace.threads.map(({ session }) => session)).size,
    skipped: trace.skipped,
    callsWithoutUsage: callsWithoutUsage(trace),
    otherClients,
  };
}

function syntheticWork(config: ScenarioKeys): ScenarioWork {
  const { workload: given = {}, model = CUSTOM_MODEL } = config;
  if (given.calls === undefined) throw new ValueError('say what the work is, with "traces: [paths]" or "calls: 100"');
  const profile = config.profile
    ? profileNamed(config.profile)
    : profileFor(clientOf(undefined), canonicalModel(model));
  const { workload, draws, sessions } = synthesise(given, model, config.cache?.sharedPrefix ?? 0);
  const { assumptions, ...rest } = calibrate(workload, profile);
  const [main, subagent = main] = workload.models.map((one) => providerCache(one.model, profile.usualCache));
  const calibration = { ...rest, assumptions: { ...assumptions, expiredReadTokens: 0 } };
  return { workload, calibration, profile, cache: { main, subagent }, model, draws, sessions };
}
