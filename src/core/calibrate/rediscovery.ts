import { greatest, sum } from 'd3-array';
import { recordOf } from '../../support/collections.js';
import type { Rediscovery } from '../replay/profile.js';
import { STRETCH_CALLS } from '../workload/remove-rediscovery.js';
import { type Estimate, type Prior, pooled, posteriorAt } from './posterior.js';
import type { Stretch, Stretches } from './stretches.js';

export const LEVELS = ['low', 'likely', 'high'] as const;
export type Level = (typeof LEVELS)[number];
export type RediscoveryRange = Record<Level, Rediscovery>;

/** How much of the belief each level stands for, and the point of it that each is taken at. */
export const LEVEL_WEIGHTS: Record<Level, number> = { low: 0.3, likely: 0.45, high: 0.25 };
const LEVEL_SHARES = [0.15, 0.5, 0.875];

/** From 123 public compactions, against the same people's stretches far from any. */
export const PRIOR: RediscoveryRange = {
  low: { tokens: 7000, calls: 1 },
  likely: { tokens: 14_000, calls: 3 },
  high: { tokens: 28_000, calls: 10 },
};
/** The same as distributions. Calls that read files again are counted apart, since they are seen one by one. */
const TOKENS_PRIOR: Prior = { median: 14_000, shape: 2.5 };
const OTHER_CALLS_PRIOR: Prior = { median: 2.5, shape: 1.5 };
const USUAL_REREAD_CALLS = 0.5;
/** A prior any lower could not be carried to a large figure by evidence. */
const LEAST_CALLS_SHARE = 0.05;
/** How much one compaction differs from the next, until a history shows its spread. */
const USUAL_SPREAD = { tokens: 12_000, calls: 17 };

/** Chaves's figure (2026), which takes every call of raised re-reading as lost. Reports show it as a stress test. */
export const PUBLISHED_REDISCOVERY: Rediscovery = { tokens: 41_000, calls: 28 };

/** In shorter cycles no stretch is far from a compaction, and comparing growth invents re-discovery. */
const MIN_CYCLE_CALLS_FOR_GROWTH = 75;
const MIN_PLACEBO_CALLS = 10;
/** Fewer edits or turns than this give no rate to fall short of. */
const MIN_PLACEBO_EVENTS = 10;
/** An estimate this many standard errors above zero is no accident. */
const CLEAR_ERRORS = 2.5;

export interface MeasuredRediscovery extends RediscoveryRange {
  /** How many compactions it rests on. With none, it is the prior. */
  samples: number;
  /** Output tokens of one such call. */
  output: number;
}

export function fixedRange(amount: Rediscovery): RediscoveryRange {
  return { low: amount, likely: amount, high: amount };
}

type Sign = Exclude<keyof Stretch, 'calls'>;

/** How much more of something follows a compaction than the placebo's rate would give, in units of `unit`. */
function excessOf(
  after: Stretches['after'],
  placebo: readonly Stretch[],
  sign: Sign,
  unit: number,
  usualSpread: number,
): Estimate {
  let [events, calls, squares] = [0, 0, 0];
  for (const one of placebo) {
    events += one[sign];
    calls += one.calls;
  }
  const rate = events / calls || 0;
  for (const one of placebo) squares += ((one[sign] - rate * one.calls) / unit) ** 2;
  const excesses = after.map((one) => (one[sign] - rate * one.calls) / unit);
  const count = sum(after, (one) => one.weight);
  const average = sum(excesses) / count;
  const variance =
    (sum(after, ({ weight }, i) => (excesses[i] - average * weight) ** 2) + usualSpread ** 2) / (count + 1);
  const placeboVariance = squares / placebo.length || 0;
  // A few stretches can agree by chance, but are no steadier than any others. The placebo's rate is an estimate too.
  const placebos = calls / STRETCH_CALLS || 1;
  return {
    mean: average,
    error: Math.sqrt(Math.max(variance, placeboVariance) / count + placeboVariance / placebos),
  };
}

/** Lost calls, as the shortfall in edits and in turns, each divided by its usual rate. */
function shortfallOf(after: Stretches['after'], placebo: readonly Stretch[]): Estimate | undefined {
  const estimates = (['edits', 'turns'] as const).flatMap((sign) => {
    const events = sum(placebo, (one) => one[sign]);
    if (events < MIN_PLACEBO_EVENTS || after.length === 0) return [];
    return excessOf(after, placebo, sign, -events / sum(placebo, (one) => one.calls), USUAL_SPREAD.calls);
  });
  return pooled(estimates);
}

