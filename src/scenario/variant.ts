import { sort } from 'd3-array';
import { fixedRange } from '../core/calibrate/rediscovery.js';
import type { Config, ContextChange } from '../core/config/config.js';
import { mergeConfigs } from '../core/config/config.js';
import type { Setup } from '../core/config/configure.js';
import { configure, limitUnder, surroundingsOf } from '../core/config/configure.js';
import { POLICY_KINDS } from '../core/replay/policies/index.js';
import { optionsOf } from '../core/replay/policies/kind.js';
import { checkWindow, TYPICAL_WORK, triggerOf } from '../core/replay/profile.js';
import { requireKnown } from '../core/replay/replay.js';
import type { CounterPrices } from '../core/replay/tally.js';
import { mostRemovableTokens } from '../core/workload/fixed-context.js';
import type { SourceScale } from '../core/workload/scale-sources.js';
import type { Prices } from '../pricing/billing.js';
import { canonicalModel } from '../pricing/model-id.js';
import { ratesAt } from '../pricing/model-price.js';
import type { PriceOverrides } from '../pricing/overrides.js';
import { PriceList } from '../pricing/price-list.js';
import { tokensIn } from '../pricing/text-size.js';
import { noTokens, usdOf } from '../pricing/tokens.js';
import { InputError } from '../support/errors.js';
import { formatTokens, formatWindow } from '../support/format.js';
import type { Assume } from './assumptions.js';
import { assumptionsOf, describeCache } from './assumptions.js';
import type { ReadVariant } from './configure.js';
import { ValueError } from './language/expression.js';
import { overridesOf } from './language/prices.js';
import type { PolicyKeys, ScenarioKeys } from './language/schema.js';
import { type KeyPath, mistakeAt, type PlaceOf } from './language/validate.js';
import { assumeDefaults, builtInPolicies, namedPolicies, policyModels } from './policies.js';
import { scaleOf } from './scale.js';
import { searchSize } from './search.js';
import { givenRediscovery, type ScenarioWork, type WorkCache } from './work.js';

/** A variant that is ready to replay. */
export interface Variant extends ReadVariant, Setup {
  work: ScenarioWork;
  /** What its keys and files come to. */
  config: Config;
  priceOverrides: PriceOverrides;
  limitTokens: number;
  /** Missing when nothing summarises on size. */
  window?: number;
  trigger?: number;
  /** The defaults that stand in for keys which the scenario leaves out. */
  assumed: Map<string, string>;
  counterUsd: CounterPrices;
  /** Its window or trigger was found by a search. */
  isSearched: boolean;
  /** It names policies, and has the client's default window behind them. */
  hasWindowBehindPolicies: boolean;
  /** The best size to compact at, as a change to its config. */
  bestSize(): { window: number } | { trigger: number };
}

/** Gives a fault in a value the place of the key that holds it. */
async function atKey<Result>(placeOf: PlaceOf, path: KeyPath, action: () => Result): Promise<Awaited<Result>> {
  try {
    return await action();
  } catch (error) {
    if (!(error instanceof ValueError || error instanceof InputError)) throw error;
    throw mistakeAt(placeOf, path, error.message);
  }
}

function counterPrices({ costs = {} }: ScenarioKeys, model: string, prices: Prices): CounterPrices {
  const price = costs.tokensPerCompaction ? prices.priceOf({ model }) : undefined;
  const tokensUsd = price ? usdOf({ ...noTokens(), input: costs.tokensPerCompaction ?? 0 }, ratesAt(price, 0)) : 0;
  const penalty = (costs.perCompaction ?? 0) + tokensUsd;
  return { compactions: penalty, droppedShares: penalty, waitSeconds: (costs.perHourWaiting ?? 0) / 3600 };
}

function requirePriced({ keys, placeOf }: ReadVariant, prices: Prices): void {
  const { model, subagentModel, compaction, workload, policy } = keys;
  const named: [KeyPath, unknown][] = [
    [['model'], model],
    [['subagentModel'], subagentModel],
    [['compaction', 'model'], compaction?.model],
    [['workload', 'subagents', 'model'], workload?.subagents?.model],
    ...(typeof policy === 'object' ? policyModels(policy) : []),
  ];
  for (const [path, name] of named) {
    if (typeof name === 'string' && !prices.priceOf({ model: name }))
      throw mistakeAt(placeOf, path, `${name} has no price. Check its name, or give its rates under prices.models`);
  }
}

