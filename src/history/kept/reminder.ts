import { max, min, rollup } from 'd3-array';
import { TRACKED_CLIENT } from '../../clients/tracked.js';
import type { Recommendation } from '../../core/plan/recommendation.js';
import { FULL_PERCENT } from '../../core/trace/meters.js';
import type { Trace } from '../../core/trace/trace.js';
import { DAY_SECONDS } from '../../support/time.js';
import { isTracking, keptFolder } from './folder.js';

export type ReasonToTrack = 'clean-up' | 'meters';

const WARNING_DAYS = 7;

/** What someone who isn't tracking this machine's history is about to lose by it, if anything. */
export async function reasonToTrack(
  trace: Trace,
  plans: readonly Recommendation[],
): Promise<ReasonToTrack | undefined> {
  const { name, hook } = TRACKED_CLIENT;
  const threads = trace.threads.filter(({ log, start, end }) => log.client === name && end > start);
  if (threads.length === 0 || isTracking(keptFolder())) return undefined;
  const lastTimes = rollup(
    threads,
    (inSession) => max(inSession, ({ end }) => trace.calls.time[end - 1] || undefined),
    ({ session }) => session,
  );
  const ageDays = (Date.now() / 1000 - (min(lastTimes.values(), (time) => time) ?? Infinity)) / DAY_SECONDS;
  const keptDays = (await hook()).cleanupDays();
  if (ageDays >= keptDays - Math.min(WARNING_DAYS, keptDays / 2)) return 'clean-up';
  // A limit that was hit is in the transcript anyway, and says nothing of how the meter rose.
  const hasReadings = trace.meterLogs.some(
    ({ client, readings }) => client === name && readings.some(({ percent }) => percent < FULL_PERCENT),
  );
  const isSubscriber = plans.some(({ profile, billing }) => profile === name && billing === 'plan');
  return isSubscriber && !hasReadings ? 'meters' : undefined;
}
