import { range } from 'd3-array';
import { fixedRange } from '../core/calibrate/rediscovery.js';
import { type CalibratedWork, mainLimit } from '../core/calibrate/work.js';
import type { Config, ContextChange } from '../core/config.js';
import { lowest, scored } from '../core/plan/choice/choose.js';
import { curveOf, smoothed } from '../core/plan/choice/curve.js';
import { STEP_TOKENS, typicalWindow, windowGrid } from '../core/plan/choice/windows.js';
import { configure } from '../core/plan/configure.js';
import { evaluate, workableAmong } from '../core/plan/evaluate.js';
import { asRecorded } from '../core/replay/policies/as-recorded.js';
import { summarise } from '../core/replay/policies/summarise.js';
import { checkWindow, TYPICAL_WORK, triggerOf } from '../core/replay/profile.js';
import { requireKnown } from '../core/replay/replay.js';
import { type ReplayRules, withWindow } from '../core/replay/rules.js';
import type { CounterPrices } from '../core/replay/tally.js';
import type { Workload } from '../core/workload/workload.js';
import type { Prices } from '../pricing/billing.js';
import { canonicalModel } from '../pricing/model-id.js';
import { ratesAt } from '../pricing/model-price.js';
import type { PriceOverrides } from '../pricing/overrides.js';
import { PriceList } from '../pricing/price-list.js';
import { tokensIn } from '../pricing/text-size.js';
import { noTokens, usdOf } from '../pricing/tokens.js';
import { InputError } from '../support/errors.js';
import { formatWindow } from '../support/format.js';
import type { ReadVariant } from './configure.js';
import { ValueError } from './language/expression.js';
import { overridesOf } from './language/prices.js';
import type { PolicyKeys, ScenarioKeys } from './language/schema.js';
import { type KeyPath, mistakeAt, type PlaceOf } from './language/validate.js';
import { type Assume, policiesOf, policyModels } from './policies.js';
import { rulesOf } from './rules.js';
import { givenRediscovery, type ScenarioWork, type WorkCache } from './work.js';

const MAX_CANDIDATES = 2000;

