import { canonicalModel } from '../../pricing/model-id.js';
import { InputError } from '../../support/errors.js';
import type { CalibratedWork } from '../calibrate/work.js';
import { type Config, profileUnder } from '../config.js';
import { type CacheRule, NO_CACHE, TTL_SECONDS, TTLS, ttlCache } from '../replay/cache.js';
import { clientIdle } from '../replay/policies/idle.js';
import { CLIENT_WARMING } from '../replay/policies/keep-warm.js';
import { requireKnown } from '../replay/replay.js';
import { firedWhenIdle } from '../trace/idle.js';
import type { Trace } from '../trace/trace.js';
import { withContext } from '../workload/fixed-context.js';
import { retarget, withFastRates, withSubagentModel } from '../workload/retarget.js';
import type { Workload } from '../workload/workload.js';

function cacheRuleOf(ttl: Config['ttl'], usual: CacheRule | undefined, workload: Workload): CacheRule | undefined {
  if (ttl === undefined || ttl === 'none') return ttl ? NO_CACHE : usual;
  if (!TTLS.includes(ttl)) throw new InputError(`The TTL ${ttl} is not known. Use 5m or 1h.`);
  requireKnown(workload, 'gaps', 'Changing the TTL');
  return ttlCache(TTL_SECONDS[ttl]);
}

function workloadUnder({ workload: original, rules, model: own }: CalibratedWork, config: Config): Workload {
  const { model, limitTokens, subagentModel, forcesSubagentModel = false, fast, context } = config;
  let workload = original;
  if (model !== undefined && canonicalModel(model) !== own) workload = retarget(workload, model, rules, limitTokens);
  if (subagentModel !== undefined) workload = withSubagentModel(workload, subagentModel, rules, forcesSubagentModel);
  const reachesAll = rules.profile.fastReaches === 'every thread';
  if (fast)
    workload = withFastRates(
      workload,
      rules.prices,
      ({ subagent, recorded }) => reachesAll || !(subagent || recorded?.headless),
    );
  return context ? withContext(workload, context, rules.profile) : workload;
}

/** The work and its rules under everything in a config but its window, which is the one thing that is swept. */
export function configure(work: CalibratedWork, config: Config): CalibratedWork {
  const { rules } = work;
  const idle = config.idle === 'off' || config.window === 'none' ? undefined : clientIdle(rules.profile, config.idle);
  const warming = rules.profile.warming && !rules.policies.includes(CLIENT_WARMING) ? [CLIENT_WARMING] : [];
  const model = config.model === undefined ? work.model : canonicalModel(config.model);
  return {
    ...work,
    model,
    workload: workloadUnder(work, config),
    rules: {
      ...rules,
      profile: profileUnder(rules.profile, config),
      policies: [...rules.policies, ...warming, ...(idle ? [idle] : [])],
      windowModel: rules.windowModel && model,
      cache: {
        missRate: rules.cache?.missRate,
        main: cacheRuleOf(config.ttl, rules.cache?.main, work.workload),
        subagent: cacheRuleOf(config.subagentTtl, rules.cache?.subagent, work.workload),
      },
    },
  };
}

/** The work with idle compaction only if its history shows that its client did that. */
export function asItWasSet(work: CalibratedWork, { calls, threads }: Trace): CalibratedWork {
  const wasIdle = threads.some((thread) => thread.compactions.some((one) => firedWhenIdle(calls, thread, one)));
  return configure(work, { idle: wasIdle ? undefined : 'off' });
}
