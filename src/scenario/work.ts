import { max, median, sum } from 'd3-array';
import { clientOf, profileFor, profileNamed } from '../clients/index.js';
import { activityOf, recentUse } from '../core/audit/activity.js';
import { type HistoryFacts, historyFacts, requireReplayable } from '../core/audit/history.js';
import type { Period } from '../core/audit/period.js';
import { inPeriod, monthlyShareOf, periodOf } from '../core/audit/period.js';
import { calibrate } from '../core/calibrate/calibrate.js';
import type { ReplayChoices } from '../core/calibrate/work.js';
import { calibrateWork, movedWorkload, type Work } from '../core/calibrate/work.js';
import type { Person, Settings } from '../core/plan/person.js';
import { personOf } from '../core/plan/person.js';
import { providerCache } from '../core/replay/cache.js';
import { MAX_WINDOW, type Rediscovery } from '../core/replay/profile.js';
import type { Thread } from '../core/trace/trace.js';
import { PART_OF, splitPart, type Trace } from '../core/trace/trace.js';
import { recordedWorkload } from '../core/workload/from-trace.js';
import { STARTS_TURN, type Workload, withCopies } from '../core/workload/workload.js';
import { oneClient, profileOf } from '../history/choose-client.js';
import { readTraces } from '../history/reading/read.js';
import { CUSTOM_MODEL, canonicalModel } from '../pricing/model-id.js';
import { PriceList } from '../pricing/price-list.js';
import { pathFrom } from '../settings/globs.js';
import { entryOf } from '../support/collections.js';
import { InputError } from '../support/errors.js';
import { ValueError } from './language/expression.js';
import { SYNTHETIC_KEYS } from './language/layers.js';
import type { ScenarioKeys, WorkloadKeys } from './language/schema.js';
import type { ScenarioFiles } from './repository.js';
import { synthesise } from './synthetic.js';

/** A variant's workload, and what is known or assumed about compacting it. */
export interface ScenarioWork extends Work {
  draws: number;
  sessions: number;
  /** Only for recorded work. */
  recorded?: {
    history: HistoryFacts;
    otherClients: string[];
    /** The models that main threads ran on in the last seven active days. */
    recentModels(): string[];
    /** The part of the work that "a month" is taken from, if that is not all of it, and what turns its cost into a month's. */
    month?: { work?: Work; share: number };
    /** Only for a person's logs: the dates that are priced, and the config that the variants start from. */
    period?: Period;
    inForce?: Person['config'];
    /** The usual size of the instruction files, where the traces logged it, and the largest that they and the skills had. */
    instructionBytes: number;
    mostBytes: { instructions: number; skills: number };
  };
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

/** One client's logs, which take the place of a scenario's workload. They are priced as a plan prices them. */
export interface PersonalLogs {
  trace: Trace;
  period: Period | undefined;
  settings?: Settings;
  /** Everyone's logs, where these are one person's part of a team's. */
  teamTrace?: Trace;
}

const MAX_KEPT_WORKS = 4;

/** Reads and builds what variants need, once for all that share it. */
export class WorkCache {
  private readonly from: ScenarioFiles;
  /** A history that stands in for every variant's workload. */
  private readonly on: PersonalLogs | undefined;
  private readonly readsSources: boolean;
  private readonly traces = new Map<string, Promise<Trace>>();
  /** Only a few are kept, so that a matrix over workloads doesn't hold them all. */
  private readonly works = new Map<string, ScenarioWork>();

  constructor(from: ScenarioFiles, on: PersonalLogs | undefined, readsSources: boolean) {
    this.readsSources = readsSources;
    this.from = from;
    this.on = on;
  }

  async trace({ traces, inputIncludesCache, columns }: WorkloadKeys): Promise<Trace | undefined> {
    if (this.on || !traces) return this.on?.trace;
    return entryOf(this.traces, JSON.stringify([traces, inputIncludesCache, columns]), async () => {
      const { folder, tracePaths } = this.from;
      const paths =
        tracePaths?.(traces) ?? traces.map((path) => (path.startsWith('~') ? pathFrom(folder, path) : path));
      const trace = await readTraces(paths, { cwd: folder, inputIncludesCache, columns, sources: this.readsSources });
      if (trace.threads.length > 0) return trace;
      throw new InputError(`There are no calls in ${traces.join(', ')}. Check the paths, or export the work again.`);
    });
  }

  /** The logs that say which sources there are. A person in a team need not have used every tool. */
  async traceWithSources({ workload = {}, profile }: ScenarioKeys): Promise<Trace | undefined> {
    const whole = this.on?.teamTrace ?? (await this.trace(workload));
    return whole && oneClient(whole, profile).trace;
  }

