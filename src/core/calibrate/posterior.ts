import { bisectLeft, cumsum, min, sum } from 'd3-array';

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

/** The values below which these shares of the belief lie, once the evidence is taken in. Several priors are mixed in equal parts. */
export function posteriorAt(
  shares: readonly number[],
  prior: Prior | Prior[],
  evidence: Estimate | undefined,
): number[] {
  const valueAt = ({ median, shape }: Prior, share: number): number => median * (share / (1 - share)) ** (1 / shape);
  if (!evidence && !Array.isArray(prior)) return shares.map((share) => valueAt(prior, share));
  // The priors' quantiles are the grid, so each point starts with the same weight.
  const priors = [prior].flat();
  const values = new Float64Array(priors.length * GRID_POINTS)
    .map((_, i) => valueAt(priors[Math.floor(i / GRID_POINTS)], ((i % GRID_POINTS) + 0.5) / GRID_POINTS))
    .sort();
  const misfits = values.map((value) => (evidence ? ((value - evidence.mean) / evidence.error) ** 2 / 2 : 0));
  const best = min(misfits) ?? 0;
  const cumulative = cumsum(misfits, (misfit) => Math.exp(best - misfit));
  return shares.map((share) => values[bisectLeft(cumulative, share * cumulative[values.length - 1])]);
}
