import { group } from 'd3-array';
import type { TraceBuilder } from '../builder.js';
import { meterPeriods } from '../meter-periods.js';
import { callKey, FULL_PERCENT, filterReadings } from '../meters.js';
import { isBilled, OVERAGE } from '../trace.js';

/** A call that is logged this soon after another session was refused was already under way. */
const UNDER_WAY_SECONDS = 60;

/** A fork repeats its parent's readings with its calls, under new times. */
export function dropCopiedReadings(builder: TraceBuilder): void {
  const { calls, threads, meterLogs } = builder;
  if (meterLogs.length === 0) return;
  const copied = new Set<number | undefined>();
  for (const { readings } of meterLogs) for (const { call } of readings) if (call) copied.add(call);
  for (const { start, end, log } of threads) {
    for (let row = start; row < end && log.logsMeters; row++)
      if (isBilled(calls, row)) copied.delete(callKey(calls.id[row], calls.time[row]));
  }
  if (copied.size > 0) builder.meterLogs = filterReadings(meterLogs, ({ call }) => !copied.has(call));
}

/** Marks the calls that were made while a meter was full. */
export function markOverage(builder: TraceBuilder): void {
  const trace = builder.snapshot();
  const { time, flags } = trace.calls;
  for (const logs of group(builder.meterLogs, ({ client }) => client).values()) {
    if (!logs.some(({ readings }) => readings.some(({ percent }) => percent >= FULL_PERCENT))) continue;
    for (const { full, rows, readings } of meterPeriods(trace, logs)) {
      if (!full) continue;
      const from = full.from + (readings.some(({ call }) => call) ? 0 : UNDER_WAY_SECONDS);
      for (const row of rows) if (time[row] > from && time[row] <= full.until) flags[row] |= OVERAGE;
    }
  }
}
