import {
  addReading,
  FIVE_HOURS_MINUTES,
  FULL_PERCENT,
  type MeterLog,
  WEEK_MINUTES,
} from '../../../core/trace/meters.js';
import { epochSeconds, timeOf } from '../../../ingest/source.js';
import { arrayOf, isObject, type JsonObject, numberOf, objectOf, stringOf, valueAt } from '../../../support/json.js';
import { TRANSCRIPT } from './kinds.js';

const { client } = TRANSCRIPT;
const METERS = new Map<unknown, Pick<MeterLog, 'windowMinutes' | 'family'>>([
  ['five_hour', { windowMinutes: FIVE_HOURS_MINUTES }],
  ['seven_day', { windowMinutes: WEEK_MINUTES }],
  ['seven_day_opus', { windowMinutes: WEEK_MINUTES, family: 'opus' }],
  ['seven_day_sonnet', { windowMinutes: WEEK_MINUTES, family: 'sonnet' }],
]);

/** Adds what a `rate_limit_info` shows. Its top level describes the one meter that is closest to full. */
export function addLimitInfo(logs: MeterLog[], info: JsonObject, time: number, conversation?: number): void {
  const windows = new Map<unknown, unknown>(Object.entries(objectOf(info.unifiedWindows)));
  if (info.status === 'rejected' || !windows.has(info.rateLimitType)) windows.set(info.rateLimitType, info);
  for (const [name, window] of windows) {
    const meter = METERS.get(name);
    if (!meter) continue;
    const { status, utilization, resetsAt } = objectOf(window);
    const share = status === 'rejected' ? 1 : numberOf(utilization);
    // With no figure it only shows that there is a subscription, so it is put in no period.
    const reset = share === undefined ? 0 : epochSeconds(1000 * Number(resetsAt));
    const percent = Math.round((share ?? 0) * 100_000) / 1000;
    addReading(logs, { client, ...meter, conversation }, { time, percent, resetsAt: reset });
  }
}

/** Adds the limit that a transcript's `rate_limit` error says was hit. */
export function addLimitHit(logs: MeterLog[], record: JsonObject): void {
  const time = timeOf(record.timestamp);
  const info = record.quotaLimits ?? valueAt(record, ['apiErrorParams', 'rate_limit_info']);
  if (isObject(info) && METERS.has(info.rateLimitType)) {
    addLimitInfo(logs, { status: 'rejected', ...info }, time);
    return;
  }
  // The API's limits on requests a minute give the same error, and are no sign of a subscription.
  const text = stringOf(objectOf(arrayOf(objectOf(record.message).content)[0]).text) ?? '';
  if (/^(?!API Error).{0,40}(?:hit your|limit reached|out of extra usage)/i.test(text))
    addReading(logs, { client, windowMinutes: 0 }, { time, percent: FULL_PERCENT, resetsAt: 0 });
}
