/** What a subscription's meter showed at one moment. Times are seconds since 1970, and 0 means unknown. */
export interface Reading {
  time: number;
  percent: number;
  resetsAt: number;
  /** Hashes of the meter's name and of the kind of subscription, where the client gives them. */
  meter?: number;
  plan?: number;
  /** The `callKey` of the call that it came with. If that call is a copy, so is the reading. */
  call?: number;
}

/** Readings of the meters of one length. To add some that belong to no call, push a log with no `conversation`. */
export interface MeterLog {
  client: string;
  /** 0 where a limit was hit and the log doesn't say which. */
  windowMinutes: number;
  /** The meter counts only the models with this word in their name. */
  family?: string;
  /** The `conversationOf` the threads whose calls drew on these meters. */
  conversation?: number;
  readings: Reading[];
}

/** Some calls, priced in the parts that a meter may weigh differently. */
export interface Usage {
  /** Tokens that were not read from the cache at the price of input, and output at its price. */
  newUsd: number;
  /** Cached tokens at the price of input. */
  cachedUsd: number;
  apiUsd: number;
}

/** The size of a meter: this usage raises it by this many points. */
export interface MeterSize extends Usage {
  points: number;
}

export interface MeasuredWeight {
  readWeight: number;
  /** 95%. */
  interval: [number, number];
  /** Equally likely values, in rising order. */
  cases: number[];
}

/** What one person's readings from one client showed. An export holds this in place of them. */
export interface LimitFit {
  client: string;
  person?: string;
  /** Of the last reading, in days since 1970. */
  day: number;
  /** How many steps of a meter it rests on. */
  steps: number;
  weight?: MeasuredWeight;
  week?: MeterSize;
}

export const FULL_PERCENT = 100;
export const FIVE_HOURS_MINUTES = 300;
export const WEEK_MINUTES = 10_080;
/** Reset times that are this close are one and the same. Codex's wander by up to half a minute. */
export const RESET_SLACK_SECONDS = 120;

/** A fork can copy a call with its id, and give the copy a new time. */
export const callKey = (id: number, time: number): number => id + time;

export function conversationOf({ lineage, session }: { lineage?: number[]; session: number }): number {
  return lineage?.[0] ?? session;
}

function showsTheSame(a: Reading | undefined, b: Reading): boolean {
  return (
    a?.percent === b.percent &&
    a.meter === b.meter &&
    a.plan === b.plan &&
    Math.abs(a.resetsAt - b.resetsAt) <= RESET_SLACK_SECONDS
  );
}

/** Adds a reading to its meter's log, and makes the log if need be. Of a run of equal readings, the first and last are kept. */
export function addReading(logs: MeterLog[], meter: Omit<MeterLog, 'readings'>, reading: Reading): void {
  if (!(reading.percent >= 0 && Number.isFinite(reading.percent))) return;
  const log = logs.find(
    ({ windowMinutes, family }) => windowMinutes === meter.windowMinutes && family === meter.family,
  );
  if (!log) {
    logs.push({ ...meter, readings: [reading] });
    return;
  }
  const { readings } = log;
  if (showsTheSame(readings.at(-1), reading) && showsTheSame(readings.at(-2), reading)) readings.pop();
  readings.push(reading);
}

/** The logs with only some of their readings. Any that is left empty is dropped. */
export function filterReadings(logs: readonly MeterLog[], isKept: (reading: Reading) => boolean): MeterLog[] {
  return logs
    .map((log) => ({ ...log, readings: log.readings.filter(isKept) }))
    .filter(({ readings }) => readings.length > 0);
}
