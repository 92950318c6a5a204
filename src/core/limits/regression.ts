import { cumsum, greatest, group, max, range, sum } from 'd3-array';
import { DAY_SECONDS } from '../../support/time.js';
import type { MeasuredWeight, MeterSize } from '../trace/meters.js';
import type { Step } from './steps.js';
import { addUsage, noUsage, weightedUsd } from './usage.js';

/** How well one weight of a read explains some steps. */
export interface Trial {
  readWeight: number;
  /** The log of the points that a weighted dollar uses. */
  logRate: number;
  /** The standard deviation of an ordinary step's log error. */
  noise: number;
  logLikelihood: number;
  /** For each step, its log error, and how much it counted as an ordinary step. */
  errors: Float64Array;
  shares: Float64Array;
}

const HALF_LIFE_SECONDS = 14 * DAY_SECONDS;
/** Whole percents leave at least this much error in a step. */
const LEAST_NOISE = 0.03;
/** Steps that scatter more than this don't follow the formula, so they show no weight. */
const MOST_NOISE = 0.3;
/** The mean log error of a step during which the subscription was also used elsewhere. */
const ELSEWHERE_SCALE = 0.8;
/** The density of steps that are wrong in either direction, for any other reason. */
const STRAY_DENSITY = 0.005;
const ROUNDS = 8;
/** Beforehand, every order of magnitude in this range is as likely as another. It spans all published fits. */
const LOG_WEIGHTS = [Math.log(0.002), Math.log(1)];
const COARSE_TRIALS = 13;
const FINE_TRIALS = 15;
/** A weight whose log likelihood is this far below the best is ruled out. */
const RULED_OUT = 8;
const CASES = [0.1, 0.3, 0.5, 0.7, 0.9];

/** How much a measurement counts, beside the last one. */
export const recencyAt = (time: number, last: number): number => 0.5 ** ((last - time) / HALF_LIFE_SECONDS);

function recencyOf(steps: readonly Step[]): Float64Array {
  const last = steps[steps.length - 1].time;
  return Float64Array.from(steps, ({ time }) => recencyAt(time, last));
}

/** Expectation maximisation, from a first guess. A step is ordinary, or rose further through use elsewhere. */
function fitMixture(
  logRates: Float64Array,
  recency: Float64Array,
  guess: Pick<Trial, 'logRate' | 'noise'>,
): Omit<Trial, 'readWeight'> {
  const count = logRates.length;
  const shares = new Float64Array(count);
  let { logRate, noise } = guess;
  let [elsewhere, logLikelihood] = [0.2, 0];
  for (let round = 1; round <= ROUNDS; round++) {
    let [all, ordinary, shifted, squared] = [0, 0, 0, 0];
    const peak = (1 - elsewhere) / (noise * Math.sqrt(2 * Math.PI));
    for (let i = 0; i < count; i++) {
      const error = logRates[i] - logRate;
      const asOrdinary = peak * Math.exp(-0.5 * (error / noise) ** 2);
      const asElsewhere =
        error > 0 ? (elsewhere * error * Math.exp((-2 * error) / ELSEWHERE_SCALE) * 4) / ELSEWHERE_SCALE ** 2 : 0;
      const density = asOrdinary + asElsewhere + STRAY_DENSITY;
      shares[i] = (recency[i] * asOrdinary) / density;
      all += recency[i];
      ordinary += shares[i];
      shifted += shares[i] * error;
      squared += shares[i] * error * error;
      if (round === ROUNDS) logLikelihood += recency[i] * Math.log(density);
    }
    logRate += shifted / ordinary;
    noise = Math.sqrt(Math.max(LEAST_NOISE ** 2, squared / ordinary - (shifted / ordinary) ** 2));
    elsewhere = Math.min(0.7, Math.max(0.02, 1 - ordinary / all));
  }
  return { logRate, noise, logLikelihood, errors: logRates.map((one) => one - logRate), shares };
}

