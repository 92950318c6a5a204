import { CUSTOM_MODEL, canonicalModel } from '../../pricing/model-id.js';
import { InputError } from '../../support/errors.js';
import type { Work } from '../calibrate/work.js';
import { cacheAfterMove, mainLimit } from '../calibrate/work.js';
import type { CacheRule } from '../replay/cache.js';
import {
  cacheMakerOf,
  FADING_CACHE,
  lifetimeSeconds,
  NO_CACHE,
  providerCache,
  recordedRule,
  TTL_SECONDS,
  ttlCache,
} from '../replay/cache.js';
import { asRecorded } from '../replay/policies/as-recorded.js';
import { clientIdle } from '../replay/policies/idle.js';
import { CLIENT_WARMING } from '../replay/policies/keep-warm.js';
import type { PolicySurroundings } from '../replay/policies/kind.js';
import { optionsOf } from '../replay/policies/kind.js';
import type { Assumptions, Policy } from '../replay/policy.js';
import { replay, requireKnown } from '../replay/replay.js';
import type { ReplayRules } from '../replay/rules.js';
import type { Bill } from '../replay/tally.js';
import { firedWhenIdle } from '../trace/idle.js';
import type { Trace } from '../trace/trace.js';
import { withoutMisses } from '../workload/avoid-misses.js';
import { withContext } from '../workload/fixed-context.js';
import { withHalfLeftOpen } from '../workload/left-open.js';
import { moveWork, retarget, withAgentModels, withFastRates, withSubagentModel } from '../workload/retarget.js';
import { withScaledSources } from '../workload/scale-sources.js';
import type { Workload } from '../workload/workload.js';
import type { Config, Lifetime } from './config.js';
import { profileUnder } from './config.js';

/** Work under a config, ready for the engine. It is not a `Work`, so a config can't be applied to it again. */
export interface Setup {
  workload: Workload;
  rules: ReplayRules;
}

function cacheRuleOf(lifetime: Lifetime, work: Work, model: string): CacheRule {
  if (lifetime === 'none') return NO_CACHE;
  requireKnown(work.workload, 'gaps', 'Changing the TTL');
  if (lifetime === 'fading') return FADING_CACHE;
  const seconds = typeof lifetime === 'number' ? lifetime : TTL_SECONDS[lifetime];
  if (!(seconds > 0)) throw new InputError(`The TTL ${lifetime} is not known. Use 5m, 1h or a number of seconds.`);
  const { usualCache } = work.profile;
  // Only Anthropic's cache prices a write by how long it lasts.
  return model === CUSTOM_MODEL || (cacheMakerOf(model) ?? usualCache) === 'anthropic'
    ? ttlCache(seconds)
    : ttlCache(seconds, providerCache(model, usualCache).writes);
}

function workloadUnder(work: Work, config: Config, around: Pick<Work, 'profile' | 'prices'>): Workload {
  const { model, limitTokens, subagentModel, forcesSubagentModel = false, fast, context } = config;
  let { workload } = work;
  if (context?.scale) workload = withScaledSources(workload, context.scale);
  if (context?.defersTools) workload = withoutMisses(workload, ({ through }) => through === 'server tools');
  if (model !== undefined && canonicalModel(model) !== work.model)
    workload = retarget(workload, model, around, limitTokens);
  if (subagentModel !== undefined) workload = withSubagentModel(workload, subagentModel, around, forcesSubagentModel);
  if (config.modelsByAgentType && !(forcesSubagentModel && subagentModel))
    workload = withAgentModels(workload, config.modelsByAgentType, around);
  const reachesAll = around.profile.fastReaches === 'every thread';
  if (fast)
    workload = withFastRates(
      workload,
      around.prices,
      ({ subagent, recorded }) => reachesAll || !(subagent || recorded?.headless),
    );
  if (context) workload = withContext(workload, context, around.profile);
  if (config.leavesHalfOpen) workload = withHalfLeftOpen(workload, around.profile);
  return withOtherWindows(workload, config);
}

