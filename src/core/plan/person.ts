import { sort } from 'd3-array';
import { withStandIns } from '../../pricing/derived-prices.js';
import { canonicalModel, isClaude } from '../../pricing/model-id.js';
import { addTo } from '../../support/collections.js';
import { DAY_SECONDS, localCalendar } from '../../support/time.js';
import type { Activity, RecentUse } from '../audit/activity.js';
import { activityOf, recentUse } from '../audit/activity.js';
import type { Period } from '../audit/period.js';
import { inPeriod } from '../audit/period.js';
import { calibrate } from '../calibrate/calibrate.js';
import type { WindowInForce } from '../calibrate/window-in-force.js';
import { windowInForce } from '../calibrate/window-in-force.js';
import type { ReplayChoices, Work } from '../calibrate/work.js';
import { busiestModel, calibrateWork, mainLimit, movedWorkload, roomiestLimit } from '../calibrate/work.js';
import type { Config } from '../config/config.js';
import { profileUnder } from '../config/config.js';
import type { Rediscovery, WindowSetting } from '../replay/profile.js';
import { MAX_WINDOW } from '../replay/profile.js';
import { byPerson } from '../trace/select.js';
import type { Trace } from '../trace/trace.js';
import type { Applied, SettingsChange } from '../verdict/change.js';
import { controlOf, latestChange } from '../verdict/change.js';
import { recordedWorkload } from '../workload/from-trace.js';
import type { Workload } from '../workload/workload.js';

/** What a person's settings say, where they are known. */
export interface Settings {
  /** The model that they choose. */
  namedModel?: string;
  /** A variable that is set, and that no setting of the window can beat. */
  windowVariable?: string;
  configFor(model: string): Config;
  /** The window that a project sets for itself. */
  projectWindow(folder: string, model: string): number | undefined;
  instructionTokens(model: string): number | undefined;
  /** What sets a part of the config, with no path in it. */
  originOf(model: string, key: keyof Config): string | undefined;
  /** The last plan that was applied. */
  applied?: Applied;
}

export interface PersonInputs
  extends Pick<ReplayChoices, 'profile' | 'prices' | 'model' | 'limitTokens' | 'rediscovery'> {
  period?: Period;
  settings?: Settings;
  /** One window is set for the whole team, on every model, and the plan is in dollars. */
  isInTeam?: boolean;
  /** In place of the window found in the settings or the logs. */
  current?: WindowSetting;
}

/** A model that main threads run on, and the window in force for it. */
export interface ModelInUse {
  /** As it was named, which may be with a provider or `[1m]`. */
  name: string;
  model: string;
  /** Of the period's main-thread spend. */
  share: number;
  limitTokens: number;
  window: number;
  windowSource: Omit<WindowInForce, 'window'>;
}

/** Some logs, and their work as it ran. */
export interface Logs {
  trace: Trace;
  recorded: Workload;
}

/** One person's work on one client, and the config that they run it under. */
export interface Person {
  /** All of their logs. A plan is chosen on them, or on the recent part of a long history. */
  whole: Logs;
  /** The period's, which it is priced on. */
  billed: Logs;
  /** The period's work, with compactions as the whole history shows them. */
  work: Work;
  /** The same work, with some amount of re-discovery in place of the measured range. */
  workWith(amount: Rediscovery): Work;
  /** All that is in force. A TTL is left out where these logs can't judge it. */
  config: Config & { window: number };
  /** The one with the most spend is first. */
  models: ModelInUse[];
  /** Models that they no longer use, whose work in the period has been moved to the one in their settings. */
  leftModels: string[];
  /** The main model has no price, and has been given the ratios and limit of this one. */
  pricedLike?: string;
  /** They get the one-hour cache without asking for it, as only a subscriber does, or did until a plan set a TTL. */
  seemsSubscribed: boolean;
  /** The latest change of their settings. */
  change?: SettingsChange;
  activity: Activity;
  inputs: PersonInputs;
  /** How the work was moved and measured. */
  choices: ReplayChoices;
}

