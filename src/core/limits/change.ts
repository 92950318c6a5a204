import { groups, mean, median, range, sum } from 'd3-array';
import { readContrasts, roughFit } from './regression.js';
import type { Step } from './steps.js';

/** How many standard errors apart two runs of periods must be. It is high because every split is tried. */
const LEAST_SCORE = 5;
const LEAST_PERIODS = 2;
/** Periods differ by this much in their log error when nothing has changed. */
const LEAST_SCATTER = 0.04;

/** The split of a series with the largest t statistic. */
function sharpestSplit(values: number[]): { at: number; score: number } {
  const [count, total, squares] = [values.length, sum(values), sum(values, (value) => value ** 2)];
  let [best, before] = [{ at: 0, score: 0 }, 0];
  for (let at = 1; at <= count - LEAST_PERIODS; at++) {
    before += values[at - 1];
    if (at < LEAST_PERIODS) continue;
    const [early, late] = [before / at, (total - before) / (count - at)];
    const variance = (squares - at * early ** 2 - (count - at) * late ** 2) / (count - 2);
    const score =
      Math.abs(early - late) / Math.sqrt(Math.max(variance, LEAST_SCATTER ** 2) * (1 / at + 1 / (count - at)));
    if (score > best.score) best = { at, score };
  }
  return best;
}

const typicalError = (steps: Step[]): number => median(roughFit(steps).errors, Math.abs) ?? 0;

/** The steps since the meter's size or weights last changed, which vendors do without a word in the logs. */
export function sinceLastChange(steps: Step[]): Step[] {
  const periods = groups(range(steps.length), (i) => steps[i].period).map(([, members]) => members);
  if (periods.length < 2 * LEAST_PERIODS) return steps;
  const trial = roughFit(steps);
  const contrasts = readContrasts(steps, trial);
  const usualContrast = Math.sqrt(mean(contrasts, (contrast) => contrast ** 2) ?? 0) || 1;
  const errorAt = (i: number): number => Math.max(-1.5, Math.min(1.5, trial.errors[i]));
  const [inSize, inWeight] = [errorAt, (i: number) => (errorAt(i) * contrasts[i]) / usualContrast].map((scoreAt) =>
    sharpestSplit(periods.map((members) => mean(members, scoreAt) ?? 0)),
  );
  const { at, score } = inSize.score > inWeight.score ? inSize : inWeight;
  if (score < LEAST_SCORE) return steps;
  const first = periods[at][0];
  const [earlier, later] = [steps.slice(0, first), steps.slice(first)];
  // A smaller plan makes every step rise faster by the same share. Use elsewhere does so unevenly.
  const risesFaster = (median(trial.errors.subarray(first)) ?? 0) > (median(trial.errors.subarray(0, first)) ?? 0);
  if (risesFaster && typicalError(later) > 2 * typicalError(earlier) + LEAST_SCATTER)
    return [...sinceLastChange(earlier), ...later];
  return sinceLastChange(later);
}
