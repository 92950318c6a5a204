import type { Calibration, Measure } from '../core/calibrate/calibrate.js';
import {
  type CacheRule,
  FADING_CACHE,
  lifetimeSeconds,
  NO_CACHE,
  providerCache,
  ttlCache,
} from '../core/replay/cache.js';
import type { Assumptions } from '../core/replay/policy.js';
import { requireKnown } from '../core/replay/replay.js';
import type { ReplayRules } from '../core/replay/rules.js';
import { canonicalModel, isClaude } from '../pricing/model-id.js';
import type { PriceList } from '../pricing/price-list.js';
import { formatSeconds, formatTokens, plural } from '../support/format.js';
import type { ScenarioKeys } from './language/schema.js';
import type { Assume } from './policies.js';
import { CUSTOM_MODEL, givenRediscovery, type ScenarioWork } from './work.js';

export function describeCache(rule: CacheRule | undefined): string {
  if (!rule) return 'as recorded';
  return rule === NO_CACHE ? 'none' : rule === FADING_CACHE ? 'fading' : formatSeconds(lifetimeSeconds(rule));
}

function ruleFor(
  ttl: NonNullable<ScenarioKeys['cache']>['ttl'],
  work: ScenarioWork,
  usual: CacheRule | undefined,
): CacheRule | undefined {
  if (ttl === undefined) return usual;
  if (ttl === 'none') return NO_CACHE;
  requireKnown(work.workload, 'gaps', 'cache.ttl');
  if (ttl === 'fading') return FADING_CACHE;
  // Only Anthropic prices a write by how long it lasts.
  const model = canonicalModel(work.mainModel);
  return isClaude(model) || model === CUSTOM_MODEL
    ? ttlCache(ttl)
    : ttlCache(ttl, providerCache(model, work.rules.profile.usualCache).writes);
}

function assumptionsOf(
  config: ScenarioKeys,
  { assumptions, samples }: Calibration,
  work: ScenarioWork,
  assume: Assume,
): Assumptions {
  const { summary, landing, cachedPrefix, instruction, keep, model, duration } = config.compaction ?? {};
  /** A figure measured from the traces is no assumption. */
  const figure = <Value>(
    measure: Measure,
    key: string,
    given: Value | undefined,
    fallback: Value,
    show: (value: Value) => string,
  ): Value => (samples[measure] > 0 ? (given ?? fallback) : assume(`compaction.${key}`, given, fallback, show));
  const wrapper = work.rules.profile.summaryWrapperTokens;
  const summaryTokens = summary === undefined ? assumptions.summaryTokens : summary + wrapper;
  if (summary === undefined)
    figure('summaryTokens', 'landing', landing, summaryTokens, (tokens) => `the prefix and ${formatTokens(tokens)}`);
  const cached = figure(
    'cachedPrefix',
    'cachedPrefix',
    cachedPrefix,
    assumptions.cachedPrefixTokens.main,
    formatTokens,
  );
  return {
    ...assumptions,
    summaryOutput: figure('summaryOutput', 'summary', summary, assumptions.summaryOutput, formatTokens),
    summaryTokens,
    landingTokens: landing,
    cachedPrefixTokens: { main: cached, subagent: cachedPrefix ?? assumptions.cachedPrefixTokens.subagent },
    instructionTokens: instruction ?? assumptions.instructionTokens,
    summaryModel: model && canonicalModel(model),
    tail: keep ? ('tokens' in keep ? keep : { ofContext: keep.share }) : assumptions.tail,
    seconds: figure('seconds', 'duration', duration, assumptions.seconds, formatSeconds),
    rediscovery: figure(
      'rediscovery',
      'rediscovery',
      givenRediscovery(config),
      assumptions.rediscovery,
      ({ tokens, calls }) => `${formatTokens(tokens)} and ${plural(calls, 'call')}`,
    ),
    expiredReadTokens: config.cache?.sharedPrefix ?? assumptions.expiredReadTokens,
  };
}

/** A variant's cache and assumptions, with no policy yet. */
export function rulesOf(config: ScenarioKeys, work: ScenarioWork, prices: PriceList, assume: Assume): ReplayRules {
  const { ttl, subagentTtl, missRate } = config.cache ?? {};
  const main = ruleFor(ttl, work, work.rules.cache?.main);
  if (ttl === undefined && main) assume('cache.ttl', undefined, main, describeCache);
  return {
    profile: work.rules.profile,
    prices,
    assumptions: assumptionsOf(config, work.calibration, work, assume),
    policies: [],
    cache: { main, subagent: ruleFor(subagentTtl, work, ttl === 'none' ? main : work.rules.cache?.subagent), missRate },
  };
}
