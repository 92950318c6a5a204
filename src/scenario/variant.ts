import { sum } from 'd3-array';
import { fixedRange } from '../core/calibrate/rediscovery.js';
import { mainLimit } from '../core/plan/sweep.js';
import { asRecorded } from '../core/replay/policies/as-recorded.js';
import { summarise } from '../core/replay/policies/summarise.js';
import { checkWindow, resolveWindow, TYPICAL_WORK, triggerOf } from '../core/replay/profile.js';
import { requireKnown } from '../core/replay/replay.js';
import type { ReplayRules } from '../core/replay/rules.js';
import type { Bill } from '../core/replay/tally.js';
import { canonicalModel } from '../pricing/model-id.js';
import { ratesAt } from '../pricing/model-price.js';
import type { PriceOverrides } from '../pricing/overrides.js';
import { PriceList } from '../pricing/price-list.js';
import { noTokens, usdOf } from '../pricing/tokens.js';
import { InputError } from '../support/errors.js';
import type { Configured } from './configure.js';
import { ValueError } from './language/expression.js';
import { overridesOf } from './language/prices.js';
import type { PolicyKeys, ScenarioKeys } from './language/schema.js';
import { type KeyPath, mistakeAt, type PlaceOf } from './language/validate.js';
import { type Assume, policiesOf, policyModels } from './policies.js';
import { search } from './search.js';
import { setupOf } from './setup.js';
import { givenRediscovery, type ScenarioWork, type WorkCache } from './work.js';

/** Dollars for what tokens don't show. */
export interface Extras {
  penalty: number;
  waiting: number;
}

/** A variant that is ready to replay. */
export interface Variant {
  config: ScenarioKeys;
  work: ScenarioWork;
  rules: ReplayRules;
  priceOverrides: PriceOverrides;
  limitTokens: number;
  /** Missing when nothing summarises on size. */
  window?: number;
  trigger?: number;
  /** The defaults that stand in for keys which the scenario leaves out. */
  assumed: Map<string, string>;
  extrasOf(counts: Pick<Bill, 'compactions' | 'droppedShares' | 'waitSeconds'>): Extras;
  /** Where policies have the client's default window behind them: the variant with that window alone. */
  withoutPolicies?: ReplayRules;
  /** The same variant at its best window. */
  atBestWindow(): ReplayRules;
}

/** Gives a fault in a value the place of the key that holds it. */
async function blaming<Result>(placeOf: PlaceOf, path: KeyPath, action: () => Result): Promise<Awaited<Result>> {
  try {
    return await action();
  } catch (error) {
    if (!(error instanceof ValueError || error instanceof InputError)) throw error;
    throw mistakeAt(placeOf, path, error.message);
  }
}

function extrasFor({ costs = {} }: ScenarioKeys, work: ScenarioWork, prices: PriceList): Variant['extrasOf'] {
  const price = costs.tokensPerCompaction ? prices.priceOf({ model: work.model }) : undefined;
  const tokensUsd = price ? usdOf({ ...noTokens(), input: costs.tokensPerCompaction ?? 0 }, ratesAt(price, 0)) : 0;
  return ({ compactions, droppedShares, waitSeconds }) => ({
    penalty: (compactions + droppedShares) * ((costs.perCompaction ?? 0) + tokensUsd),
    waiting: (waitSeconds / 3600) * (costs.perHourWaiting ?? 0),
  });
}

function requirePriced({ config, placeOf }: Configured, prices: PriceList): void {
  const { model, compaction, workload, policy } = config;
  const named: [KeyPath, unknown][] = [
    [['model'], model],
    [['compaction', 'model'], compaction?.model],
    [['workload', 'subagents', 'model'], workload?.subagents?.model],

    ...(typeof policy === 'object' ? policyModels(policy) : []),
  ];
  for (const [path, name] of named) {
    if (typeof name === 'string' && !prices.priceOf({ model: name }))
      throw mistakeAt(placeOf, path, `${name} has no price. Check its name, or give its rates under prices.models`);
  }
}

