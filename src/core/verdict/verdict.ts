import { max, sum } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { addTo, recordOf } from '../../support/collections.js';
import { formatDay } from '../../support/format.js';
import { DAY_SECONDS } from '../../support/time.js';
import { isAtLeast } from '../../support/version.js';
import { countCallsByDay } from '../audit/activity.js';
import { paidFor } from '../audit/paid.js';
import { fixedRange, LEVELS } from '../calibrate/rediscovery.js';
import type { Work } from '../calibrate/work.js';
import { calibrateWork } from '../calibrate/work.js';
import type { Config } from '../config/config.js';
import { mergeConfigs } from '../config/config.js';
import { billFor, configure, idleAsRecorded } from '../config/configure.js';
import { percentSaved } from '../costs/curve.js';
import type { Weighting } from '../limits/weighting.js';
import { weightedPrices } from '../limits/weighting.js';
import { differingSessions, MIN_SESSIONS, savingInterval } from '../plan/interval.js';
import { PLAN_LEVERS } from '../plan/levers/index.js';
import { meanUnit } from '../plan/limits.js';
import type { Person } from '../plan/person.js';
import type { Rediscovery } from '../replay/profile.js';
import { replaySessions } from '../replay/replay.js';
import type { Trace } from '../trace/trace.js';
import { recordedWorkload } from '../workload/from-trace.js';
import type { ChangedSetting, SettingsChange } from './change.js';
import { splitByChange } from './change.js';
import type { UnusedSetting } from './unused.js';
import { unusedSettings } from './unused.js';

/** A verdict opens the first screen for this many days of logs. */
export const SHOWN_DAYS = 28;

/** What a change of settings really did. */
export interface Verdict extends Pick<SettingsChange, 'cameWith'> {
  /** Its first day, as `--since` takes it, and how many days of logs there are from then on. */
  since: string;
  days: number;
  settings: ChangedSetting[];
  /** What the work since then cost, and what it would have under the old settings, on the same models and prices. */
  actualUsd?: number;
  oldSettingUsd?: number;
  /** The percentages are of a subscription's limits, and not of those dollars. */
  isInLimits: boolean;
  /** Both are missing while too few sessions have been affected to tell. */
  savingPercent?: number;
  interval?: [number, number];
  lookAgainInDays?: number;
  promisedPercent?: number;
  unused: UnusedSetting[];
}

/** The config in force, with the changed settings put back. A TTL that did not change stays as it was recorded. */
function oldConfigOf({ config, whole, work }: Person, settings: readonly ChangedSetting[], since: Trace): Config {
  const { idle } = work.profile;
  const canIdle = idle && since.threads.some(({ version }) => isAtLeast(version, idle.since));
  const { window, windowModel, otherWindows, projectWindows, reserveTokens, triggerCap, warming } = config;
  const kept: Config = {
    window,
    windowModel,
    otherWindows,
    projectWindows,
    reserveTokens,
    triggerCap,
    warming,
    idle: config.idle,
  };
  const onlyCache = settings.every(({ lever }) => PLAN_LEVERS.find(({ name }) => name === lever)?.dependsOnBilling);
  return settings.reduce(
    (old: Config, { lever, model, from }) => {
      const key = PLAN_LEVERS.find(({ name }) => name === lever)?.key ?? 'window';
      const isOther = model !== undefined && windowModel !== undefined && model !== windowModel;
      return mergeConfigs<Config>(old, isOther ? { otherWindows: { [model]: Number(from) } } : { [key]: from });
    },
    { ...kept, ...(!canIdle && idleAsRecorded(whole.trace)), ...(onlyCache && { window: 'recorded' }) },
  );
}

function usdBySession(work: Work, config: Config): Map<number, number> {
  const { workload, rules } = configure(work, config);
  const usd = new Map<number, number>();
  replaySessions(workload, rules, (bill, session) => addTo(usd, session, bill.usd));
  return usd;
}

/** Sets what was paid since the latest change against the same work under the old settings. */
export function verdictOf(person: Person, weightings?: readonly Weighting[]): Verdict | undefined {
  const { change, whole, choices, inputs } = person;
  if (!change) return undefined;
  const { settings, cameWith, applied, day } = change;
  const since = { ...whole.trace, threads: splitByChange(whole.trace, change)[1], totals: [] };
  const days = Math.max(0, (max(countCallsByDay(since).keys()) ?? 0) - day + 1);
  const isInLimits = weightings !== undefined;
  const known = {
    since: formatDay(day * DAY_SECONDS),
    days,
    settings,
    cameWith,
    isInLimits,
    promisedPercent: applied?.isInLimits === isInLimits ? applied.promisedPercent : undefined,
    unused: applied ? unusedSettings(person, since, settings) : [],
  };
  const tooEarly = (affected: number): Verdict => {
    const perDay = applied?.sessionsPerDay || affected / days || 0;
    const wait = Math.ceil((MIN_SESSIONS - affected) / perDay);
    return { ...known, lookAgainInDays: Math.min(SHOWN_DAYS / 2, Math.max(1, wait)) };
  };
  if (since.threads.length === 0) return tooEarly(0);

  // The work stays on its models, so what was measured after moving it would not do.
  const asRun = { profile: choices.profile, prices: choices.prices, control: choices.control };
  const measured = choices.model
    ? calibrateWork(whole.trace, { ...asRun, rediscovery: inputs.rediscovery }, whole.recorded).calibration
    : person.work.calibration;
  const recorded = recordedWorkload(since);
  const old = oldConfigOf(person, settings, since);
  // The more re-discovery there is in the work, the less is left of it under the old settings.
  const workWithout = (amount: Rediscovery): Work =>
    calibrateWork(since, asRun, recorded, { ...measured, range: fixedRange(amount) });
  const paidWork = workWithout({ tokens: 0, calls: 0 });
  const works = recordOf(LEVELS, (level) =>
    old.window === 'recorded' ? paidWork : workWithout(measured.range[level]),
  );
  const paid: Config = { window: 'recorded' };
  const oldUsd = (prices: Prices): number => billFor(works.likely, { ...old, prices }).usd;
  const replayedUsd = oldUsd(asRun.prices);
  if (replayedUsd === 0) return undefined;
  const unit =
    weightings &&
    meanUnit(
      weightings,
      weightings.map((one) => oldUsd(weightedPrices(asRun.prices, one))),
    );
  const prices = unit?.(asRun.prices);
  const paidBySession = usdBySession(paidWork, { ...paid, prices });
  const after = recordOf(LEVELS, () => [...paidBySession.values()]);
  const before = recordOf(LEVELS, (level) => {
    const usd = usdBySession(works[level], { ...old, prices });
    return Array.from(paidBySession.keys(), (session) => usd.get(session) ?? 0);
  });
  const interval = savingInterval(before, after);
  const { recordedUsd, estimated } = paidFor(since, recorded, inputs);
  const actualUsd = recordedUsd + estimated.usd;
  // Both replays are at today's prices, so their ratio holds at the prices that were paid.
  const oldSettingUsd = (actualUsd * replayedUsd) / billFor(paidWork, paid).usd;
  if (!interval) return { ...tooEarly(differingSessions(before, after)), actualUsd, oldSettingUsd };
  return {
    ...known,
    actualUsd,
    oldSettingUsd,
    savingPercent: percentSaved(sum(before.likely), sum(after.likely)),
    interval,
  };
}

export const hasClearlyLost = (verdict: Verdict | undefined): boolean => (verdict?.interval?.[1] ?? 0) < 0;