/** Work stays on the model that did it, unless `--model` moves it or the person has left that model. */
function modelsAfterMove(
  { model, settings, prices }: PersonInputs,
  traces: { whole: Trace; billed: Trace },
  recent: RecentUse,
): { shares: Map<string, number>; leftModels: string[]; move: Pick<ReplayChoices, 'model' | 'onlyFrom'> } {
  if (model) return { shares: new Map([[model, 1]]), leftModels: [], move: { model } };
  const named = settings?.namedModel;
  const isNamed = (one: string): boolean => named !== undefined && one === canonicalModel(named);
  const isLeft = (one: string): boolean =>
    named !== undefined && !isNamed(one) && !recent.models.some((used) => used.model === one);
  const modelsIn = (trace: Trace): RecentUse['models'] => recentUse(trace, undefined, withStandIns(prices)).models;
  const used = modelsIn(traces.billed);
  const shares = new Map<string, number>();
  for (const one of used)
    addTo(shares, named && (isNamed(one.model) || isLeft(one.model)) ? named : one.model, one.share);
  const leftIn = (models: RecentUse['models']): string[] => models.map((one) => one.model).filter(isLeft);
  const onlyFrom = named === undefined ? [] : leftIn(modelsIn(traces.whole));
  return { shares, leftModels: leftIn(used), move: onlyFrom.length > 0 ? { model: named, onlyFrom } : {} };
}

/** The window of each model but the main one that has one set, and those that projects set. */
function otherWindowsOf({ workload, profile }: Work, models: ModelInUse[], settings: Settings | undefined): Config {
  const projects = new Set(workload.threads.flatMap(({ recorded }) => recorded?.project ?? []));
  const projectWindows = models.flatMap(({ name, model }) =>
    [...projects].flatMap((project) => {
      const window = settings?.projectWindow(project, name);
      return window === undefined ? [] : { project, model, window };
    }),
  );
  if (!profile.hasWindowPerModel) return { projectWindows };
  const otherWindows = [...new Set(workload.models.map(({ model }) => model))].flatMap((model) => {
    const window = models.find((one) => one.model === model)?.window ?? settings?.configFor(model).window;
    return typeof window === 'number' ? [[model, window]] : [];
  });
  return { windowModel: models[0].model, otherWindows: Object.fromEntries(otherWindows), projectWindows };
}

export function changeIn(
  { trace, recorded }: Logs,
  { profile, prices, settings }: PersonInputs,
): SettingsChange | undefined {
  const limitFor = (model: string): number => roomiestLimit(recorded.models, model, { prices, profile });
  return latestChange({ trace, profile, limitFor }, settings?.applied);
}

/** A team's plan needs few people's whole work again, and keeping everyone's would take much memory. */
function rebuiltOnEachUse(trace: Trace): Logs {
  return {
    trace,
    get recorded(): Workload {
      return recordedWorkload(trace);
    },
  };
}

