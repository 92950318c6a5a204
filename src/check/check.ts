import { existsSync } from 'node:fs';
import { type LoadOptions, loadScenario, scenarioPaths } from '../scenario/language/load.js';
import { type Measurement, measure } from '../scenario/measure.js';
import { resultOf, skippedCount, type VariantResult, variantBuilder } from '../scenario/run.js';
import type { Variant } from '../scenario/variant.js';
import { InputError } from '../support/errors.js';
import { formatPercent, formatUsd, plural } from '../support/format.js';
import { guard } from '../support/output-guard.js';
import { type Baseline, priceSnapshot, readBaseline, type Snapshot, snapshotOf, writeBaseline } from './baseline.js';
import { changedInputs, type InputChange, inputsOf } from './inputs.js';

const DEFAULT_BASELINE = 'compactsim-baseline.json';

export interface CheckOptions extends LoadOptions {
  baseline?: string;
  update?: boolean;
}

export interface Comparison {
  /** The baseline's tokens at this release's prices. */
  usd: number;
  increasePercent: number;
  changeByCause: Measurement['byCause'];
  /** How far a newer price list moved the baseline. It doesn't count as an increase. */
  priceChangeUsd: number;
  changedInputs: InputChange[];
}

export interface CheckedVariant extends VariantResult {
  passed: boolean;
  failures: string[];
  baseline?: Comparison;
}

export interface CheckResult {
  passed: boolean;
  updated: boolean;
  scenarios: { name: string; variants: CheckedVariant[]; removedVariants: string[] }[];
}

/** A baseline stores dollars to six places. */
const ROUNDING_USD = 1e-6;

function compare(stored: Snapshot, current: Snapshot): Comparison {
  const [before, after] = [stored, current].map(priceSnapshot);
  const changes = Object.entries(after.byCause).map(([cause, usd]) => [
    cause,
    usd - Reflect.get(before.byCause, cause),
  ]);
  return {
    usd: before.usd,
    increasePercent: after.usd === before.usd ? 0 : 100 * (after.usd / Math.max(before.usd, ROUNDING_USD) - 1),
    changeByCause: Object.fromEntries(changes),
    priceChangeUsd: Math.abs(before.usd - stored.usd) > ROUNDING_USD ? before.usd - stored.usd : 0,
    changedInputs: changedInputs(stored.inputs, current.inputs),
  };
}

function failuresOf(variant: Variant, result: VariantResult, baseline: Comparison | undefined): string[] {
  const { usd, usdPerSession, increase, overspend, compactionsPerSession } = variant.config.budget ?? {};
  const over = (value: number, limit: number | undefined, say: (limit: number) => string): string[] =>
    limit !== undefined && value > limit + 1e-9 ? [say(limit)] : [];
  const percent = (share: number): string => formatPercent(share * 100);
  const grown = (baseline?.increasePercent ?? 0) / 100;
  const overBest =
    overspend === undefined ? 0 : result.usd / measure(variant, variant.atBestWindow()).measurement.usd - 1;
  return [
    ...over(result.usd, usd, (limit) => `It costs ${formatUsd(result.usd)}, over the ceiling of ${formatUsd(limit)}.`),
    ...over(
      result.dearestSessionUsd,
      usdPerSession,
      (limit) => `A session costs ${formatUsd(result.dearestSessionUsd)}, over the ceiling of ${formatUsd(limit)}.`,
    ),
    ...over(
      grown,
      increase,
      (limit) => `It costs ${percent(grown)} more than the baseline, and ${percent(limit)} is allowed.`,
    ),
    ...over(
      overBest,
      overspend,
      (limit) => `It costs ${percent(overBest)} more than the best window, and ${percent(limit)} is allowed.`,
    ),
    ...over(
      result.mostCompactionsInASession,
      compactionsPerSession,
      (limit) =>
        `A session has ${plural(result.mostCompactionsInASession, 'compaction')}, and the most allowed is ${limit}.`,
    ),
    ...(result.problem && variant.config.policy !== 'recorded'
      ? [`It ${result.problem}, so the work could not be done at this cost.`]
      : []),
  ];
}

