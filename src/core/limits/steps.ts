import type { MeterPeriod } from '../trace/meter-periods.js';
import { FULL_PERCENT, type MeterSize } from '../trace/meters.js';
import { addUsage, noUsage, type UsageFinder } from './usage.js';

/** A meter's rise from one moment when it ticked up to a later one, and the logged usage in between. */
export interface Step extends MeterSize {
  /** When it began, and when it ended. */
  since: number;
  time: number;
  period: MeterPeriod;
}

/** Readings are whole percents and can lag by a call, which would swamp a shorter step. */
export const LEAST_POINTS = 3;
/** Parallel sessions report a little out of order. After a larger fall, the meter may have been emptied. */
export const LARGEST_FALL_POINTS = 5;

/** The steps of one period that can be trusted. `times` are those of the trace's calls. */
export function stepsOf(period: MeterPeriod, times: Uint32Array, usageAt: UsageFinder): Step[] {
  const { readings, rows } = period;
  const steps: Step[] = [];
  let highest = readings[0].percent;
  let next = 0;
  /** Undefined until the meter ticks up, and again after anything that spoils the step. */
  let startPercent: number | undefined;
  let [since, usage] = [0, noUsage()];
  for (const [i, { time, percent }] of readings.entries()) {
    if (percent >= FULL_PERCENT) break;
    if (percent < highest - LARGEST_FALL_POINTS) startPercent = undefined;
    if (percent <= highest || readings[i + 1]?.time === time) continue;
    let lastCall = noUsage();
    for (; next < rows.length && times[rows[next]] <= time; next++) {
      const ofCall = usageAt(rows[next]);
      if (!ofCall) startPercent = undefined;
      lastCall = ofCall ?? noUsage();
      addUsage(usage, lastCall);
    }
    // The meter passed the whole percent partway through the last call, whose remainder belongs to the next step.
    const remainder = Number.isInteger(percent) ? 0.5 / Math.max(1, percent - highest) : 0;
    highest = percent;
    if (startPercent !== undefined) {
      if (percent - startPercent < LEAST_POINTS) continue;
      addUsage(usage, lastCall, -remainder);
      if (usage.newUsd > 0) steps.push({ ...usage, points: percent - startPercent, since, time, period });
    }
    [startPercent, since] = [percent, time];
    usage = addUsage(noUsage(), lastCall, remainder);
  }
  return steps;
}