/** Finds a person's work in the period, and the config in force: as it is set, else as recent logs show it, else the default. */
export function personOf(trace: Trace, inputs: PersonInputs, part = inPeriod(trace, inputs.period)): Person {
  const { settings, current, rediscovery, limitTokens: limit } = inputs;
  const whole = { trace, recorded: recordedWorkload(trace) };
  const billed = part === trace ? whole : { trace: part, recorded: recordedWorkload(part) };
  const activity = activityOf(trace);
  const recent = recentUse(trace, activity, withStandIns(inputs.prices));
  const { shares, leftModels, move } = modelsAfterMove(inputs, { whole: trace, billed: part }, recent);
  const names = shares.size > 0 ? sort(shares.keys(), (name) => -(shares.get(name) ?? 0)) : [busiestModel(trace)];
  const configFor = (name: string): Config => ({ ...settings?.configFor(name), ...(limit && { limitTokens: limit }) });
  const { model: _, limitTokens: __, ...set } = configFor(names[0]);
  const pricedLike = inputs.prices.standInFor?.(canonicalModel(names[0]));
  const change = changeIn(whole, inputs);
  const choices = {
    ...move,
    control: controlOf(trace, change),
    rediscovery,
    limitTokens: move.model === undefined ? undefined : configFor(move.model).limitTokens,
    profile: profileUnder(inputs.profile, { tailTokens: set.tailTokens }),
    prices: pricedLike ? withStandIns(inputs.prices) : inputs.prices,
  };
  const measured =
    billed === whole
      ? undefined
      : calibrate(movedWorkload(trace, choices, whole.recorded), choices.profile, trace.calls, choices.control);
  const limits = new Map(
    names.map((name) => [canonicalModel(name), /\[1m\]$/i.test(name) ? MAX_WINDOW : configFor(name).limitTokens]),
  );
  const workWith = (amount: Rediscovery | undefined): Work => {
    const calibrated = calibrateWork(part, { ...choices, rediscovery: amount }, billed.recorded, measured);
    const limited = calibrated.workload.models.map((one) => ({
      ...one,
      limitTokens: limits.get(one.model) ?? one.limitTokens,
    }));
    return { ...calibrated, mainModel: names[0], workload: { ...calibrated.workload, models: limited } };
  };
  const work = workWith(rediscovery);
  const profile = profileUnder(work.profile, set);
  // What the client did before an undo no longer shows what is in force.
  const undone = settings?.applied?.undoneSeconds;
  const recentSeconds = Math.max(
    activity.recentSeconds,
    undone ? (localCalendar().dayOf(undone) + 1) * DAY_SECONDS : 0,
  );
  const models = names.map((name): ModelInUse => {
    const model = canonicalModel(name);
    const limitTokens = mainLimit({ ...work, model, prices: withStandIns(inputs.prices) });
    const recentWork = { trace, activity: { ...activity, recentSeconds }, model, profile, limitTokens };
    const { window, ...windowSource } = windowInForce(recentWork, current, configFor(name).window);
    return { name, model, share: shares.get(name) ?? 1, limitTokens, window, windowSource };
  });
  const knowsGaps = whole.recorded.knows.gaps;
  const canJudge = (key: 'ttl' | 'subagentTtl'): boolean =>
    set[key] === 'none' ||
    (profile.settable.includes(key) && isClaude(models[0].model) && knowsGaps && recent.ttl !== undefined);
  const config = {
    ...set,
    ...otherWindowsOf(work, models, settings),
    window: models[0].window,
    ttl: canJudge('ttl') ? (set.ttl ?? recent.ttl) : undefined,
    subagentTtl: canJudge('subagentTtl') ? (set.subagentTtl ?? recent.subagentTtl ?? '5m') : undefined,
    idle: profile.idle && (set.window === 'none' ? 'off' : (set.idle ?? profile.idle.aboveTokens)),
    leavesHalfOpen: profile.idle !== undefined,
  };
  // A TTL that a plan wrote hides the sign of a subscription, so that plan's record speaks for it.
  const showsSubscription = set.ttl ? settings?.applied?.isInLimits === true : recent.ttl === '1h';
  const seemsSubscribed = profile.hasSubscriptions === true && showsSubscription && !trace.threads[0].log.isFreeForm;
  return {
    whole: inputs.isInTeam && billed !== whole ? rebuiltOnEachUse(trace) : whole,
    billed,
    work,
    workWith,
    config,
    models,
    leftModels,
    pricedLike,
    seemsSubscribed,
    change,
    activity,
    inputs,
    choices,
  };
}

/** Everyone in one client's history who has work in the period. */
export function peopleOf(trace: Trace, inputs: PersonInputs): Person[] {
  if (!inputs.isInTeam) return [personOf(trace, inputs)];
  // One machine's settings would describe only one of them.
  const shared = { ...inputs, settings: undefined };
  return byPerson(trace).flatMap((one) => {
    const part = inPeriod(one, inputs.period);
    return part.threads.length > 0 ? personOf(one, shared, part) : [];
  });
}
