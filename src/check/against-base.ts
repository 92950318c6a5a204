import { dirname, relative, resolve } from 'node:path';
import { STDIN } from '../ingest/discover.js';
import { mergeLayers } from '../scenario/language/layers.js';
import { loadScenario, type VariantSource } from '../scenario/language/load.js';
import { measure } from '../scenario/measure.js';
import type { LoadOptions } from '../scenario/options.js';
import type { Measurement } from '../scenario/result.js';
import { resultOf, VariantBuilder } from '../scenario/run.js';
import type { Variant } from '../scenario/variant.js';
import { matching, pathFrom } from '../settings/globs.js';
import { DISK, type Files } from '../settings/surroundings.js';
import { InputError } from '../support/errors.js';
import { listSome } from '../support/format.js';
import { valueAt } from '../support/json.js';
import { realPath } from '../support/output-guard.js';
import { failuresOf, requireSound, standingOf } from './budget.js';
import { changedAmong, costByFile, type FileCost, noting, partlyMerged } from './by-file.js';
import { type Change, changeTo } from './change.js';
import { findGates } from './gates.js';
import { changedInputs, inputsOf } from './inputs.js';
import { type Judge, remedyFor } from './remedy.js';
import {
  type CheckedScenario,
  type CheckedVariant,
  type CheckResult,
  type Comparison,
  increaseOf,
  perMonth,
  withoutFolder,
} from './result.js';
import { unpricedChanges } from './unpriced.js';

interface BaseOptions extends LoadOptions {
  /** What the paths are relative to. */
  cwd?: string;
}

