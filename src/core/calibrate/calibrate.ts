import { mean, median, pairs, sum } from 'd3-array';
import { TEXT_DENSITY } from '../../pricing/text-size.js';
import { promptTokens } from '../../pricing/tokens.js';
import { MOST_ESTIMATE_MULTIPLE } from '../replay/engine/coast.js';
import type { Assumptions } from '../replay/policy.js';
import type { Profile } from '../replay/profile.js';
import { tailAt } from '../replay/summary.js';
import type { CallColumns } from '../trace/trace.js';
import {
  CONTEXT_ONLY,
  compactionAt,
  EXPIRED,
  HAS_EVENT,
  MAX_ROUND_TOKENS,
  MISSED,
  stepMeans,
  type Workload,
} from '../workload/workload.js';
import { earlyFiring, type Sample } from './early-firing.js';
import type { Estimate } from './posterior.js';
import { measureRediscovery, type RediscoveryRange } from './rediscovery.js';
import { stretchesOf } from './stretches.js';

export type Measure = 'summaryOutput' | 'summaryTokens' | 'cachedPrefix' | 'seconds' | 'rediscovery';

export interface Calibration {
  assumptions: Assumptions;
  range: RediscoveryRange;
  /** Re-discovery was stated, in place of being measured. */
  given?: boolean;
  /** How many compactions each figure rests on. With none, it is the profile's default. */
  samples: Record<Measure, number>;
}

/** After an expiry 35% of calls still read a shared prefix of about 16k. */
const TYPICAL_EXPIRED_READ_TOKENS = 5600;

function samplesOf(workload: Workload): { samples: Sample[]; expiredReads: number[] } {
  const { flags, cacheMark } = workload.steps;
  const samples: Sample[] = [];
  const expiredReads: number[] = [];
  for (const thread of workload.threads) {
    for (let step = thread.start; step < thread.end; step++) {
      if (!(flags[step] & (EXPIRED | HAS_EVENT)) || flags[step] & CONTEXT_ONLY) continue;
      const event = compactionAt(workload, step);
      if (event) samples.push({ ...event, step, thread });
      else if (flags[step] & EXPIRED) expiredReads.push(Math.min(cacheMark[step], thread.prefixTokens));
    }
  }
  return { samples, expiredReads };
}

function estimateMultiple(density: number | undefined, { charactersPerToken }: Profile): number {
  if (charactersPerToken === Infinity) return 0;
  if (!density || !charactersPerToken) return 1;
  return Math.min(density / charactersPerToken, MOST_ESTIMATE_MULTIPLE);
}

/** Measures what a compaction costs from the workload's own, and falls back on the profile's figures. */
export function calibrate(workload: Workload, profile: Profile, calls?: CallColumns, control?: Estimate): Calibration {
  const { typical } = profile;
  const { growth, flags } = workload.steps;
  const { samples: everySample, expiredReads } = samplesOf(workload);
  // Another version of the same client compacts in another way.
  const samples = everySample.filter(({ thread }) => {
    const log = thread.recorded?.log;
    return !log || log.client !== profile.versionOf || log.profile === profile.name;
  });
  const automatic = samples.some(({ manual }) => !manual) ? samples.filter(({ manual }) => !manual) : samples;
  const outputs = samples.flatMap(({ summaryOutput }) => summaryOutput ?? []);
  const durations = samples.flatMap(({ durationSeconds }) => durationSeconds ?? []);
  const measuredDensity = median(everySample, ({ charactersPerToken }) => charactersPerToken);
  const density = measuredDensity && Math.min(Math.max(measuredDensity, TEXT_DENSITY.least), TEXT_DENSITY.most);
  const { tokens: budget = 0, charactersPerToken: assumed, resultTokens } = profile.tail ?? {};
  const real = (estimated: number): number =>
    Math.round((estimated * (assumed ?? 0)) / (density ?? TEXT_DENSITY.usual));
  const tail = assumed
    ? { ...profile.tail, tokens: real(budget), ...(resultTokens && { resultTokens: real(resultTokens) }) }
    : profile.tail;
  const previous = new Map(resultTokens ? pairs(everySample, (before, one) => [one, before] as const) : []);
  const keptTokens = (sample: Sample): number => {
    const { step, thread } = sample;
    const before = previous.get(sample);
    return Math.max(
      tailAt({ workload, thread, step, firstStep: (before?.thread === thread ? before.step : thread.start) + 1 }, tail),
      profile.keepsLastRound ? Math.min(growth[step], MAX_ROUND_TOKENS) : 0,
    );
  };
  const summaryTokens = mean(automatic, (one) => one.landingTokens - one.thread.prefixTokens - keptTokens(one));
  // Older clients sent the whole conversation, and say nothing about today's.
  const cut = samples
    .flatMap((one) =>
      one.request
        ? [
            {
              sent: promptTokens(one.request),
              held: one.beforeTokens + growth[one.step] - one.thread.prefixTokens - keptTokens(one),
            },
          ]
        : [],
    )
    .filter(({ sent, held }) => sent < held);
  const cachedPrefix = (subagent: boolean): number => {
    const warm = automatic.filter(({ landedCold }) => !landedCold);
    const own = warm.filter(({ thread }) => thread.subagent === subagent);
    return median(own.length > 0 ? own : warm, (one) => one.landingCachedTokens) ?? typical.cachedPrefixTokens;
  };

  const hits = samples.flatMap(({ request, step, idleSeconds }) =>
    request && !(((idleSeconds === undefined ? flags[step] : 0) | flags[step - 1]) & (EXPIRED | MISSED))
      ? [Number(request.cacheRead > promptTokens(request) / 2)]
      : [],
  );
  const stretches =
    calls && samples.length > 0
      ? stretchesOf(workload, calls)
      : { after: [], far: [], clear: [], next: [], meanCycleCalls: 0 };
  const seesFiles = workload.threads.some(({ recorded }) => recorded?.reads.length);
  const {
    samples: measured,
    output,
    ...range
  } = measureRediscovery(stretches, seesFiles, stepMeans(workload).output, control);
  return {
    assumptions: {
      summaryOutput: Math.round(mean(outputs) ?? typical.summaryOutput),
      summaryTokens: Math.round(Math.max(0, summaryTokens ?? typical.summaryTokens)),
      cachedPrefixTokens: { main: Math.round(cachedPrefix(false)), subagent: Math.round(cachedPrefix(true)) },
      instructionTokens: typical.instructionTokens,
      estimateMultiple: estimateMultiple(density, profile),
      summaryShare:
        profile.cutSummary && (sum(cut, ({ sent }) => sent) / sum(cut, ({ held }) => held) || profile.cutSummary.share),
      firesEarly: earlyFiring(samples, workload, profile),
      // A request under a prompt of its own can't read the cache, whatever another version of the client logged.
      summaryHitShare: profile.uncachedSummaryRequests ? 0 : (mean(hits) ?? 1),
      tail,
      seconds: median(durations) ?? typical.seconds,
      rediscovery: range.likely,
      rediscoveryOutput: output,
      expiredReadTokens: Math.round(mean(expiredReads) ?? TYPICAL_EXPIRED_READ_TOKENS),
    },
    range,
    samples: {
      summaryOutput: outputs.length,
      summaryTokens: automatic.length,
      cachedPrefix: automatic.length,
      seconds: durations.length,
      rediscovery: measured,
    },
  };
}
