import { existsSync } from 'node:fs';
import type { Prices } from '../pricing/billing.js';
import { PriceList } from '../pricing/price-list.js';
import { withAgent } from '../scenario/configure.js';
import type { Layer } from '../scenario/language/layers.js';
import { type LoadOptions, loadScenario, scenarioPaths } from '../scenario/language/load.js';
import { type Measurement, measure } from '../scenario/measure.js';
import { resultOf, VariantBuilder } from '../scenario/run.js';
import type { Variant } from '../scenario/variant.js';
import { InputError } from '../support/errors.js';
import { guard } from '../support/output-guard.js';
import {
  agentIn,
  type Baseline,
  priceSnapshot,
  readBaseline,
  type Snapshot,
  snapshotOf,
  writeBaseline,
} from './baseline.js';
import { failuresOf, requireSound, standingOf, stricterOf } from './budget.js';
import { changedInputs, inputsOf, NEWER_INPUTS } from './inputs.js';
import { type Judge, remedyFor } from './remedy.js';
import {
  type CheckedScenario,
  type CheckResult,
  type Comparison,
  changedUnpriced,
  increaseOf,
  perMonth,
  ROUNDING_USD,
} from './result.js';

const DEFAULT_BASELINE = 'compactsim-baseline.json';

export interface BaselineOptions extends LoadOptions {
  baseline?: string;
  update?: boolean;
}

/** Inputs that describe the work or how it is priced, and not how the agent is set up. */
const ASSUMPTIONS = /^(traces$|prices\.|workload\.|compaction\.|costs\.|context\.|cache\.(missRate|sharedPrefix)$)/;

const callsIn = (traces: string | undefined): number =>
  Number(/([\d,]+) calls?$/.exec(traces ?? '')?.[1].replaceAll(',', '') ?? 0);

/** What the baseline's setup and today's cost on today's work, so that a change to the work or its prices moves both. */
async function onSameWork(
  builder: VariantBuilder,
  layers: Layer[],
  variant: Variant,
  stored: Snapshot,
): Promise<ReturnType<typeof increaseOf>> {
  const agent = agentIn(stored);
  const { context = {} } = variant.keys;
  // A recorded size far above the files' own would take both sides down to nothing.
  const atMost = (own: number | undefined, key: string, bytes = 0): number | undefined =>
    own && Math.min(own, Math.max(bytes, Number(stored.inputs[key] ?? 0)));
  const honest = {
    files: context.files,
    recordedBytes: atMost(context.recordedBytes, 'context.recordedBytes', agent.instructionBytes),
    recordedSkillBytes: atMost(context.recordedSkillBytes, 'context.recordedSkillBytes', agent.skillBytes),
  };
  const sides = [withAgent(builder.scenario, layers, variant, agent), variant].map((read) => ({
    ...read,
    keys: { ...read.keys, context: honest },
  }));
  const [before, after] = [await builder.build(sides[0]), await builder.build(sides[1])].map(
    (own) => measure({ ...own, rules: { ...own.rules, prices: pricedAsStored(stored, own.rules.prices) } }).measurement,
  );
  return increaseOf(before, after);
}

/** The baseline's own rates, where it has any for a model. */
function pricedAsStored({ prices: overrides }: Snapshot, own: Prices): Prices {
  const stored = new PriceList(overrides);
  return { webSearchUsd: stored.webSearchUsd, priceOf: (billing) => stored.priceOf(billing) ?? own.priceOf(billing) };
}

async function compare(
  builder: VariantBuilder,
  layers: Layer[],
  variant: Variant,
  [stored, current]: Snapshot[],
  measurement: Measurement,
): Promise<{ baseline: Comparison; failures: string[]; usd: number }> {
  const [before, after] = [stored, current].map(priceSnapshot);
  const changes = changedInputs(stored.inputs, current.inputs).filter(
    ({ input }) => stored.agent || !NEWER_INPUTS.test(input),
  );
  const hasNewTraces = changes.some(({ input }) => input === 'traces');
  const asStored = increaseOf(before, after);
  const sameWork = changes.some(({ input }) => ASSUMPTIONS.test(input))
    ? await onSameWork(builder, layers, variant, stored)
    : asStored;
  const increase = hasNewTraces || sameWork.increasePercent > asStored.increasePercent ? sameWork : asStored;
  const setupChanged = changes.some(({ input }) => !ASSUMPTIONS.test(input) && !input.startsWith('budget.'));
  const unwatched = changes.filter(
    ({ input, after: now }) => now === undefined && ['context files', 'settings from'].includes(input),
  );
  const failures = [
    callsIn(current.inputs.traces) < callsIn(stored.inputs.traces) &&
      setupChanged &&
      increase.increasePercent >= 0 &&
      'The traces were cut and the setup was changed at once, so the change cannot be judged. Make them two changes.',
    unwatched.length > 0 &&
      'The scenario no longer reads the files that the baseline did, so a change to them would go unseen.',
  ];
  return {
    baseline: {
      ...increase,
      increaseUsdPerMonth: perMonth(measurement, increase.increasePercent),
      priceChangeUsd: Math.abs(before.usd - stored.usd) > ROUNDING_USD ? before.usd - stored.usd : 0,
      changedInputs: changes,
      unpriced: stored.unpriced ? changedUnpriced(stored.unpriced, current.unpriced ?? {}) : [],
      byFile: [],
    },
    failures: failures.filter((text) => text !== false),
    // A ceiling is held against what the baseline's work and prices would cost now, if that is more.
    usd:
      hasNewTraces || increase === asStored
        ? measurement.usd
        : Math.max(measurement.usd, before.usd * (1 + increase.increasePercent / 100)),
  };
}