/** Whatever would make the cost look lower than it is stops the check. */
function requireSound(label: string, variant: Variant, result: VariantResult): void {
  if (Object.keys(variant.config.budget ?? {}).length === 0) {
    throw new InputError(
      `${label} has no budget, so there is nothing to check. Add one, such as "budget: { increase: 5% }".`,
    );
  }
  if (result.unpriced.length > 0) {
    throw new InputError(
      `${label} uses ${result.unpriced.join(', ')}, which has no price. Give its rates under prices.models.`,
    );
  }
  if (variant.work.otherClients?.length) {
    throw new InputError(
      `${label} has traces from several clients. Choose one with the profile key, or give each its own variant.`,
    );
  }
  if (variant.work.callsWithoutUsage) {
    throw new InputError(
      `${label} has ${plural(variant.work.callsWithoutUsage, 'call')} with no usage, so its cost is not known. Leave out those logs, or log usage.`,
    );
  }
  if (skippedCount(variant) > 0) {
    throw new InputError(
      `${label} has traces with broken lines or unreadable files. See them with compactsim audit, or keep what is good with compactsim export.`,
    );
  }
}

/** Runs scenarios against their budgets. A check that can't be made throws an `InputError`. */
export async function checkScenarios(paths: readonly string[], options: CheckOptions = {}): Promise<CheckResult> {
  if (paths.length === 0) throw new InputError('Name the scenario files to check. compactsim init writes a first one.');
  const { baseline: path = DEFAULT_BASELINE, update = false } = options;
  const missing = new InputError(
    `There is no baseline at ${path}. Write one with compactsim check --update, and commit it.`,
  );
  guard(path);
  const stored = existsSync(path) ? readBaseline(path) : undefined;
  if (!stored && options.baseline !== undefined && !update) throw missing;

  const scenarios: CheckResult['scenarios'] = [];
  const fresh: Baseline['scenarios'] = [];
  for (const scenario of scenarioPaths(paths).map((one) => loadScenario(one, options))) {
    const { name } = scenario;
    if (fresh.some((other) => other.name === name))
      throw new InputError(`Two scenarios are named "${name}". Give each its own name.`);
    const earlier = new Map(stored?.scenarios.find((one) => one.name === name)?.variants.map((one) => [one.name, one]));
    const build = variantBuilder(scenario);
    const variants: CheckedVariant[] = [];
    const snapshots: Baseline['scenarios'][number]['variants'] = [];
    for (const source of scenario.variants) {
      const label = `The variant "${source.name}" of "${name}"`;
      const variant = await build(source.layers);
      const { measurement, lines } = measure(variant);
      const result = resultOf(source.name, variant, measurement, variants[0]?.usd);
      requireSound(label, variant, result);
      const snapshot = snapshotOf(variant, measurement, lines(), inputsOf(variant, result));
      const before = earlier.get(source.name);
      if (!before && !update && (stored || variant.config.budget?.increase !== undefined)) {
        throw stored ? new InputError(`${label} is not in ${path}. Add it with compactsim check --update.`) : missing;
      }
      const baseline = before && compare(before, snapshot);
      const failures = failuresOf(variant, result, update ? undefined : baseline);
      variants.push({ ...result, passed: failures.length === 0, failures, baseline });
      snapshots.push({ name: source.name, ...snapshot });
      earlier.delete(source.name);
    }
    scenarios.push({ name, variants, removedVariants: [...earlier.keys()] });
    fresh.push({ name, variants: snapshots });
  }
  const untouched = stored?.scenarios.filter(({ name }) => !fresh.some((one) => one.name === name)) ?? [];
  if (update) writeBaseline(path, { scenarios: [...untouched, ...fresh] });
  return {
    passed: scenarios.every(({ variants }) => variants.every(({ passed }) => passed)),
    updated: update,
    scenarios,
  };
}