/** Fits a meter's size for one weight. Use elsewhere only ever adds, so the search starts among the slower steps. */
function tryWeight(steps: readonly Step[], readWeight: number, recency = recencyOf(steps)): Trial {
  const logRates = new Float64Array(steps.length);
  for (let i = 0; i < steps.length; i++) logRates[i] = Math.log(steps[i].points / weightedUsd(steps[i], readWeight));
  const sorted = logRates.toSorted();
  const at = (share: number): number => sorted[Math.floor(share * steps.length)];
  const fitFrom = (share: number): Trial => {
    const noise = Math.max(LEAST_NOISE, at(1.5 * share) - at(share / 3));
    return { readWeight, ...fitMixture(logRates, recency, { logRate: at(share), noise }) };
  };
  const trial = fitFrom(0.3);
  // Where most steps saw use elsewhere, that start takes them all for ordinary ones with large errors.
  return trial.noise > MOST_NOISE ? bestOf([trial, fitFrom(0.12)]) : trial;
}

function tryRange(steps: readonly Step[], [from, to]: number[], count: number): Trial[] {
  const recency = recencyOf(steps);
  return range(count).map((i) => tryWeight(steps, Math.exp(from + ((to - from) * i) / (count - 1)), recency));
}

const bestOf = (trials: Trial[]): Trial => greatest(trials, ({ logLikelihood }) => logLikelihood) ?? trials[0];

export const roughFit = (steps: readonly Step[]): Trial => bestOf(tryRange(steps, LOG_WEIGHTS, COARSE_TRIALS));

/** For each step, how far the share of reads in its usage is from the usual one. Only this tells one weight from another. */
export function readContrasts(steps: readonly Step[], { readWeight, shares }: Trial): number[] {
  const reads = steps.map((step) => (readWeight * step.cachedUsd) / weightedUsd(step, readWeight));
  const usual = sum(reads, (share, i) => share * shares[i]) / sum(shares);
  return reads.map((share) => share - usual);
}

/** Steps of one period err together. This is how many of them are worth one independent step. */
function clustering(steps: readonly Step[], { errors, shares }: Trial, slopes?: number[]): number {
  const scores = steps.map((_, i) => shares[i] * errors[i] * (slopes?.[i] ?? 1));
  const byPeriod = group(range(steps.length), (i) => steps[i].period).values();
  const together = sum(byPeriod, (members) => sum(members, (i) => scores[i]) ** 2);
  return Math.max(1, together / sum(scores, (score) => score ** 2) || 1);
}

/** What the weight of a read could be, from the likelihood of each. */
export function fitWeight(steps: readonly Step[]): MeasuredWeight | undefined {
  const coarse = tryRange(steps, LOG_WEIGHTS, COARSE_TRIALS);
  const best = bestOf(coarse);
  const isLikely = ({ logLikelihood }: Trial): boolean => logLikelihood > best.logLikelihood - 2 * RULED_OUT;
  const ends = [
    Math.max(0, coarse.findIndex(isLikely) - 1),
    Math.min(COARSE_TRIALS - 1, coarse.findLastIndex(isLikely) + 1),
  ];
  const [from, to] = ends.map((i) => Math.log(coarse[i].readWeight));
  const fine = tryRange(steps, [from, to], FINE_TRIALS);
  const finest = bestOf(fine);
  if (finest.noise > MOST_NOISE) return undefined;
  const stepsPerOne = clustering(steps, finest, readContrasts(steps, finest));
  const chances = fine.map(({ logLikelihood }) => Math.exp((logLikelihood - finest.logLikelihood) / stepsPerOne));
  const cumulative = cumsum(chances);
  const quantile = (share: number): number => {
    const wanted = share * (max(cumulative) ?? 0);
    const i = cumulative.findIndex((reached) => reached >= wanted);
    const place = i + 0.5 - (cumulative[i] - wanted) / chances[i];
    return Number(Math.exp(from + ((to - from) * place) / (FINE_TRIALS - 1)).toPrecision(3));
  };
  return { readWeight: quantile(0.5), interval: [quantile(0.025), quantile(0.975)], cases: CASES.map(quantile) };
}

export interface SizeFit {
  size: MeterSize;
  /** The 95% interval of the size runs from it divided by this to it times this. */
  spread: number;
}

/** A meter's size, stated for the usage of its ordinary steps, so that it carries over to other weights. */
export function fitSize(steps: readonly Step[], readWeight: number): SizeFit {
  const trial = tryWeight(steps, readWeight);
  const { shares, logRate, noise } = trial;
  const usage = noUsage();
  for (const [i, step] of steps.entries()) addUsage(usage, step, shares[i]);
  return {
    size: { ...usage, points: Math.exp(logRate) * weightedUsd(usage, readWeight) },
    spread: Math.exp(1.96 * noise * Math.sqrt(clustering(steps, trial) / sum(shares))),
  };
}