/** Runs scenarios against their budgets and a baseline. A check that can't be made throws an `InputError`. */
export async function checkAgainstBaseline(
  paths: readonly string[],
  options: BaselineOptions = {},
): Promise<CheckResult> {
  if (paths.length === 0) throw new InputError('Name the scenario files to check. compactsim init writes a first one.');
  const { baseline: path = DEFAULT_BASELINE, update = false } = options;
  const missing = new InputError(
    `There is no baseline at ${path}. Compare with a git ref by --base, or write one with compactsim check --update and commit it.`,
  );
  guard(path);
  const stored = existsSync(path) ? readBaseline(path) : undefined;
  if (!stored && options.baseline !== undefined && !update) throw missing;

  const scenarios: CheckedScenario[] = [];
  const fresh: Baseline['scenarios'] = [];
  for (const scenario of scenarioPaths(paths).map((one) => loadScenario(one, options))) {
    const { name } = scenario;
    if (fresh.some((other) => other.name === name))
      throw new InputError(`Two scenarios are named "${name}". Give each its own name.`);
    const earlier = new Map(stored?.scenarios.find((one) => one.name === name)?.variants.map((one) => [one.name, one]));
    const builder = new VariantBuilder(scenario, { mayMatchNothing: earlier.size > 0 });
    const checked: CheckedScenario = { name, variants: [], removedVariants: [], ignored: [] };
    const snapshots: Baseline['scenarios'][number]['variants'] = [];
    for (const source of scenario.variants) {
      const label = `The variant "${source.name}" of "${name}"`;
      const variant = await builder.variant(source.layers);
      const { measurement, lines } = measure(variant);
      const result = resultOf(source.name, variant, measurement, checked.variants[0]?.usd);
      requireSound(label, variant, measurement);
      const snapshot = snapshotOf(variant, measurement, lines(), inputsOf(variant, result));
      const before = earlier.get(source.name);
      if (!before && !update && (stored || variant.keys.budget?.increase !== undefined))
        throw stored ? new InputError(`${label} is not in ${path}. Add it with compactsim check --update.`) : missing;
      const compared = before && (await compare(builder, source.layers, variant, [before, snapshot], measurement));
      const binding = update ? undefined : compared;
      const budget = stricterOf(variant.keys.budget ?? {}, (binding && before?.inputs) ?? {});
      const failures = [
        ...failuresOf(
          budget,
          { ...standingOf(variant, measurement, budget), usd: binding?.usd ?? measurement.usd },
          binding?.baseline,
        ),
        ...(binding?.failures ?? []),
      ];
      if (binding && before && failures.length > 0) {
        const passes: Judge = (own, rules) => {
          const { measurement: other } = measure(own, rules);
          const increasePercent = ((100 + binding.baseline.increasePercent) * other.usd) / measurement.usd - 100;
          return failuresOf(budget, standingOf(own, other, budget), { increasePercent, unpriced: [] }).length === 0;
        };
        if (!passes(variant))
          binding.baseline.remedy = await remedyFor(builder, variant, passes, agentIn(before).instructionBytes);
      }
      checked.variants.push({ ...result, passed: failures.length === 0, failures, baseline: compared?.baseline });
      checked.ignored = variant.fromFiles.inForce?.ignored ?? [];
      snapshots.push({ name: source.name, ...snapshot });
      earlier.delete(source.name);
    }
    scenarios.push({ ...checked, removedVariants: [...earlier.keys()] });
    fresh.push({ name, variants: snapshots });
  }
  const untouched = stored?.scenarios.filter(({ name }) => !fresh.some((one) => one.name === name)) ?? [];
  if (update) writeBaseline(path, { scenarios: [...untouched, ...fresh] });
  const passed = scenarios.every(
    ({ variants, removedVariants }) => variants.every((one) => one.passed) && (update || removedVariants.length === 0),
  );
  return { passed, updated: update, gateChanges: [], scenarios };
}