/** What files have grown by since the traces were recorded is added to every context. */
function contextChange(
  { keys: { context = {} }, agent }: ReadVariant,
  work: ScenarioWork,
  assume: Assume,
  scale: SourceScale | undefined,
): ContextChange | undefined {
  const tokensOf = (bytes: number): number => tokensIn(bytes, 'text', canonicalModel(work.mainModel));
  const grown = (bytes: number | undefined, recorded: number): number =>
    bytes === undefined ? 0 : tokensOf(bytes - recorded);
  /** No more can be cut than there is. Where neither files nor logs show how much that is, there is still a most. */
  const asked = (key: 'instructionTokens' | 'skillTokens', bytes: number | undefined): number => {
    const { [key]: tokens = 0 } = context;
    const isUnknown = bytes === undefined && work.recorded !== undefined;
    const most = isUnknown ? mostRemovableTokens(work.workload) : tokensOf(bytes ?? Infinity);
    const reason = isUnknown ? 'the most that could be there' : 'which is all that there is';
    if (tokens < -most) return assume(`context.${key}`, undefined, -most, () => `-${formatTokens(most)}, ${reason}`);
    if (tokens >= 0 || !isUnknown) return tokens;
    return assume(`context.${key}`, undefined, tokens, () => "is there to cut, which these logs don't show");
  };
  const { instructionBytes = 0, mostBytes } = work.recorded ?? {};
  const change = {
    instructionTokens:
      asked('instructionTokens', agent.instructionBytes ?? (mostBytes?.instructions || undefined)) +
      grown(agent.instructionBytes, context.recordedBytes ?? instructionBytes),
    skillTokens:
      asked(
        'skillTokens',
        mostBytes?.skills
          ? mostBytes.skills + Math.max(0, (agent.skillBytes ?? 0) - (context.recordedSkillBytes ?? 0))
          : undefined,
      ) + grown(agent.skillBytes, context.recordedSkillBytes ?? 0),
    toolTokens: context.toolTokens ?? 0,
    withoutParts: agent.config.context?.withoutParts,
  };
  if (!scale) return Object.values(change).some(Boolean) ? change : undefined;
  assume('context.scale', undefined, '', () => 'changes no calls, so the agent never asks again for what was cut');
  return { ...change, scale };
}

/** All of a variant's config but its window and policies, which depend on the model's limit under the rest. */
function configOf(
  read: ReadVariant,
  work: ScenarioWork,
  prices: Prices,
  assume: Assume,
  scale: SourceScale | undefined,
): Config {
  const { keys, agent } = read;
  const inForce = work.recorded?.inForce;
  const { ttl, missRate, subagentTtl = ttl === 'none' ? ttl : undefined } = keys.cache ?? {};
  for (const key of work.recorded ? [] : (['start', 'growth', 'output', 'gap'] as const))
    assume(
      `workload.${key}`,
      keys.workload?.[key],
      TYPICAL_WORK.main[key],
      (value) => `${value}${key === 'gap' ? ' s' : ''}`,
    );
  if (ttl === undefined && work.cache.main) assume('cache.ttl', undefined, work.cache.main, describeCache);
  return {
    ...inForce,
    ...agent.config,
    subagentModel: keys.subagentModel ?? inForce?.subagentModel,
    context: contextChange(read, work, assume, scale),
    ttl: ttl ?? inForce?.ttl,
    subagentTtl: subagentTtl ?? inForce?.subagentTtl,
    missRate,
    compaction: assumptionsOf(keys, work, assume),
    prices,
    ...(typeof keys.policy === 'object' && 'idle' in keys.policy && { idle: 'off' }),
  };
}

