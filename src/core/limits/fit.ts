import { greatest, groups, max, sum } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { DAY_SECONDS, utcDayOf } from '../../support/time.js';
import { lastTimeOf, type MeterPeriod, meteredThreads, meterPeriods } from '../trace/meter-periods.js';
import { filterReadings, type LimitFit, type MeasuredWeight, type MeterLog, WEEK_MINUTES } from '../trace/meters.js';
import type { Trace } from '../trace/trace.js';
import { sinceLastChange } from './change.js';
import { sizeByRatio } from './meter-ratio.js';
import { fitSize, fitWeight, type SizeFit } from './regression.js';
import { type Step, stepsOf } from './steps.js';
import { type UsageFinder, usageFinder } from './usage.js';

/** Weights have changed tenfold within months, so older readings say nothing of today. */
const RECENT_DAYS = 60;
const MOST_STEPS = 300;
const LEAST_STEPS_FOR_SIZE = 6;
const LEAST_STEPS_FOR_WEIGHT = 25;
/** A weight counts as measured if the ends of its interval are within this ratio, or this close. */
const WIDEST = { ratio: 3, difference: 0.03 };
/** A share of the weekly limit is given only if its 95% interval is within this factor of it. */
const WIDEST_SIZE_SPREAD = 1.5;
/** What a size is fitted at where the weight is unknown. It is stated for typical usage, so this matters little. */
export const UNMEASURED_WEIGHT = 0.05;

/** The periods of one meter on one kind of subscription. */
export interface Meter extends Pick<MeterPeriod, 'windowMinutes' | 'family' | 'plan'> {
  periods: MeterPeriod[];
  /** In order of time. */
  steps: Step[];
}

export interface PlanFit {
  weight?: MeasuredWeight;
  /** Earlier steps were left out, since the meter followed other rules then. */
  followsChange: boolean;
  /** In the order of the meters. `steps` are those that the fit rests on. */
  meters: (Partial<SizeFit> & { steps: Step[] })[];
}

/** The readings that go with a history of one person on one client. */
export function meterLogsOf(trace: Trace): MeterLog[] {
  const client = trace.threads[0]?.log.client;
  const logs = trace.meterLogs.filter((log) => log.client === client);
  if (logs.length === 0) return logs;
  const people = new Set(meteredThreads(trace.whole ?? trace, client).map(({ person }) => person));
  return trace.threads.some(({ person, exported }) => !exported && people.has(person)) ? logs : [];
}

export function metersOf(periods: MeterPeriod[], whole: Trace, usageAt: UsageFinder): Meter[] {
  return groups(periods, ({ plan, windowMinutes, family }) => `${plan} ${windowMinutes} ${family}`).map(
    ([, members]) => {
      const [{ plan, windowMinutes, family }] = members;
      const steps = members.flatMap((period) => stepsOf(period, whole.calls.time, usageAt));
      return { plan, windowMinutes, family, periods: members, steps: steps.sort((a, b) => a.time - b.time) };
    },
  );
}

function measuredWeight(steps: Step[]): MeasuredWeight | undefined {
  if (steps.length < LEAST_STEPS_FOR_WEIGHT) return undefined;
  const weight = fitWeight(steps);
  if (!weight) return undefined;
  const [low, high] = weight.interval;
  return high <= WIDEST.ratio * low || high - low <= WIDEST.difference ? weight : undefined;
}

