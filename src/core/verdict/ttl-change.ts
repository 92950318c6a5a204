import { sort } from 'd3-array';
import { entryOf } from '../../support/collections.js';
import { utcDayOf } from '../../support/time.js';
import type { Ttl } from '../replay/cache.js';
import { TTLS } from '../replay/cache.js';
import { sessionOffsets } from '../trace/clock.js';
import { UNBILLED, UNSTATED_TTL } from '../trace/trace.js';
import type { Seen, SettingsChange } from './change.js';

/** A day is on a TTL if this share of its main threads' writes are. A change needs a few such days before it. */
const TTL_DAY = { share: 0.9, leastBefore: 3 };

/** The latest lasting change in the TTL that main threads write at. */
export function ttlChange({ trace, profile }: Seen): SettingsChange | undefined {
  if (!profile.settable.includes('ttl')) return undefined;
  const { calls } = trace;
  const offsetOf = sessionOffsets(trace);
  const writesByDay = new Map<number, Record<Ttl, number>>();
  for (const thread of trace.threads.filter(({ kind, start }) => kind === 'main' && calls.time[start] > 0)) {
    const writes = entryOf(writesByDay, utcDayOf(calls.time[thread.start] - offsetOf(thread)), () => ({
      '5m': 0,
      '1h': 0,
    }));
    for (let row = thread.start; row < thread.end; row++) {
      if (calls.flags[row] & (UNBILLED | UNSTATED_TTL)) continue;
      if (calls.cacheWrite1h[row] > 0) writes['1h']++;
      else if (calls.cacheWrite5m[row] > 0) writes['5m']++;
    }
  }
  const days = sort(writesByDay, ([day]) => day)
    .filter(([, writes]) => writes['5m'] + writes['1h'] > 0)
    .map(([day, writes]) => ({
      day,
      ttl: TTLS.find((one) => writes[one] >= TTL_DAY.share * (writes['5m'] + writes['1h'])),
    }));
  const to = days.at(-1)?.ttl;
  const from = TTLS.find((one) => one !== to);
  const last = days.findLastIndex(({ ttl }) => ttl === from);
  const before = days.slice(Math.max(0, last + 1 - TTL_DAY.leastBefore), last + 1).filter(({ ttl }) => ttl === from);
  // The day of the change itself may be mixed.
  const isLasting = days.slice(last + 2).every(({ ttl }) => ttl === to);
  return to && from && before.length === TTL_DAY.leastBefore && isLasting
    ? { day: days[last + 1].day, settings: [{ lever: 'ttl', from, to }] }
    : undefined;
}
