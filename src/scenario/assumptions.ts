import type { Measure } from '../core/calibrate/calibrate.js';
import type { Work } from '../core/calibrate/work.js';
import { type CacheRule, FADING_CACHE, lifetimeSeconds, NO_CACHE } from '../core/replay/cache.js';
import type { Assumptions } from '../core/replay/policy.js';
import { canonicalModel } from '../pricing/model-id.js';
import { formatSeconds, formatTokens, plural } from '../support/format.js';
import type { ScenarioKeys } from './language/schema.js';
import { givenRediscovery } from './work.js';

export function describeCache(rule: CacheRule | undefined): string {
  if (!rule) return 'as recorded';
  return rule === NO_CACHE ? 'none' : rule === FADING_CACHE ? 'fading' : formatSeconds(lifetimeSeconds(rule));
}

/** Gives a value, and notes it as assumed when it is the default. */
export type Assume = <Value>(
  key: string,
  given: Value | undefined,
  fallback: Value,
  show: (value: Value) => string,
) => Value;

/** What a compaction is taken to cost: as the keys say, else as it was measured, else the default. */
export function assumptionsOf(keys: ScenarioKeys, work: Work, assume: Assume): Assumptions {
  const { assumptions, samples } = work.calibration;
  const { summary, landing, cachedPrefix, instruction, keep, model, duration } = keys.compaction ?? {};
  /** A figure measured from the traces is no assumption. */
  const figure = <Value>(
    measure: Measure,
    key: string,
    given: Value | undefined,
    fallback: Value,
    show: (value: Value) => string,
  ): Value => (samples[measure] > 0 ? (given ?? fallback) : assume(`compaction.${key}`, given, fallback, show));
  const wrapper = work.profile.summaryWrapperTokens;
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
      givenRediscovery(keys),
      assumptions.rediscovery,
      ({ tokens, calls }) => `${formatTokens(tokens)} and ${plural(calls, 'call')}`,
    ),
    expiredReadTokens: keys.cache?.sharedPrefix ?? assumptions.expiredReadTokens,
  };
}
