import { extent, greatest, groups, max, median, range, rollup, rollups, sort, sum } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { priceCalls, rateFinder } from '../audit/spend.js';
import { lastTimeOf, type MeterPeriod, meteredThreads, meterPeriods } from '../trace/meter-periods.js';
import type { MeasuredWeight } from '../trace/meters.js';
import { isBilled, OVERAGE, sessionNameOf, type Thread, type Trace } from '../trace/trace.js';
import { currentPlan, fitPlan, type Meter, meterLogsOf, metersOf, type PlanFit, UNMEASURED_WEIGHT } from './fit.js';
import { pointsPerUsd, type UsageFinder, usageFinder, weightedUsd } from './usage.js';

/** How the fit to a meter's earlier steps did on the later ones. */
export interface FitCheck {
  steps: number;
  /** The error in their whole rise. It is below zero where the subscription is also used elsewhere. */
  errorPercent: number;
  /** The median size of the error in one step. */
  stepErrorPercent: number;
  /** Steps that were predicted over a quarter too high, which use elsewhere can't excuse. */
  tooHighSteps: number;
}

export interface MeterRow extends Pick<MeterPeriod, 'windowMinutes' | 'family'> {
  client: string;
  /** Counts the client's kinds of subscription from 1, which is the current one. */
  plan: number;
  /** Without `measured`, it is the client's prior. */
  readWeight: number;
  measured: boolean;
  interval?: [number, number];
  steps: number;
  /** What the whole limit is worth at API prices for this kind of work, with its 95% interval. */
  fullUsd?: number;
  fullUsdInterval?: [number, number];
  /** The points that the logged calls account for, over the periods in which the meter's size is known. */
  loggedPercent?: number;
  /** The share of those periods' peaks that the logged calls don't account for. */
  unexplainedPercent?: number;
  check?: FitCheck;
}

export interface LimitPeriodRow extends Pick<MeterRow, 'client' | 'windowMinutes' | 'family' | 'plan'> {
  /** Seconds since 1970. */
  resetsAt: number;
  peakPercent: number;
  /** Points of the meter. Both are missing where its size is unknown. */
  loggedPercent?: number;
  unexplainedPercent?: number;
  wasHit: boolean;
  fullSeconds: number;
  /** Of the selected calls. The other figures are of the whole period, since all of its calls filled the meter. */
  overageUsd: number;
  /** Those that used most, with their shares of the period's logged use. */
  sessions: { session: string; project?: string; sharePercent: number }[];
}

/** A fit, and the time from which it applies. */
type DatedFit = PlanFit & { from: number };

/** What is the same for all of one person's meters on one client. */
interface Inputs {
  whole: Trace;
  client: string;
  prices: Prices;
  usageAt: UsageFinder;
  /** For each row of `whole`. */
  threadAt: Thread[];
  priorWeight: number;
  /** Whether a row of `whole` is among the calls that were selected. */
  isSelected(row: number): boolean;
}

const MOST_SESSIONS = 5;
const EARLIER_SHARE = 2 / 3;
const TOO_HIGH = 1.25;
const LEAST_LATER_STEPS = 3;

/** The latest fit first, then one for each stretch before it, so that old periods are judged by the rules of their time. */
function fitsOverTime(meters: Meter[]): DatedFit[] {
  const steps = meters.flatMap((meter) => meter.steps);
  const fits: DatedFit[] = [];
  let at = max(meters, ({ periods }) => max(periods, lastTimeOf));
  while (at !== undefined) {
    const fit = fitPlan(meters, at);
    const later = fits.at(-1);
    // What is left over may be too little for a fit of its own.
    if (later && !later.followsChange) {
      fit.weight ??= later.weight;
      fit.meters = fit.meters.map((one, i) => (one.size ? one : later.meters[i]));
    }
    const from: number = greatest(fit.meters, (one) => one.steps.length)?.steps[0]?.time ?? at;
    const until = Math.min(from, at);
    fits.push({ ...fit, from });
    at = max(steps, ({ time }) => (time < until ? time : undefined));
  }
  return fits;
}

/** Fits again on the first two thirds of a meter's steps, and predicts the rest. */
function checkOf(meters: Meter[], index: number): FitCheck | undefined {
  const { steps } = meters[index];
  const at = steps[Math.floor(EARLIER_SHARE * steps.length) - 1]?.time ?? Infinity;
  const later = steps.filter(({ time }) => time > at);
  if (later.length < LEAST_LATER_STEPS) return undefined;
  const fit = fitPlan(meters, at);
  const { size } = fit.meters[index];
  if (!size) return undefined;
  const readWeight = fit.weight?.readWeight ?? UNMEASURED_WEIGHT;
  const predicted = later.map((step) => pointsPerUsd(size, readWeight) * weightedUsd(step, readWeight));
  return {
    steps: later.length,
    errorPercent: 100 * (sum(predicted) / sum(later, ({ points }) => points) - 1),
    tooHighSteps: later.filter(({ points }, i) => predicted[i] > TOO_HIGH * points).length,
    stepErrorPercent: 100 * (median(later, ({ points }, i) => Math.abs(predicted[i] / points - 1)) ?? 0),
  };
}

