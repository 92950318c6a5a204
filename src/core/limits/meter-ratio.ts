import { max, sum } from 'd3-array';
import { lastTimeOf, type MeterPeriod } from '../trace/meter-periods.js';
import { FULL_PERCENT } from '../trace/meters.js';
import { recencyAt, type SizeFit } from './regression.js';
import { LARGEST_FALL_POINTS, LEAST_POINTS } from './steps.js';

/** The 95% error of the difference between two whole percents. */
const ROUNDING_POINTS = 0.8;

/** Seconds since 1970. */
interface Span {
  from: number;
  until: number;
}

/** Undefined if the meter may have been emptied. */
function riseOver({ readings }: MeterPeriod, { from, until }: Span): number | undefined {
  const highestBy = (end: number): number => max(readings, (one) => (one.time <= end ? one.percent : undefined)) ?? 0;
  const last = readings.findLast(({ time }) => time <= until)?.percent ?? 0;
  return last < highestBy(until) - LARGEST_FALL_POINTS ? undefined : highestBy(until) - highestBy(from);
}

/** The last time at which the meter was read and could still rise. */
const lastOpenTime = (period: MeterPeriod): number =>
  period.full ? (period.readings.findLast(({ percent }) => percent < FULL_PERCENT)?.time ?? 0) : lastTimeOf(period);

/** What two meters rose by, in each stretch in which both were read. Periods of one account share their calls. */
function risesTogether(
  known: readonly MeterPeriod[],
  other: readonly MeterPeriod[],
  within: Span,
): { time: number; known: number; other: number }[] {
  return other.flatMap((period) => {
    let rows: Set<number> | undefined;
    const drewOnBoth = (row: number): boolean => {
      rows ??= new Set(period.rows);
      return rows.has(row);
    };
    return known.flatMap((beside) => {
      const from = Math.max(within.from, period.readings[0].time, beside.readings[0].time);
      const until = Math.min(within.until, lastOpenTime(period), lastOpenTime(beside));
      if (until <= from || !beside.rows.some(drewOnBoth)) return [];
      const [ofKnown, ofOther] = [beside, period].map((one) => riseOver(one, { from, until }));
      return ofKnown === undefined || ofOther === undefined ? [] : { time: until, known: ofKnown, other: ofOther };
    });
  });
}

/**
 * One meter's size from another's, by how far each rose over the same hours. Use elsewhere raises both, so it can't
 * distort that ratio. It does distort a weekly meter's steps, which are so long that few are free of it.
 */
export function sizeByRatio(
  known: SizeFit & { periods: readonly MeterPeriod[] },
  other: readonly MeterPeriod[],
  within: Span,
): SizeFit | undefined {
  const rises = risesTogether(known.periods, other, within);
  const last = max(rises, ({ time }) => time) ?? 0;
  const [ofKnown, ofOther] = (['known', 'other'] as const).map((key) =>
    sum(rises, (one) => recencyAt(one.time, last) * one[key]),
  );
  if (Math.min(ofKnown, ofOther) < LEAST_POINTS) return undefined;
  const rounding = ROUNDING_POINTS * Math.sqrt(sum(rises, ({ time }) => recencyAt(time, last) ** 2));
  return {
    size: { ...known.size, points: (known.size.points * ofOther) / ofKnown },
    spread: Math.exp(Math.hypot(Math.log(known.spread), rounding / ofKnown, rounding / ofOther)),
  };
}