export async function buildVariant(read: ReadVariant, cache: WorkCache): Promise<Variant> {
  const { keys, placeOf, agent } = read;
  const assumed = new Map<string, string>();
  const assume: Assume = (key, value, fallback, show) => {
    if (value === undefined) assumed.set(key, show(fallback));
    return value ?? fallback;
  };
  const measured = await atKey(placeOf, ['workload'], () => cache.workFor(keys, agent.config.limitTokens));
  const rediscovery = givenRediscovery(keys);
  const work = rediscovery
    ? { ...measured, calibration: { ...measured.calibration, range: fixedRange(rediscovery) } }
    : measured;
  const priceOverrides = overridesOf(keys.prices, work.recorded ? keys.model : work.mainModel);
  const prices = new PriceList(priceOverrides);
  requirePriced(read, prices);
  const scale = keys.context?.scale && scaleOf(read, await cache.traceWithSources(keys));
  const base = configOf(read, work, prices, assume, scale);
  const plain = await atKey(placeOf, ['cache'], () => configure(work, base));
  const { profile, assumptions } = plain.rules;
  const limitTokens = limitUnder(work, plain);

  const policy: PolicyKeys = typeof keys.policy === 'string' ? { window: 'none' } : (keys.policy ?? {});
  const isTrigger = policy.trigger !== undefined;
  const given = policy.trigger ?? policy.window;
  const inForce = given === undefined ? work.recorded?.inForce?.window : undefined;
  const wanted = given ?? inForce ?? 'auto';
  const usual = profile.defaultWindow(limitTokens, canonicalModel(work.mainModel));
  const roomy = Math.min(
    limitTokens,
    (profile.defaultLandings ?? 0) * (assumptions.landingTokens ?? 0) + profile.reserveTokens,
  );
  const fixed = wanted === 'auto' ? Math.max(usual, roomy) : typeof wanted === 'number' ? wanted : undefined;
  if (wanted === 'auto')
    assume('policy.window', policy.window, 'auto', () => `${formatWindow(fixed ?? usual)}, the client's default`);
  else if (inForce !== undefined)
    assume('policy.window', undefined, inForce, (window) => `${formatWindow(window)}, as in force`);
  else if (fixed !== undefined && !isTrigger)
    await atKey(placeOf, ['policy', 'window'], () => checkWindow(fixed, profile));

  const around = surroundingsOf(plain);
  const chosen = [
    ...namedPolicies(policy, fixed),
    ...(typeof keys.policy === 'string' ? [] : builtInPolicies(policy, profile)),
  ];
  const policies = sort(chosen, ({ kind }) => POLICY_KINDS.indexOf(kind)).map((one) =>
    one.kind.create(optionsOf(one, around)),
  );
  assumeDefaults(policy, around, assume);
  for (const { name, needs = [] } of policies) {
    for (const need of needs)
      await atKey(placeOf, ['policy', name], () => requireKnown(work.workload, need, 'this policy'));
    if (needs.includes('turns') && !work.recorded)
      assume('workload.turn', keys.workload?.turn, TYPICAL_WORK.main.turn, (calls) => `${calls} calls`);
  }

  // A window that the scenario sets is for every model.
  const unsized: Config = {
    ...base,
    policies,
    ...(inForce === undefined && { windowModel: agent.config.windowModel }),
    ...(wanted === 'none' && { idle: 'off' }),
  };
  const counterUsd = counterPrices(keys, work.mainModel, prices);
  const find = (goal: 'best' | 'cheapest'): number =>
    searchSize(work, unsized, goal, { isTrigger, limitTokens, bounds: policy.search, counterUsd });
  const sized = (size: number): { window: number } | { trigger: number } =>
    isTrigger ? { trigger: size } : { window: size };
  const size =
    wanted === 'best' || wanted === 'cheapest' ? await atKey(placeOf, ['policy', 'search'], () => find(wanted)) : fixed;
  const config = mergeConfigs<Config>(
    unsized,
    size === undefined
      ? { window: keys.policy === 'recorded' ? 'recorded' : 'none' }
      : wanted === 'auto' && size === usual
        ? { window: 'auto' }
        : sized(size),
  );
  return {
    ...read,
    ...configure(work, config),
    work,
    config,
    priceOverrides,
    limitTokens,
    window: size === undefined ? undefined : size + (isTrigger ? profile.reserveTokens : 0),
    trigger:
      size === undefined ? undefined : isTrigger ? Math.min(size, limitTokens) : triggerOf(profile, size, limitTokens),
    assumed,
    counterUsd,
    isSearched: wanted === 'best' || wanted === 'cheapest',
    hasWindowBehindPolicies: (wanted === 'auto' || inForce !== undefined) && policies.length > 0,
    bestSize: () => sized(find('best')),
  };
}