export async function buildVariant(configured: Configured, cache: WorkCache): Promise<Variant> {
  const { config, placeOf } = configured;
  const assumed = new Map<string, string>();
  const assume: Assume = (key, given, fallback, show) => {
    if (given === undefined) assumed.set(key, show(fallback));
    return given ?? fallback;
  };
  const work = await blaming(placeOf, ['workload'], () => cache.workFor(config));
  const { workload, profile } = work;
  const priceOverrides = overridesOf(config.prices, work.skipped ? config.model : work.model);
  const prices = new PriceList(priceOverrides);
  requirePriced(configured, prices);
  for (const key of work.skipped ? [] : (['start', 'growth', 'output', 'gap'] as const)) {
    assume(
      `workload.${key}`,
      config.workload?.[key],
      TYPICAL_WORK.main[key],
      (value) => `${value}${key === 'gap' ? ' s' : ''}`,
    );
  }
  const plain = await blaming(placeOf, ['cache'], () => setupOf(config, work, prices, assume));
  const limitTokens = mainLimit({ workload, rules: plain });
  const extrasOf = extrasFor(config, work, prices);

  const policy: PolicyKeys = typeof config.policy === 'string' ? { window: 'none' } : (config.policy ?? {});
  const bare = policy.trigger !== undefined;
  const wanted = policy.trigger ?? policy.window ?? 'auto';
  const sizePath = ['policy', bare ? 'trigger' : 'window'];
  const roomy = Math.min(
    limitTokens,
    (profile.defaultLandings ?? 0) * (plain.assumptions.landingTokens ?? 0) + profile.reserveTokens,
  );
  const fixed =
    wanted === 'auto'
      ? Math.max(resolveWindow(wanted, profile, limitTokens, canonicalModel(work.model)), roomy)
      : typeof wanted === 'number'
        ? wanted
        : undefined;
  if (typeof wanted === 'number' && !bare) await blaming(placeOf, sizePath, () => checkWindow(wanted, profile));
  const others =
    config.policy === 'recorded'
      ? [asRecorded('estimate')]
      : policiesOf(policy, {
          rules: plain,
          workload,
          window: fixed,
          assume,
          builtIn: (kind) => (config.policy === 'keep' ? undefined : kind.builtInto?.(profile)),
        });
  const unsized = { ...plain, policies: others };
  for (const { name, needs = [] } of others) {
    for (const need of needs)
      await blaming(placeOf, ['policy', name], () => requireKnown(workload, need, 'this policy'));
    if (needs.includes('turns') && !work.skipped)
      assume('workload.turn', config.workload?.turn, TYPICAL_WORK.main.turn, (calls) => `${calls} calls`);
  }

  const find = (goal: 'best' | 'cheapest', bounds = policy.search): number => {
    const levels =
      goal === 'cheapest' || givenRediscovery(config)
        ? fixedRange(plain.assumptions.rediscovery)
        : work.calibration.range;
    const costOf = (bill: Bill): number => bill.usd + sum(Object.values(extrasOf(bill)));
    return search({ workload, rules: unsized, limitTokens, levels, bounds, bare, costOf })[goal];
  };
  const sized = (size: number): ReplayRules => ({
    ...unsized,
    policies: [...others, summarise(bare ? { trigger: size } : { window: size })],
  });
  const size =
    wanted === 'best' || wanted === 'cheapest'
      ? await blaming(placeOf, ['policy', 'search'], () => find(wanted))
      : fixed;
  return {
    config,
    work,
    rules: size === undefined ? unsized : sized(size),
    priceOverrides,
    limitTokens,
    window: size === undefined ? undefined : size + (bare ? profile.reserveTokens : 0),
    trigger:
      size === undefined ? undefined : bare ? Math.min(size, limitTokens) : triggerOf(profile, size, limitTokens),
    assumed,
    extrasOf,
    withoutPolicies:
      wanted === 'auto' && size !== undefined && others.length > 0
        ? { ...plain, policies: [summarise({ window: size })] }
        : undefined,
    atBestWindow: () => sized(find('best')),
  };
}