  async workFor(keys: ScenarioKeys, limitTokens: number | undefined): Promise<ScenarioWork> {
    const { workload = {}, model, profile } = keys;
    const trace = await this.trace(workload);
    const key = JSON.stringify([
      workload,
      model,
      profile,
      limitTokens,
      keys.cache?.sharedPrefix,
      trace && givenRediscovery(keys),
      trace && keys.policy === 'recorded',
    ]);
    const known = this.works.get(key);
    if (known) return known;
    const stray = trace && !this.on && SYNTHETIC_KEYS.find((name) => workload[name] !== undefined);
    if (stray)
      throw new ValueError(`"${stray}" describes synthetic work, and can't go with traces. Remove one of them`);
    const work = trace ? recordedWork(trace, keys, limitTokens, this.on) : syntheticWork(keys, limitTokens);
    if (this.works.size >= MAX_KEPT_WORKS) this.works.clear();
    this.works.set(key, work);
    return work;
  }
}

function monthOf(
  trace: Trace,
  choices: ReplayChoices,
  recorded: Workload,
  assume: WorkloadKeys['assume'],
): NonNullable<ScenarioWork['recorded']>['month'] {
  const period = periodOf(trace);
  const [share, part] = [monthlyShareOf(period), inPeriod(trace, period)];
  if (share === undefined || part === trace) return share === undefined ? undefined : { share };
  const measured = calibrate(movedWorkload(trace, choices, recorded), choices.profile, trace.calls);
  const work = calibrateWork(part, choices, recordedWorkload(part), measured);
  return { work: { ...work, workload: withAssumed(work.workload, assume) }, share };
}

function recordedWork(
  whole: Trace,
  keys: ScenarioKeys,
  limitTokens: number | undefined,
  on?: PersonalLogs,
): ScenarioWork {
  const { trace, otherClients } = oneClient(whole, keys.profile);
  if (keys.policy !== 'recorded') requireReplayable(trace);
  const prices = new PriceList();
  const profile = profileOf(trace, keys.profile);
  const choices = { model: keys.model, limitTokens, profile, prices, rediscovery: givenRediscovery(keys) };
  // What is in force in one client says nothing about another.
  const isSameClient = clientOf(trace).assumedProfile !== undefined || profile === profileOf(trace);
  const person =
    on && personOf(trace, { ...choices, period: on.period, settings: isSameClient ? on.settings : undefined });
  const { trace: billed, recorded } = person?.billed ?? { trace, recorded: recordedWorkload(trace) };
  const work = person?.work ?? calibrateWork(trace, choices, recorded);
  const history = historyFacts(billed, prices, { byCalendar: on !== undefined });
  const share = monthlyShareOf(on?.period);
  const bytesOf = ({ loaded = {} }: Thread, kind: string): number =>
    sum(Object.keys(loaded), (part) => (splitPart(part)[0] === kind ? loaded[part] : 0));
  return {
    ...work,
    workload: withAssumed(work.workload, keys.workload?.assume),
    draws: 1,
    sessions: history.sessions,
    recorded: {
      history,
      otherClients,
      recentModels: () => recentUse(trace, activityOf(trace), prices).models.map(({ model }) => model),
      month: on
        ? share === undefined
          ? undefined
          : { share }
        : monthOf(trace, choices, recorded, keys.workload?.assume),
      period: on?.period,
      inForce: isSameClient ? person?.config : undefined,
      instructionBytes:
        median(trace.threads, ({ kind, loaded }) => (kind === 'main' ? loaded?.[PART_OF.instructions] : undefined)) ??
        0,
      mostBytes: {
        instructions: max(billed.threads, (thread) => bytesOf(thread, PART_OF.instructions)) ?? 0,
        skills: max(billed.threads, (thread) => bytesOf(thread, 'skill')) ?? 0,
      },
    },
  };
}

function syntheticWork(keys: ScenarioKeys, limit: number | undefined): ScenarioWork {
  const { workload: given = {}, model = CUSTOM_MODEL } = keys;
  if (given.calls === undefined) throw new ValueError('say what the work is, with "traces: [paths]" or "calls: 100"');
  const profile = keys.profile ? profileNamed(keys.profile) : profileFor(clientOf(undefined), canonicalModel(model));
  const { workload, draws, sessions } = synthesise(given, model, keys.cache?.sharedPrefix ?? 0);
  workload.models[0].limitTokens = limit ?? (/\[1m\]$/i.test(model) ? MAX_WINDOW : undefined);
  const measured = calibrate(workload, profile);
  const [main, subagent = main] = workload.models.map((one) => providerCache(one.model, profile.usualCache));
  const assumptions = { ...measured.assumptions, expiredReadTokens: 0 };
  return {
    workload,
    calibration: { ...measured, assumptions },
    profile,
    prices: new PriceList(),
    cache: { main, subagent },
    model: canonicalModel(model),
    mainModel: model,
    draws,
    sessions,
  };
}