/** Unlike growth, edits and turns don't set off a compaction, so any stretch that follows none is a fair placebo for them. */
function lostCallsIn({ after, far, clear, next }: Stretches): Estimate | undefined {
  const following = new Set<Stretch>(next);
  const rest = [...far, ...clear.filter((one) => !following.has(one))];
  const [early, late] = [shortfallOf(after, rest), shortfallOf(next, rest)];
  // Where the shortfall clearly goes on past the first stretch, the second counts too, and is no placebo.
  if (early && late && late.mean > CLEAR_ERRORS * late.error)
    return { mean: early.mean + late.mean, error: Math.hypot(early.error, late.error) };
  return shortfallOf(after, [...far, ...clear]);
}

/** The prior, updated by what followed a history's compactions. A sign counts only where it has a placebo. `control` is what a change of window says of lost calls. */
export function measureRediscovery(
  stretches: Stretches,
  seesFiles: boolean,
  meanOutput: number,
  control?: Estimate,
): MeasuredRediscovery {
  const { after, far, clear, meanCycleCalls } = stretches;
  const unmeasured = { ...PRIOR, samples: 0, output: meanOutput };
  if (after.length === 0) return unmeasured;
  const placebo = far.length > 0 ? far : clear;
  // Where no file at all was read again, no placebo could make that an excess.
  const seesRereads =
    seesFiles && (sum(placebo, (one) => one.calls) >= MIN_PLACEBO_CALLS || after.every((one) => one.rereadCalls === 0));
  const seesGrowth = far.length > 0 && meanCycleCalls >= MIN_CYCLE_CALLS_FOR_GROWTH;
  const tokenSigns = [...(seesRereads ? ['rereadTokens' as const] : []), ...(seesGrowth ? ['growth' as const] : [])];
  const tokenEvidence = greatest(
    tokenSigns.map((sign) => excessOf(after, placebo, sign, 1, USUAL_SPREAD.tokens)),
    (one) => one.mean,
  );
  const lost = pooled([lostCallsIn(stretches), control].filter((one) => one !== undefined));
  if (!tokenEvidence && !lost) return unmeasured;

  const count = seesRereads ? sum(after, (one) => one.weight) : 0;
  const seen = seesRereads ? Math.max(0, excessOf(after, placebo, 'rereadCalls', 1, 0).mean) : 0;
  const rereadCalls = (seen * count + USUAL_REREAD_CALLS) / (count + 1);
  const [, excessTokens] = posteriorAt(LEVEL_SHARES, TOKENS_PRIOR, tokenEvidence);
  // Few extra tokens usually mean few lost calls. But those can look like any others, so a part of the prior stays.
  const share = Math.min(1, Math.max(LEAST_CALLS_SHARE, excessTokens / TOKENS_PRIOR.median));
  const fewer = { ...OTHER_CALLS_PRIOR, median: OTHER_CALLS_PRIOR.median * share };
  const otherCalls = posteriorAt(
    LEVEL_SHARES,
    share < 1 && lost ? [fewer, fewer, fewer, OTHER_CALLS_PRIOR] : fewer,
    lost && { ...lost, mean: lost.mean - rereadCalls },
  );
  // A lost call brings in as much as an ordinary one, which no excess over the placebo shows.
  const usualTokens = lost
    ? otherCalls[1] * (sum(placebo, (one) => one.growth) / sum(placebo, (one) => one.calls) || 0)
    : 0;
  const tokens = tokenEvidence
    ? posteriorAt(LEVEL_SHARES, TOKENS_PRIOR, { ...tokenEvidence, mean: tokenEvidence.mean + usualTokens })
    : posteriorAt(LEVEL_SHARES, TOKENS_PRIOR, undefined).map((one) => one + Math.max(0, usualTokens - excessTokens));
  const levels = recordOf(LEVELS, (_, i) => ({ tokens: tokens[i], calls: rereadCalls + otherCalls[i] }));
  const rereadOutput = sum(after, (one) => one.rereadOutput) / sum(after, (one) => one.rereadCalls) || meanOutput;
  const output = meanOutput + ((rereadOutput - meanOutput) * rereadCalls) / levels.likely.calls;
  return { ...levels, samples: after.length, output };
}
