import { greatest, max, min, rollup, rollups, sum } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { canonicalModel, isClaude } from '../../pricing/model-id.js';
import { requireWithin } from '../../support/errors.js';
import { utcDayOf } from '../../support/time.js';
import type { CacheRule } from '../replay/cache.js';
import { cacheMakerOf, providerCache } from '../replay/cache.js';
import type { Profile, Rediscovery } from '../replay/profile.js';
import { limitOf } from '../replay/tally.js';
import { sessionOffsets } from '../trace/clock.js';
import { isConversation, type Trace } from '../trace/trace.js';
import { recordedWorkload } from '../workload/from-trace.js';
import { removeRediscovery } from '../workload/remove-rediscovery.js';
import { retarget } from '../workload/retarget.js';
import type { WorkModel } from '../workload/workload.js';
import { type Workload, withCopies } from '../workload/workload.js';
import { type Calibration, calibrate } from './calibrate.js';
import type { Estimate } from './posterior.js';
import { fixedRange } from './rediscovery.js';

export interface ReplayChoices {
  profile: Profile;
  prices: Prices;
  /** Replay on this model, in place of the recorded ones, under this limit. */
  model?: string;
  limitTokens?: number;
  /** Only the work on these models moves to `model`. */
  onlyFrom?: readonly string[];
  /** What a change of window in this history says of lost calls. */
  control?: Estimate;
  /** In place of the measured range. */
  rediscovery?: Rediscovery;
}

/** A history with its automatic compactions taken out, and with no config applied to it. */
export interface Work {
  workload: Workload;
  calibration: Calibration;
  profile: Profile;
  prices: Prices;
  /** What applies unless a config says otherwise. A thread with no rule keeps the cache that was recorded. */
  cache: { main?: CacheRule; subagent?: CacheRule };
  /** The day on which each recorded session began. */
  startDays?: ReadonlyMap<number, number>;
  /** The model that it was moved to before it was measured. */
  model?: string;
  /** That model as it was named, or else the one that made the most calls. */
  mainModel: string;
}

/** The model of the thread with the most calls. */
export function busiestModel({ calls, models, threads }: Trace): string {
  const totals = rollups(
    threads.filter((thread) => isConversation(thread) && thread.end > thread.start),
    (same) => sum(same, (thread) => thread.end - thread.start),
    (thread) => calls.model[thread.end - 1],
  );
  return models[greatest(totals, ([, count]) => count)?.[0] ?? 0] ?? '';
}

export function withEstimatedOutput(recorded: Workload, { calls }: Trace): Workload {
  let workload = recorded;
  const { unloggedOutput } = calls;
  for (let row = 0; row < unloggedOutput.length; row++) {
    if (unloggedOutput[row] === 0) continue;
    if (workload === recorded) workload = withCopies(recorded, 'output');
    workload.steps.output[row] += unloggedOutput[row];
  }
  return workload;
}

/** Work that moves to another provider takes on that provider's cache. */
export function cacheAfterMove(work: Pick<Work, 'workload' | 'profile' | 'cache'>, model: string): Work['cache'] {
  if (!cacheMakerOf(model) || work.workload.models.some((one) => isClaude(one.model) === isClaude(model)))
    return work.cache;
  const rule = providerCache(model, work.profile.usualCache);
  return { main: rule, subagent: rule };
}

/** The work as it ran, with the output that the logs leave out, on the model that it is to be replayed on. */
export function movedWorkload(trace: Trace, choices: ReplayChoices, recorded: Workload): Workload {
  const { model, limitTokens, onlyFrom } = choices;
  const complete = withEstimatedOutput(recorded, trace);
  return model ? retarget(complete, model, choices, limitTokens, onlyFrom) : complete;
}

/** `known` is what was measured on a longer history that this one is a part of. */
export function calibrateWork(
  trace: Trace,
  choices: ReplayChoices,
  recorded = recordedWorkload(trace),
  known?: Calibration,
): Work {
  const { prices, profile, rediscovery: given } = choices;
  requireWithin('rediscovery.tokens', given?.tokens ?? 0, 1e8);
  requireWithin('rediscovery.calls', given?.calls ?? 0, 1e7);
  const model = choices.model && canonicalModel(choices.model);
  const moved = movedWorkload(trace, choices, recorded);
  const measured = known ?? calibrate(moved, profile, trace.calls, choices.control);
  const { likely } = measured.range;
  const rediscovery = given ?? likely;
  // Only what the history shows can be taken out of it, however much is assumed from here on.
  const shown = {
    tokens: Math.min(likely.tokens, rediscovery.tokens),
    calls: Math.min(likely.calls, rediscovery.calls),
  };
  const assumptions = { ...measured.assumptions, rediscovery };
  const offsetOf = sessionOffsets(trace);
  return {
    workload: removeRediscovery(moved, shown),
    calibration: given ? { ...measured, assumptions, range: fixedRange(given), given: true } : measured,
    profile,
    prices,
    cache: model ? cacheAfterMove({ workload: recorded, profile, cache: {} }, model) : {},
    model: choices.onlyFrom ? undefined : model,
    mainModel: choices.model ?? busiestModel(trace),
    startDays: rollup(
      recorded.threads,
      (threads) =>
        min(threads, ({ start, recorded: thread }) =>
          utcDayOf(trace.calls.time[start] && trace.calls.time[start] - (thread ? offsetOf(thread) : 0)),
        ) ?? 0,
      ({ session }) => session,
    ),
  };
}

/** The limit that the latest session had on the work's model, or for work on several, the roomiest. */
export function mainLimit({ workload, profile, prices, model, startDays }: Work): number {
  const { steps, threads, models } = workload;
  const onModel = threads.filter(
    ({ subagent, end }) => !subagent && (model === undefined || models[steps.model[end - 1]].model === model),
  );
  const latest =
    startDays && model !== undefined ? greatest(onModel, ({ session }) => startDays.get(session)) : undefined;
  const used = new Set(
    (latest ? [latest] : onModel.length > 0 ? onModel : threads).map(({ end }) => models[steps.model[end - 1]]),
  );
  return max(used, (one) => limitOf(one, prices, profile)) ?? limitOf({ model: model ?? '' }, prices, profile);
}

/** The limit that the client logged for a model, or else the roomiest that its contexts show. */
export function roomiestLimit(
  models: readonly WorkModel[],
  model: string,
  { prices, profile }: Pick<Work, 'prices' | 'profile'>,
): number {
  const logged = models.filter((one) => one.model === model);
  return max(logged, (one) => limitOf(one, prices, profile)) ?? limitOf({ model }, prices, profile);
}