/** A variant that is ready to replay. */
export interface Variant extends ReadVariant {
  work: ScenarioWork;
  /** The work under its config, and the rules with all of its policies. */
  workload: Workload;
  rules: ReplayRules;
  priceOverrides: PriceOverrides;
  limitTokens: number;
  /** Missing when nothing summarises on size. */
  window?: number;
  trigger?: number;
  /** The defaults that stand in for keys which the scenario leaves out. */
  assumed: Map<string, string>;
  counterUsd: CounterPrices;
  /** Where policies have the client's default window behind them: the variant with that window alone. */
  withoutPolicies?: ReplayRules;
  /** The same variant at its best window. */
  atBestWindow(): { window: number; rules: ReplayRules };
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
function contextChange({ keys: { context = {} }, agent }: ReadVariant, work: ScenarioWork): ContextChange | undefined {
  const grown = (bytes: number | undefined, recorded: number): number =>
    bytes === undefined ? 0 : tokensIn(bytes - recorded, 'text', canonicalModel(work.mainModel));
  const change = {
    instructionTokens:
      (context.instructionTokens ?? 0) +
      grown(agent.instructionBytes, context.recordedBytes ?? work.recorded?.instructionBytes ?? 0),
    skillTokens: (context.skillTokens ?? 0) + grown(agent.skillBytes, context.recordedSkillBytes ?? 0),
    toolTokens: context.toolTokens ?? 0,
  };
  return Object.values(change).some(Boolean) ? change : undefined;
}

/** Searches windows, or with `bare` triggers, which have no reserve and no cap. */
function search(
  work: CalibratedWork,
  goal: 'best' | 'cheapest',
  given: { bare: boolean; limitTokens: number; bounds: PolicyKeys['search']; counterUsd: CounterPrices },
): number {
  const { bare, limitTokens, bounds, counterUsd } = given;
  const { profile: own, assumptions } = work.rules;
  const profile = bare
    ? { ...own, reserveTokens: 0, triggerCap: undefined, capShare: 1, minWindow: Math.min(own.minWindow, 50_000) }
    : own;
  const searched = { ...work, rules: { ...work.rules, profile } };
  const grid = windowGrid(profile, limitTokens);
  const { from = grid[0], to = grid[grid.length - 1], step = STEP_TOKENS } = bounds ?? {};
  if (from > to || step === 0 || (to - from) / step > MAX_CANDIDATES)
    throw new ValueError(
      'a search runs upward from "from" to "to", in at most 2,000 steps. Change its ends or widen its step',
    );
  const windows = bounds || goal === 'cheapest' ? [...range(from, to, step), to] : grid;
  const levels = goal === 'cheapest' ? fixedRange(assumptions.rediscovery) : work.calibration.range;
  const candidates = goal === 'cheapest' || bounds ? windows : workableAmong(windows, [searched]);
  const curve = curveOf(evaluate(searched, { idle: 'off' }, { windows: candidates, levels, asOne: true, counterUsd }));
  return lowest(
    goal === 'cheapest'
      ? curve
      : scored(smoothed(curve), { window: typicalWindow(searched, counterUsd), pullUp: profile.pullUp, largest: to }),
    candidates,
  );
}

export async function buildVariant(read: ReadVariant, cache: WorkCache): Promise<Variant> {
  const { keys, placeOf, agent } = read;
  const assumed = new Map<string, string>();
  const assume: Assume = (key, given, fallback, show) => {
    if (given === undefined) assumed.set(key, show(fallback));
    return given ?? fallback;
  };
  const work = await blaming(placeOf, ['workload'], () => cache.workFor(keys, agent.config.limitTokens));
  const priceOverrides = overridesOf(keys.prices, work.recorded ? keys.model : work.mainModel);
  const prices = new PriceList(priceOverrides);
  requirePriced(read, prices);
  for (const key of work.recorded ? [] : (['start', 'growth', 'output', 'gap'] as const))
    assume(
      `workload.${key}`,
      keys.workload?.[key],
      TYPICAL_WORK.main[key],
      (value) => `${value}${key === 'gap' ? ' s' : ''}`,
    );

  const policy: PolicyKeys = typeof keys.policy === 'string' ? { window: 'none' } : (keys.policy ?? {});
  const bare = policy.trigger !== undefined;
  const wanted = policy.trigger ?? policy.window ?? 'auto';
  const rediscovery = givenRediscovery(keys);
  const config: Config = {
    ...agent.config,
    subagentModel: keys.subagentModel,
    context: contextChange(read, work),
    idle: wanted === 'none' || 'idle' in policy ? 'off' : agent.config.idle,
  };
  const plain = configure(
    {
      ...work,
      calibration: rediscovery ? { ...work.calibration, range: fixedRange(rediscovery) } : work.calibration,
      rules: await blaming(placeOf, ['cache'], () => rulesOf(keys, work, prices, assume)),
    },
    config,
  );
  const {
    workload,
    rules: { profile, assumptions },
  } = plain;
  const limitTokens = mainLimit(plain);
  const usual = profile.defaultWindow(limitTokens, canonicalModel(work.mainModel));
  const roomy = Math.min(
    limitTokens,
    (profile.defaultLandings ?? 0) * (assumptions.landingTokens ?? 0) + profile.reserveTokens,
  );
  const fixed = wanted === 'auto' ? Math.max(usual, roomy) : typeof wanted === 'number' ? wanted : undefined;
  if (wanted === 'auto')
    assume('policy.window', policy.window, 'auto', () => `${formatWindow(fixed ?? usual)}, the client's default`);
  if (fixed !== undefined && wanted !== 'auto' && !bare)
    await blaming(placeOf, ['policy', 'window'], () => checkWindow(fixed, profile));

  const named =
    keys.policy === 'recorded'
      ? [asRecorded('estimate')]
      : policiesOf(policy, {
          rules: plain.rules,
          workload,
          window: fixed,
          assume,
          hasBuiltIns: keys.policy !== 'keep',
        });
  for (const { name, needs = [] } of named) {
    for (const need of needs)
      await blaming(placeOf, ['policy', name], () => requireKnown(workload, need, 'this policy'));
    if (needs.includes('turns') && !work.recorded)
      assume('workload.turn', keys.workload?.turn, TYPICAL_WORK.main.turn, (calls) => `${calls} calls`);
  }
  const unsized = {
    ...plain.rules,
    policies: keys.policy === 'recorded' ? named : [...named, ...plain.rules.policies],
  };
  const counterUsd = counterPrices(keys, work.mainModel, prices);
  const find = (goal: 'best' | 'cheapest'): number =>
    search({ ...plain, rules: unsized }, goal, { bare, limitTokens, bounds: policy.search, counterUsd });
  const sized = (rules: ReplayRules, size: number): ReplayRules =>
    bare
      ? { ...rules, policies: [...rules.policies, summarise({ trigger: size })] }
      : withWindow(rules, wanted === 'auto' && size === usual ? 'auto' : size);
  const size =
    wanted === 'best' || wanted === 'cheapest'
      ? await blaming(placeOf, ['policy', 'search'], () => find(wanted))
      : fixed;
  return {
    ...read,
    work,
    workload,
    rules: size === undefined ? unsized : sized(unsized, size),
    priceOverrides,
    limitTokens,
    window: size === undefined ? undefined : size + (bare ? profile.reserveTokens : 0),
    trigger:
      size === undefined ? undefined : bare ? Math.min(size, limitTokens) : triggerOf(profile, size, limitTokens),
    assumed,
    counterUsd,
    withoutPolicies: wanted === 'auto' && size !== undefined && named.length > 0 ? sized(plain.rules, size) : undefined,
    atBestWindow() {
      const window = find('best');
      return { window, rules: sized(unsized, window) };
    },
  };
}
