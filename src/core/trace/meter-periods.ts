import { bisector, bisectRight, group, groups, least, max, sort } from 'd3-array';
import { entryOf } from '../../support/collections.js';
import { conversationOf, FULL_PERCENT, type MeterLog, RESET_SLACK_SECONDS, type Reading } from './meters.js';
import { hasSeveralPeople } from './select.js';
import { isBilled, type Thread, type Trace } from './trace.js';

/** One meter of one account, from one reset to the next. */
export interface MeterPeriod extends Pick<MeterLog, 'windowMinutes' | 'family'> {
  /** Equal for periods of the same named meter on the same kind of subscription. */
  plan: string;
  resetsAt: number;
  /** In order of time. */
  readings: Reading[];
  peakPercent: number;
  full?: { from: number; until: number };
  /** The billed calls that drew on it, as rows of the trace in order of time. */
  rows: number[];
}

/** A parallel session can report a reading that is this old. */
const STALE_SECONDS = 600;

const startOf = ({ resetsAt, windowMinutes }: MeterPeriod): number => resetsAt - 60 * windowMinutes;
const byTime = bisector((reading: Reading) => reading.time);
const byReset = bisector((period: MeterPeriod) => period.resetsAt);

export const lastTimeOf = ({ readings }: MeterPeriod): number => readings[readings.length - 1].time;

function fullSpanOf(readings: readonly Reading[], resetsAt: number): MeterPeriod['full'] {
  const full = readings.filter(({ percent }) => percent >= FULL_PERCENT);
  if (full.length === 0) return undefined;
  const lastFull = full[full.length - 1].time;
  // An upgrade, or a reset by the vendor, empties a meter early.
  const wasEmptied = readings[readings.length - 1].time > lastFull + STALE_SECONDS;
  return { from: full[0].time, until: wasEmptied ? lastFull : resetsAt };
}

function sharingAReset(readings: Reading[]): Reading[][] {
  const runs: Reading[][] = [];
  readings.sort((a, b) => a.resetsAt - b.resetsAt);
  for (const [i, reading] of readings.entries()) {
    if (i === 0 || reading.resetsAt - readings[i - 1].resetsAt > RESET_SLACK_SECONDS) runs.push([]);
    runs[runs.length - 1].push(reading);
  }
  return runs;
}

/** A vendor can reset a meter early, and that shows only as work that goes on in a newer period. */
function endFullSpans(periods: readonly MeterPeriod[]): void {
  for (const ofPlan of group(periods, ({ plan }) => plan).values()) {
    const firstTimes = sort(ofPlan.map(({ readings }) => readings[0].time));
    for (const period of ofPlan) {
      const next = firstTimes[bisectRight(firstTimes, lastTimeOf(period))] ?? Infinity;
      if (period.full) period.full.until = Math.min(period.full.until, next);
    }
  }
}

/** Logs name no account, but each account's meters reset at times of their own. */
function periodsIn(logs: readonly MeterLog[]): MeterPeriod[] {
  const [{ windowMinutes, family }] = logs;
  const isInItsPeriod = ({ time, resetsAt }: Reading): boolean =>
    time > 0 && time <= resetsAt && resetsAt - time <= 60 * windowMinutes + RESET_SLACK_SECONDS;
  const byMeter = group(logs.flatMap(({ readings }) => readings).filter(isInItsPeriod), ({ meter }) => meter);
  return [...byMeter.values()]
    .flatMap(sharingAReset)
    .flatMap((sharing) => {
      const { resetsAt, meter } = sharing[sharing.length >> 1];
      sharing.sort((a, b) => a.time - b.time || a.percent - b.percent);
      const namedPlan = sharing.find(({ plan }) => plan)?.plan;
      return groups(sharing, ({ plan }) => plan || namedPlan).map(([plan, readings]) => ({
        windowMinutes,
        family,
        plan: `${meter ?? 0} ${plan ?? 0}`,
        resetsAt,
        readings,
        peakPercent: max(readings, ({ percent }) => percent) ?? 0,
        full: fullSpanOf(readings, resetsAt),
        rows: [],
      }));
    })
    .sort((a, b) => a.resetsAt - b.resetsAt);
}

/** The period that was running at a time. Of several accounts', it is the one that was read closest to then. */
function periodAt(periods: readonly MeterPeriod[], time: number): MeterPeriod | undefined {
  const first = byReset.right(periods, time);
  let end = first;
  while (end < periods.length && startOf(periods[end]) <= time) end++;
  if (end - first < 2) return end > first ? periods[first] : undefined;
  return least(periods.slice(first, end), ({ readings }) =>
    Math.abs(readings[byTime.center(readings, time)].time - time),
  );
}

/** Readings name nobody, so among several people they go with the work that names nobody. An export's clock was moved. */
export function meteredThreads(trace: Trace, client: string): Thread[] {
  const logged = trace.threads.filter(({ log, exported }) => log.client === client && !exported);
  return hasSeveralPeople({ ...trace, threads: logged }) ? logged.filter(({ person }) => !person) : logged;
}

function addCalls(trace: Trace, logs: readonly MeterLog[], periods: MeterPeriod[], untilSeconds: number): void {
  const { calls, models, terms } = trace;
  const [{ client, family }] = logs;
  const periodOf = new Map<Reading, MeterPeriod>();
  for (const period of periods) for (const reading of period.readings) periodOf.set(reading, period);
  const byConversation = new Map<number | undefined, Reading[]>();
  for (const { conversation, readings } of logs) {
    const known = entryOf(byConversation, conversation, () => []);
    for (const reading of readings) if (periodOf.has(reading)) known.push(reading);
  }
  for (const readings of byConversation.values()) readings.sort((a, b) => a.time - b.time);

  for (const thread of meteredThreads(trace, client)) {
    const readings = byConversation.get(conversationOf(thread)) ?? [];
    let [next, shown]: [number, MeterPeriod | undefined] = [-1, undefined];
    for (let row = thread.start; row < thread.end; row++) {
      const time = calls.time[row];
      if (!isBilled(calls, row) || time >= untilSeconds) continue;
      if (family && !models[calls.model[row]].includes(family)) continue;
      // The conversation's next reading shows which account and meter the call drew on.
      if (next < 0 || time > readings[next]?.time || time < calls.time[row - 1]) {
        next = byTime.left(readings, time);
        shown = periodOf.get(readings[next]);
      }
      if (shown && time >= startOf(shown) - RESET_SLACK_SECONDS) shown.rows.push(row);
      else if (!thread.log.logsMeters && !terms[calls.terms[row]].provider) periodAt(periods, time)?.rows.push(row);
    }
  }
  for (const { rows } of periods) rows.sort((a, b) => calls.time[a] - calls.time[b]);
}

/** Every period that one client's readings show, with the calls of a whole history that drew on it. */
export function meterPeriods(trace: Trace, logs: readonly MeterLog[], untilSeconds = Infinity): MeterPeriod[] {
  const byLength = group(logs, ({ windowMinutes, family }) => `${windowMinutes} ${family}`);
  return [...byLength.values()].flatMap((ofLength) => {
    const periods = periodsIn(ofLength);
    endFullSpans(periods);
    if (periods.length > 0) addCalls(trace, ofLength, periods, untilSeconds);
    return periods;
  });
}