/** Says which side of the change a fault is on. */
async function onSide<Result>(side: string, action: () => Result): Promise<Awaited<Result>> {
  try {
    return await action();
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${side}: ${error.message}`) : error;
  }
}

async function soundly(
  builder: VariantBuilder,
  { name, layers }: VariantSource,
  files: Files,
): Promise<[Variant, Measurement]> {
  const variant = await builder.variant(layers, files);
  const { measurement } = measure(variant);
  requireSound(`The variant "${name}" of "${builder.scenario.name}"`, variant, measurement);
  return [variant, measurement];
}

/** The fewest of the dearest files that it is enough to take back. */
async function takingBack(costs: FileCost[], isEnough: (paths: string[]) => Promise<boolean>): Promise<string> {
  let count = 1;
  while (count < costs.length && !(await isEnough(costs.slice(0, count).flatMap(({ paths }) => paths)))) count++;
  return `Take back the change to ${listSome(costs.slice(0, count).map(({ name }) => name))}.`;
}

async function checkVariant(
  change: Change,
  builder: VariantBuilder,
  source: VariantSource,
): Promise<{ checked: CheckedVariant; ignored: string[] }> {
  const { base, merged, ref } = change;
  const { name, layers } = source;
  const read = new Set<string>();
  const [old, before] = await onSide(`In ${ref}`, () => soundly(builder, source, noting(base, read)));
  const [now, after] = await soundly(builder, source, noting(merged, read));
  const budget = old.keys.budget ?? {};
  const result = resultOf(name, now, after);
  const increase = increaseOf(before, after);
  const changes = changedInputs(inputsOf(old, resultOf(name, old, before)), inputsOf(now, result));
  const submodules = new Set([...read].flatMap((path) => base.movedSubmodule(path) ?? []));
  const baseline: Comparison = {
    ...increase,
    increaseUsdPerMonth: perMonth(before, increase.increasePercent),
    priceChangeUsd: 0,
    changedInputs: changes,
    unpriced: [
      ...unpricedChanges(old.fromFiles.unpriced, now, changes),
      ...[...submodules].map((path) => `submodule ${base.name(path)} (changed)`),
    ],
    byFile: [],
  };
  const standing = standingOf(old, before, budget);
  const failures = failuresOf(budget, standingOf(now, after, budget), baseline, standing);
  const passes: Judge = (variant, changes) => {
    const { measurement } = measure(variant, changes);
    const comparison = { ...increaseOf(before, measurement), unpriced: [] };
    return failuresOf(budget, standingOf(variant, measurement, budget), comparison, standing).length === 0;
  };

  const changed = changedAmong(read, change);
  const costs = await costByFile(change, increase.increasePercent === 0 ? [] : changed, {
    beforeUsd: before.usd,
    afterUsd: after.usd,
    usdOf: async (files) => measure(await builder.variant(layers, files)).measurement.usd,
  });
  baseline.byFile = costs.map(({ name: path, usd }) => ({ path, usd }));
  const passesWithout = async (paths: string[]): Promise<boolean> => {
    const kept = changed.filter((path) => !paths.includes(path));
    return passes(await builder.variant(layers, partlyMerged(change, kept)));
  };
  if (failures.length > 0 && !passes(now)) {
    baseline.remedy =
      (await remedyFor(builder, now, passes, old.agent)) ??
      (costs.length > 0 ? await takingBack(costs, passesWithout) : undefined);
  }
  return {
    checked: { ...result, passed: failures.length === 0, failures, baseline },
    ignored: (now.fromFiles.inForce?.ignored ?? []).map((text) => withoutFolder(text, base.root)),
  };
}

/** Builds a scenario's variants from one side's files, and notes in `used` the files of the gate itself. */
function builderOf(
  path: string,
  { base, files, used }: { base: Change['base']; files: Files; used: Set<string> },
  { cwd, ...options }: LoadOptions & { cwd: string },
): VariantBuilder {
  const read = (name: string): string => {
    const own = resolve(cwd, name);
    const text = files.read(own);
    if (text === undefined) throw new InputError(`There is no ${name}. Commit it, and merge it first.`);
    used.add(own);
    return text;
  };
  const folder = dirname(path);
  const tracePaths = (patterns: string[]): string[] =>
    patterns.flatMap((pattern) => {
      if (pattern === STDIN) return pattern;
      const found = matching(pattern, { folder, files });
      if (found.length === 0) throw new InputError(`No file matches ${pattern}. Commit the trace.`);
      for (const one of [...found, ...matching(pattern, { folder, files: DISK })]) used.add(one);
      // A folder stays one, so that only the logs in it are read.
      const literal = pathFrom(folder, pattern);
      return (files.exists(literal) ? [literal] : found).map((one) =>
        files !== base && DISK.exists(one) ? one : base.extract(one),
      );
    });
  const scenario = { ...loadScenario(relative(cwd, path), { ...options, read }), folder };
  return new VariantBuilder(scenario, { isLenient: true, tracePaths });
}

/** Standard input can be read only once. */
function readsStdin({ scenario }: VariantBuilder, { layers }: VariantSource): boolean {
  return [valueAt(mergeLayers([scenario.base, ...layers]), ['workload', 'traces'])].flat().includes(STDIN);
}

/** Prices the ref's setup and the working tree's on the ref's own work, prices and budget, which no change can loosen. */
export async function checkAgainstBase(
  given: readonly string[],
  ref: string,
  { cwd = '.', ...others }: BaseOptions = {},
): Promise<CheckResult> {
  const options = { ...others, cwd: realPath(cwd) };
  const change = changeTo(ref, options.cwd);
  const { base, merged } = change;
  try {
    const { inBase, onceMerged } = findGates(given, options.cwd, change);
    const used = new Set([...inBase, ...onceMerged]);
    const scenarios: CheckedScenario[] = [];
    for (const path of inBase) {
      const builder = await onSide(`In ${ref}`, () => builderOf(path, { base, files: base, used }, options));
      const each = [];
      for (const source of builder.scenario.variants) each.push(await checkVariant(change, builder, source));
      scenarios.push({
        name: builder.scenario.name,
        variants: each.map(({ checked }) => checked),
        removedVariants: [],
        ignored: [...new Set(each.flatMap(({ ignored }) => ignored))],
      });
    }
    const passed = scenarios.every(({ variants }) => variants.every((variant) => variant.passed));
    // A broken gate, once merged, would stop every later change, and the one that mends it too.
    for (const path of passed && [...used].some(change.effectOn) ? onceMerged : [])
      await onSide('The gate would not run once merged', async () => {
        const builder = builderOf(path, { base, files: merged, used }, options);
        for (const source of builder.scenario.variants)
          if (!readsStdin(builder, source)) await soundly(builder, source, merged);
      });
    const gateChanges = [...used].flatMap((path) => {
      const effect = change.effectOn(path);
      return effect ? [{ path: base.name(path), change: effect }] : [];
    });
    return { passed, updated: false, base: ref, gateChanges, scenarios };
  } finally {
    base.close();
  }
}
