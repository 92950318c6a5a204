import { mean, sum } from 'd3-array';
import type { Rediscovery } from '../replay/profile.js';
import { STRETCH_CALLS } from '../workload/remove-rediscovery.js';
import { CONTEXT_ONLY, compactionAt, MAX_ROUND_TOKENS, type Workload } from '../workload/workload.js';
import { type Rereads, rereadFinder } from './rereads.js';

export interface RediscoveryRange {
  low: Rediscovery;
  likely: Rediscovery;
  high: Rediscovery;
}

export interface MeasuredRediscovery extends RediscoveryRange {
  /** How many compactions it rests on. With none, it is the default. */
  samples: number;
  /** Output tokens of one such call. */
  output: number;
}

/** In shorter cycles no stretch is far from a compaction, and comparing growth invents re-discovery. */
const MIN_CYCLE_CALLS_FOR_GROWTH = 75;
/** The spread of one compaction's re-discovery, until the history shows its own. */
const PRIOR_DEVIATION_TOKENS = 12_000;
/** The lower end of the published 95% interval, 9k, as a share of its middle, 14k. */
const DEFAULT_LOW_SHARE = 9 / 14;
const Z_95 = 1.96;
/** More placebo stretches than this add time and no precision. */
const MAX_PLACEBOS = 20_000;

interface Stretch extends Omit<Rereads, 'files'> {
  length: number;
  growth: number;
  /** Less than one where the session ended within it. */
  weight: number;
}

/** The stretches after each compaction, and placebo stretches far from any. */
function stretchesOf(
  workload: Workload,
  tools: Uint8Array,
): { after: Stretch[]; placebo: Stretch[]; cycleCalls: number } {
  const { steps } = workload;
  const [after, placebo]: Stretch[][] = [[], []];
  const cycles: number[] = [];
  for (const thread of workload.threads) {
    const landings: number[] = [];
    for (let step = thread.start; step < thread.end; step++) if (compactionAt(workload, step)) landings.push(step);
    const wantsPlacebo = placebo.length < MAX_PLACEBOS && thread.end - thread.start > 3 * STRETCH_CALLS;
    if (landings.length === 0 && !wantsPlacebo) continue;
    const rereadsIn = rereadFinder(steps, tools, thread.recorded ?? { ...thread, reads: [] });
    const stretch = (from: number, cycleEnd: number): Stretch => {
      const to = Math.min(from + STRETCH_CALLS, cycleEnd, thread.end - 1);
      let growth = 0;
      for (let step = from + 1; step <= to; step++)
        growth += Math.min(Math.max(0, steps.growth[step]), MAX_ROUND_TOKENS);
      const weight = cycleEnd < thread.end ? 1 : (to - from) / STRETCH_CALLS;
      const { calls, tokens, output } = rereadsIn(from, to);
      return { calls, tokens, output, length: to - from, growth, weight };
    };
    for (const [i, from] of [thread.start, ...landings].entries()) {
      const cycleEnd = landings[i] ?? thread.end;
      if (i < landings.length) cycles.push(cycleEnd - from);
      if (i > 0 && !(steps.flags[from] & CONTEXT_ONLY)) after.push(stretch(from, cycleEnd));
      if (!wantsPlacebo) continue;
      for (let step = from + 2 * STRETCH_CALLS; step + STRETCH_CALLS < cycleEnd; step += STRETCH_CALLS) {
        if (!(steps.flags[step] & CONTEXT_ONLY)) placebo.push(stretch(step, cycleEnd));
      }
    }
  }
  return { after: after.filter(({ length }) => length > 0), placebo, cycleCalls: mean(cycles) ?? 0 };
}

export function fixedRange(amount: Rediscovery): RediscoveryRange {
  return { low: amount, likely: amount, high: amount };
}

function rangeAround(likely: Rediscovery, lowShare: number, highShare: number): RediscoveryRange {
  return {
    low: { tokens: likely.tokens * lowShare, calls: likely.calls * lowShare },
    likely,
    high: {
      tokens: Math.max(likely.tokens * highShare, PUBLISHED_REDISCOVERY.tokens),
      calls: Math.max(likely.calls * Math.min(highShare, 2), PUBLISHED_REDISCOVERY.calls),
    },
  };
}

function defaultRange(typical: Rediscovery): RediscoveryRange {
  return rangeAround(typical, DEFAULT_LOW_SHARE, 1);
}

/**
 * Re-discovery shows as files read again and as faster growth, each against a placebo. The larger is
 * taken, and shrunk toward the default, which counts as one compaction.
 */
export function measureRediscovery(
  workload: Workload,
  tools: Uint8Array,
  typical: Rediscovery,
  means: { growth: number; output: number },
): MeasuredRediscovery {
  const unmeasured = { ...defaultRange(typical), samples: 0, output: means.output };
  if (workload.events.size === 0) return unmeasured;
  const { after, placebo, cycleCalls } = stretchesOf(workload, tools);
  const seesFiles = workload.threads.some(({ recorded }) => (recorded?.reads.length ?? 0) > 0);
  const seesGrowth = cycleCalls >= MIN_CYCLE_CALLS_FOR_GROWTH && placebo.length > 0;
  // With neither sign to look for, finding nothing would be no evidence.
  if (after.length === 0 || !(seesFiles || seesGrowth)) return unmeasured;

  const excess = (key: 'tokens' | 'calls' | 'growth'): number[] => {
    const perCall = (mean(placebo, (one) => one[key]) ?? 0) / STRETCH_CALLS;
    return after.map((one) => one[key] - perCall * one.length);
  };
  const byGrowth = seesGrowth && sum(excess('growth')) > sum(excess('tokens'));
  const tokens = excess(byGrowth ? 'growth' : 'tokens');
  const rereadCalls = Math.max(0, sum(excess('calls')));
  // Growth beyond the files read again is taken to come in calls of ordinary size.
  const otherCalls = byGrowth ? Math.max(0, sum(tokens) - Math.max(0, sum(excess('tokens')))) / means.growth || 0 : 0;
  const weight = sum(after, (one) => one.weight) + 1;
  const likely = {
    tokens: (Math.max(0, sum(tokens)) + typical.tokens) / weight,
    calls: (rereadCalls + otherCalls + typical.calls) / weight,
  };
  const rereadOutput = sum(after, (one) => one.output) / sum(after, (one) => one.calls) || 0;
  const output =
    (rereadCalls * rereadOutput + (otherCalls + typical.calls) * means.output) / (likely.calls * weight) || 0;
  const average = mean(tokens) ?? 0;
  const variance = (sum(tokens, (one) => (one - average) ** 2) + PRIOR_DEVIATION_TOKENS ** 2) / weight;
  const margin = (Z_95 * Math.sqrt(variance / weight)) / likely.tokens;
  return { ...rangeAround(likely, Math.max(0, 1 - margin), 1 + margin), samples: after.length, output };
}

export const PUBLISHED_REDISCOVERY: Rediscovery = { tokens: 41_000, calls: 28 };