/** Marks the calls that the config's main window doesn't govern with the window that does. */
function withOtherWindows(workload: Workload, config: Config): Workload {
  const { model, windowModel, otherWindows = {}, projectWindows = [] } = config;
  const main = windowModel && canonicalModel(model ?? windowModel);
  const models = workload.models.map((one) =>
    main === undefined || one.model === main ? one : { ...one, window: otherWindows[one.model] ?? ('auto' as const) },
  );
  if (projectWindows.length === 0) return { ...workload, models };
  return moveWork({ ...workload, models }, (place, from) => {
    const project = 'start' in place ? place.recorded?.project : undefined;
    const set = projectWindows.find((one) => one.project === project && one.model === from.model);
    return set ? { ...from, window: set.window } : from;
  });
}

/** What the defaults of a policy's options may depend on. */
export function surroundingsOf({ workload: { steps, threads }, rules }: Setup): PolicySurroundings {
  const cache = rules.cache?.main ?? recordedRule(steps.flags[threads.findLast((one) => !one.subagent)?.start ?? 0]);
  return { profile: rules.profile, cacheSeconds: lifetimeSeconds(cache) };
}

/** The config's policies, and then what the client does unasked. */
function policiesUnder({ policies = [], window, idle }: Config, setup: Setup): Policy[] {
  if (window === 'recorded') return [asRecorded('estimate')];
  const { profile } = setup.rules;
  const whenIdle = idle === 'off' || window === 'none' ? undefined : clientIdle(profile, idle);
  return [
    ...policies.map((one) => ('name' in one ? one : one.kind.create(optionsOf(one, surroundingsOf(setup))))),
    ...(profile.warming ? [CLIENT_WARMING] : []),
    ...(whenIdle ? [whenIdle] : []),
  ];
}

function assumptionsUnder({ calibration }: Work, { compaction, context }: Config): Assumptions {
  const assumptions = { ...calibration.assumptions, ...compaction };
  const multiple = context?.scale?.summaries ?? 1;
  const { summaryOutput, summaryTokens } = assumptions;
  return { ...assumptions, summaryOutput: summaryOutput * multiple, summaryTokens: summaryTokens * multiple };
}

/** Applies a config to untouched work. To change a config, merge another into it first. */
export function configure(work: Work, config: Config): Setup {
  const { window = 'auto', trigger, ttl, subagentTtl, missRate, prices = work.prices } = config;
  const profile = profileUnder(work.profile, config);
  const model = canonicalModel(config.model ?? work.mainModel);
  const usualCache = config.model === undefined ? work.cache : cacheAfterMove(work, model);
  const workload = workloadUnder(work, config, { profile, prices });
  const rules: ReplayRules = {
    profile,
    prices,
    assumptions: assumptionsUnder(work, config),
    policies: [],
    cache: {
      main: ttl === undefined ? usualCache.main : cacheRuleOf(ttl, work, model),
      subagent: subagentTtl === undefined ? usualCache.subagent : cacheRuleOf(subagentTtl, work, model),
      missRate,
    },
    window: window === 'none' || window === 'recorded' ? undefined : window,
    trigger,
  };
  return { workload, rules: { ...rules, policies: policiesUnder(config, { workload, rules }) } };
}

/** What some work costs under a config. */
export function billFor(work: Work, config: Config): Bill {
  const { workload, rules } = configure(work, config);
  return replay(workload, rules);
}

/** Idle compaction counts only if the history shows that its client did that. */
export function idleAsRecorded({ calls, threads }: Trace): Config {
  const wasIdle = threads.some((thread) => thread.compactions.some((one) => firedWhenIdle(calls, thread, one)));
  return wasIdle ? {} : { idle: 'off' };
}

/** The main model's context limit under a config. */
export function limitUnder(work: Work, { workload, rules: { profile, prices } }: Setup): number {
  return mainLimit({ ...work, workload, profile, prices });
}
