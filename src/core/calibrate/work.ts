import { greatest, rollups, sum } from 'd3-array';
import type { Prices } from '../../pricing/billing.js';
import { canonicalModel, isClaude } from '../../pricing/model-id.js';
import { InputError, requireWithin } from '../../support/errors.js';
import { providerCache, TTL_SECONDS, TTLS, type Ttl, ttlCache } from '../replay/cache.js';
import type { Profile, Rediscovery } from '../replay/profile.js';
import { requireKnown } from '../replay/replay.js';
import type { ReplayRules } from '../replay/rules.js';
import { isConversation, type Trace } from '../trace/trace.js';
import { recordedWorkload } from '../workload/from-trace.js';
import { removeRediscovery } from '../workload/remove-rediscovery.js';
import { retarget } from '../workload/retarget.js';
import { type Workload, withCopies } from '../workload/workload.js';
import { type Calibration, calibrate } from './calibrate.js';
import { fixedRange } from './rediscovery.js';

export interface ReplayChoices {
  /** Replay on this model, in place of the recorded ones. */
  model?: string;
  prices: Prices;
  profile: Profile;
  /** In place of the measured range. */
  rediscovery?: Rediscovery;
  /** The main thread's, in place of the recorded one. */
  ttl?: Ttl;
}

/** A history made ready to replay: its work, and what its compactions were measured to cost. */
export interface CalibratedWork {
  workload: Workload;
  calibration: Calibration;
  rules: ReplayRules;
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

function withEstimatedOutput(recorded: Workload, { calls }: Trace): Workload {
  if (!calls.unloggedOutput.some((tokens) => tokens > 0)) return recorded;
  const workload = withCopies(recorded, 'output');
  for (let row = 0; row < calls.output.length; row++) workload.steps.output[row] += calls.unloggedOutput[row];
  return workload;
}

/** Work that moves to another provider takes on that provider's cache. */
function cacheAfterMove(recorded: Workload, profile: Profile, model: string | undefined): ReplayRules['cache'] {
  const movesProvider = model !== undefined && recorded.models.every((one) => isClaude(one.model) !== isClaude(model));
  const isKnown = model !== undefined && /^(claude-|gpt|o\d|gemini)/.test(model);
  const rule = movesProvider && isKnown ? providerCache(model, profile.usualCache) : undefined;
  return { main: rule, subagent: rule };
}

export function withTtl(rules: ReplayRules, ttl: Ttl | undefined): ReplayRules {
  return ttl ? { ...rules, cache: { ...rules.cache, main: ttlCache(TTL_SECONDS[ttl]) } } : rules;
}

export function study(trace: Trace, options: ReplayChoices, recorded = recordedWorkload(trace)): CalibratedWork {
  const { prices, profile, ttl } = options;
  requireWithin('rediscovery.tokens', options.rediscovery?.tokens ?? 0, 1e8);
  requireWithin('rediscovery.calls', options.rediscovery?.calls ?? 0, 1e7);
  if (ttl !== undefined && !TTLS.includes(ttl)) throw new InputError(`The TTL ${ttl} is not known. Use 5m or 1h.`);

  const complete = withEstimatedOutput(recorded, trace);
  const moved = options.model ? retarget(complete, options.model, prices) : complete;
  const measured = calibrate(moved, profile, trace.calls.tools);
  const { likely } = measured.range;
  const { rediscovery = likely } = options;
  // Only what the history shows can be taken out of it, however much is assumed from here on.
  const shown = {
    tokens: Math.min(likely.tokens, rediscovery.tokens),
    calls: Math.min(likely.calls, rediscovery.calls),
  };
  const assumptions = { ...measured.assumptions, rediscovery };
  const calibration = options.rediscovery
    ? { ...measured, assumptions, range: fixedRange(rediscovery), given: true }
    : measured;
  if (options.ttl) requireKnown(recorded, 'gaps', 'Changing the TTL');
  const cache = cacheAfterMove(recorded, profile, options.model && canonicalModel(options.model));
  const rules = { profile, prices, assumptions, policies: [], cache };
  return { workload: removeRediscovery(moved, shown), calibration, rules: withTtl(rules, options.ttl) };
}
