import { bisectLeft, sum } from 'd3-array';
import { entryOf } from '../../support/collections.js';

/** A mean, and its standard error. */
export interface Estimate {
  mean: number;
  error: number;
}

/** A log-logistic distribution. Its tails are heavy, so enough evidence can carry it anywhere above zero. */
export interface Prior {
  median: number;
  /** Higher is narrower. */
  shape: number;
}

const GRID_POINTS = 2000;

/** Two estimates of one thing, each weighed by its precision. */
export function pooled(estimates: readonly Estimate[]): Estimate | undefined {
  const precision = sum(estimates, ({ error }) => error ** -2);
  if (estimates.length === 0) return undefined;
  return { mean: sum(estimates, (one) => one.mean * one.error ** -2) / precision, error: precision ** -0.5 };
}

/** As a multiple of the median. */
const quantileOf = (shape: number, share: number): number => (share / (1 - share)) ** (1 / shape);

const gridsByShape = new Map<number, Float64Array>();

/** Evenly spaced quantiles of some priors, ascending. */
function gridOf(priors: readonly Prior[]): Float64Array {
  const values = new Float64Array(priors.length * GRID_POINTS);
  for (const [position, { median, shape }] of priors.entries()) {
    const multiples = entryOf(gridsByShape, shape, () =>
      new Float64Array(GRID_POINTS).map((_, i) => quantileOf(shape, (i + 0.5) / GRID_POINTS)),
    );
    for (let i = 0; i < GRID_POINTS; i++) values[position * GRID_POINTS + i] = median * multiples[i];
  }
  return priors.length > 1 ? values.sort() : values;
}

/** The values below which these shares of the belief lie, once the evidence is taken in. Several priors are mixed in equal parts. */
export function posteriorAt(
  shares: readonly number[],
  prior: Prior | Prior[],
  evidence: Estimate | undefined,
): number[] {
  if (!evidence && !Array.isArray(prior)) return shares.map((share) => prior.median * quantileOf(prior.shape, share));
  // The priors' quantiles are the grid, so each point starts with the same weight.
  const values = gridOf([prior].flat());
  const { mean = 0, error = Infinity } = evidence ?? {};
  const misfitAt = (i: number): number => ((values[i] - mean) / error) ** 2 / 2;
  const above = Math.min(bisectLeft(values, mean), values.length - 1);
  const best = Math.min(misfitAt(above), misfitAt(Math.max(0, above - 1)));
  const cumulative = new Float64Array(values.length);
  let total = 0;
  for (let i = 0; i < values.length; i++) cumulative[i] = total += Math.exp(best - misfitAt(i));
  return shares.map((share) => values[bisectLeft(cumulative, share * total)]);
}