function periodRow(
  period: MeterPeriod,
  { weight, size }: Pick<PlanFit['meters'][number], 'size'> & { weight?: MeasuredWeight },
  { whole, prices, usageAt, threadAt, priorWeight, isSelected }: Inputs,
): Omit<LimitPeriodRow, 'client' | 'plan'> {
  const { windowMinutes, family, resetsAt, peakPercent, full, rows } = period;
  const readWeight = weight?.readWeight ?? priorWeight;
  const usdAt = (row: number): number => {
    const usage = usageAt(row);
    return usage ? weightedUsd(usage, readWeight) : 0;
  };
  const sessions = rollups(
    rows,
    (members) => ({ thread: threadAt[members[0]], usd: sum(members, usdAt) }),
    (row) => threadAt[row].session,
  ).flatMap(([, session]) => (session.usd > 0 ? session : []));
  const usd = sum(sessions, (session) => session.usd);
  const loggedPercent = size && usd * pointsPerUsd(size, readWeight);
  const ratesOf = rateFinder(whole, prices);
  let overageUsd = 0;
  for (const row of rows.filter((one) => whole.calls.flags[one] & OVERAGE && isSelected(one)))
    priceCalls(whole, { start: row, end: row + 1 }, ratesOf, prices.webSearchUsd, (call) => {
      overageUsd += call.usd;
    });
  return {
    windowMinutes,
    family,
    resetsAt,
    peakPercent,
    loggedPercent,
    unexplainedPercent: loggedPercent === undefined ? undefined : Math.max(0, peakPercent - loggedPercent),
    wasHit: full !== undefined,
    fullSeconds: full ? full.until - full.from : 0,
    overageUsd,
    sessions: sort(sessions, (session) => -session.usd)
      .slice(0, MOST_SESSIONS)
      .map(({ thread, usd: ofSession }) => ({
        session: sessionNameOf(thread),
        project: thread.project,
        sharePercent: (100 * ofSession) / usd,
      })),
  };
}

function planRows(
  periods: MeterPeriod[],
  plan: number,
  shown: readonly MeterPeriod[],
  inputs: Inputs,
): { meter: MeterRow; rows: LimitPeriodRow[] }[] {
  const { whole, client, usageAt, priorWeight } = inputs;
  const meters = sort(metersOf(periods, whole, usageAt), ({ windowMinutes }) => windowMinutes);
  const fits = fitsOverTime(meters);
  return meters.map(({ windowMinutes, family, plan: kind }, i) => {
    const ofMeter = shown.filter(
      (one) => one.plan === kind && one.windowMinutes === windowMinutes && one.family === family,
    );
    const rows = ofMeter.map((period) => {
      const fit = fits.find(({ from }) => lastTimeOf(period) >= from) ?? fits[fits.length - 1];
      return { client, plan, ...periodRow(period, { weight: fit.weight, size: fit.meters[i].size }, inputs) };
    });
    const sized = rows.filter(({ loggedPercent }) => loggedPercent !== undefined);
    const [logged, peaks] = [sum(sized, (row) => row.loggedPercent), sum(sized, (row) => row.peakPercent)];
    const [{ weight }] = fits;
    const { size, spread = 1, steps } = fits[0].meters[i];
    const fullUsd = size && (100 * size.apiUsd) / size.points;
    const meter: MeterRow = {
      client,
      windowMinutes,
      family,
      plan,
      readWeight: weight?.readWeight ?? priorWeight,
      measured: weight !== undefined,
      interval: weight?.interval,
      steps: steps.length,
      fullUsd,
      fullUsdInterval: fullUsd === undefined ? undefined : [fullUsd / spread, fullUsd * spread],
      loggedPercent: sized.length > 0 ? logged : undefined,
      unexplainedPercent: peaks > 0 ? Math.max(0, 100 * (1 - logged / peaks)) : undefined,
      check: checkOf(meters, i),
    };
    return { meter, rows };
  });
}

/** For each session, the times of its first and last billed call. */
function billedSpans({ calls, threads }: Trace): Map<number, (number | undefined)[]> {
  return rollup(
    threads,
    (ofSession) =>
      extent(
        ofSession.flatMap(({ start, end }) => range(start, end)),
        (row) => (isBilled(calls, row) ? calls.time[row] : undefined),
      ),
    ({ session }) => session,
  );
}

/** Each meter of one person on one client, and each of its periods that the selected sessions worked in. */
export function limitHistory(
  trace: Trace,
  prices: Prices,
  priorWeight: number,
): { meters: MeterRow[]; byLimit: LimitPeriodRow[] } {
  const logs = meterLogsOf(trace);
  if (logs.length === 0) return { meters: [], byLimit: [] };
  const [{ client }] = logs;
  const whole = trace.whole ?? trace;
  const threadAt = new Array<Thread>(whole.calls.time.length);
  for (const thread of meteredThreads(whole, client)) threadAt.fill(thread, thread.start, thread.end);
  const spans = billedSpans(trace);
  const isSelected = (row: number): boolean => {
    const [first = Infinity, last = 0] = spans.get(threadAt[row].session) ?? [];
    return whole.calls.time[row] >= first && whole.calls.time[row] <= last;
  };

  // The fit goes by the readings of the selected dates, and a period is shown whole.
  const periods = meterPeriods(whole, logs, trace.untilSeconds);
  const dated = new Set(periods.flatMap(({ readings }) => readings));
  const shown = (
    trace.isDated ? meterPeriods(whole, meterLogsOf({ ...trace, meterLogs: whole.meterLogs })) : periods
  ).filter(({ rows, full, readings }) =>
    rows.length > 0 ? rows.some(isSelected) : full && readings.some((one) => dated.has(one)),
  );
  const current = currentPlan(periods, whole.calls.time);
  const plans = sort(
    groups(periods, ({ plan }) => plan),
    ([plan, members]) => (plan === current ? -Infinity : -(max(members, lastTimeOf) ?? 0)),
  );
  const inputs = { whole, client, prices, usageAt: usageFinder(whole, prices), threadAt, priorWeight, isSelected };
  const all = plans.flatMap(([, members], i) => planRows(members, i + 1, shown, inputs));
  return {
    meters: all.filter(({ rows }) => rows.length > 0).map(({ meter }) => meter),
    byLimit: all.flatMap(({ rows }) => rows),
  };
}