/** Fits the meters of one plan as they were at a time. They share the weight, which comes from the one with most steps. */
export function fitPlan(meters: readonly Meter[], atSeconds: number): PlanFit {
  const isRecent = ({ time }: Step): boolean => time <= atSeconds && time > atSeconds - RECENT_DAYS * DAY_SECONDS;
  const recent = meters.map(({ steps }) => steps.filter(isRecent).slice(-MOST_STEPS));
  const finest = greatest(recent, (steps) => steps.length) ?? [];
  const current = sinceLastChange(finest);
  const changedAt = current.length < finest.length ? current[0].time : 0;
  const weight = measuredWeight(current);
  const readWeight = weight?.readWeight ?? UNMEASURED_WEIGHT;
  const sizeOf = (steps: Step[]): SizeFit | undefined =>
    steps.length >= LEAST_STEPS_FOR_SIZE ? fitSize(steps, readWeight) : undefined;
  const finestFit = sizeOf(current);
  const finestMeter = meters[recent.indexOf(finest)];
  const within = { from: Math.max(changedAt, atSeconds - RECENT_DAYS * DAY_SECONDS), until: atSeconds };
  return {
    weight,
    followsChange: changedAt > 0,
    meters: recent.map((all, i) => {
      if (all === finest) return { steps: current, ...finestFit };
      const steps = all.filter(({ time }) => time >= changedAt);
      const { family, windowMinutes, periods } = meters[i];
      const isLonger = finestFit && family === finestMeter.family && windowMinutes > finestMeter.windowMinutes;
      const derived = isLonger && sizeByRatio({ ...finestFit, periods: finestMeter.periods }, periods, within);
      return { steps, ...(derived || sizeOf(steps)) };
    }),
  };
}

/** The plan with the most calls on the last day of readings. */
export function currentPlan(periods: readonly MeterPeriod[], times: Uint32Array): string | undefined {
  const from = (max(periods, lastTimeOf) ?? 0) - DAY_SECONDS;
  const lately = periods.filter((period) => lastTimeOf(period) > from);
  return greatest(
    groups(lately, ({ plan }) => plan),
    ([, members]) => new Set(members.flatMap(({ rows }) => rows.filter((row) => times[row] > from))).size,
  )?.[0];
}

/** What the readings in a history of one person on one client show. It has no `person`. */
export function fitReadings(trace: Trace, prices: Prices): LimitFit | undefined {
  const logs = meterLogsOf(trace);
  if (logs.length === 0) return undefined;
  const [{ client }] = logs;
  const whole = trace.whole ?? trace;
  const { time } = whole.calls;
  const lastReading = max(logs, ({ readings }) => max(readings, (reading) => reading.time)) ?? 0;
  const lastCall = max(meteredThreads(whole, client), ({ start, end }) => (end > start ? time[end - 1] : 0)) ?? 0;
  const now = Math.min(lastCall, trace.untilSeconds ?? Infinity);
  const recent = filterReadings(logs, (reading) => reading.time > now - RECENT_DAYS * DAY_SECONDS);
  const periods = meterPeriods(whole, recent, trace.untilSeconds);
  const plan = currentPlan(periods, time);
  const ofPlan = periods.filter((period) => period.plan === plan);
  const meters = metersOf(ofPlan, whole, usageFinder(whole, prices));
  const fit = fitPlan(meters, max(ofPlan, lastTimeOf) ?? 0);
  const week = meters.findIndex(({ windowMinutes, family }) => windowMinutes === WEEK_MINUTES && !family);
  const { size, spread = Infinity } = fit.meters[week] ?? {};
  return {
    client,
    day: utcDayOf(lastReading),
    steps: sum(fit.meters, ({ steps }) => steps.length),
    weight: fit.weight,
    week: spread <= WIDEST_SIZE_SPREAD ? size : undefined,
  };
}

/** Of several fits for one person and client, the latest. A few new readings don't displace a recent one that shows more. */
export function bestFit(fits: readonly LimitFit[]): LimitFit | undefined {
  const lastDay = max(fits, ({ day }) => day) ?? 0;
  const shown = ({ weight, week }: LimitFit): number => (weight ? 2 : 0) + (week ? 1 : 0);
  return greatest(
    fits.filter(({ day }) => day > lastDay - RECENT_DAYS),
    (a: LimitFit, b: LimitFit) => shown(a) - shown(b) || a.day - b.day || a.steps - b.steps,
  );
}

/** The fits that exports hold for the people and clients of a history. */
export function storedFitsOf({ limitFits, threads }: Trace): LimitFit[] {
  return limitFits.filter(({ client, person }) =>
    threads.some((thread) => thread.log.client === client && thread.person === person),
  );
}
