import { dirname, relative, resolve } from 'node:path';
import { STDIN } from '../../ingest/discover.js';
import { mergeLayers } from '../../scenario/language/layers.js';
import { loadScenario, type Scenario } from '../../scenario/language/load.js';
import type { LoadOptions } from '../../scenario/options.js';
import type { Checkout } from '../../scenario/repository.js';
import { VariantBuilder } from '../../scenario/run.js';
import { matching, pathFrom } from '../../settings/globs.js';
import { DISK, type Files } from '../../settings/surroundings.js';
import { MAX_SCRIPT_MEGABYTES } from '../../settings/unpriced.js';
import { InputError } from '../../support/errors.js';
import { valueAt } from '../../support/json.js';
import { orFault, realPath } from '../../support/output-guard.js';
import { budgetedFigures } from '../budget.js';
import { type Before, checkScenario, type GateWork, priceSide, type Side } from '../compare.js';
import { type AcceptOption, acceptedBy, type CheckedScenario, type CheckResult } from '../result.js';
import { describeNewRates, profilesGatedIn } from '../unpriced-changes.js';
import { splitByFile } from './by-file.js';
import { type Change, changeTo } from './change.js';
import { findGates } from './find-gates.js';
import { withNewRates } from './new-rates.js';

/** Starts the message of any `InputError` with the side of the change that it is on. */
async function onSide<Result>(side: string, action: () => Result): Promise<Awaited<Result>> {
  try {
    return await action();
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${side}: ${error.message}`) : error;
  }
}

/** Replays the work under the ref's files, and under the files as merging would leave them. */
async function sidesOf(
  given: GateWork,
  change: Change,
  { isAccepted, changedScenario }: { isAccepted: boolean; changedScenario: Scenario | undefined },
): Promise<[Before, Side]> {
  const { base, baseFiles, ref } = change;
  const [pathsRead, pathsParsed] = [new Set<string>(), new Set<string>()];
  const recordingReads = (files: Checkout): Checkout => ({
    ...files,
    read(path, maxMegabytes) {
      pathsRead.add(path);
      // A script is read only for its digest, so it has no price of its own.
      if (maxMegabytes !== MAX_SCRIPT_MEGABYTES) pathsParsed.add(path);
      return files.read(path, maxMegabytes);
    },
  });
  const { work, models } = await onSide(`In ${ref}`, () => withNewRates(given, baseFiles, changedScenario));
  const { variant, result, inputs } = await onSide(`In ${ref}`, () => priceSide(work, recordingReads(baseFiles)));
  const merged = { ...change.merged, earlier: variant.fromFiles.unpriced };
  const after = await priceSide(work, recordingReads(merged));
  const submodules = new Set([...pathsRead].flatMap((path) => base.movedSubmodule(path) ?? []));
  const before: Before = {
    label: 'base',
    isAccepted,
    budget: variant.keys.budget,
    tolerated: budgetedFigures(variant, result, variant.keys.budget),
    agent: variant.agent,
    inputs,
    unpriced: variant.fromFiles.unpriced,
    otherUnpriced: [
      ...Array.from(submodules, (path) => `submodule ${base.name(path)} (changed)`),
      ...models.map(describeNewRates),
    ],
    gatedProfiles: profilesGatedIn(work.builder.scenario.folder, base),
    costs: [result, after.result],
    replays: [result, after.result],
    ...(await splitByFile(work, { ...change, merged }, [...pathsParsed], [result, after.result])),
  };
  return [before, after];
}

/** Reads a scenario from one side's files, and adds the scenario, its prices and its traces to `gateFiles`. */
function builderOf(
  path: string,
  { base, files, gateFiles }: { base: Change['base']; files: Files; gateFiles: Set<string> },
  { cwd, ...options }: LoadOptions & { cwd: string },
): VariantBuilder {
  const read = (name: string): string => {
    const fullPath = resolve(cwd, name);
    const text = files.read(fullPath);
    if (text === undefined) throw new InputError(`There is no ${name}. Commit it, and merge it first.`);
    gateFiles.add(fullPath);
    return text;
  };
  const folder = dirname(path);
  const tracePaths = (patterns: string[]): string[] =>
    patterns.flatMap((pattern) => {
      if (pattern === STDIN) return pattern;
      const found = matching(pattern, { folder, files });
      if (found.length === 0) throw new InputError(`No file matches ${pattern}. Commit the trace.`);
      for (const one of [...found, ...matching(pattern, { folder, files: DISK })]) gateFiles.add(one);
      // Pass a folder on as a folder, so that only the logs in it are read.
      const literal = pathFrom(folder, pattern);
      return (files.exists(literal) ? [literal] : found).map((one) =>
        files !== base && DISK.exists(one) ? one : base.extract(one),
      );
    });
  const scenario = { ...loadScenario(relative(cwd, path), { ...options, read }), folder };
  return new VariantBuilder(scenario, { isLenient: true, tracePaths });
}

/**
 * Compares the working tree's setup with a git ref's. The work, prices and budget all come from the ref, so a change
 * can't loosen them. Paths are relative to `cwd`.
 */
export async function checkAgainstBase(
  given: readonly string[],
  ref: string,
  { cwd = '.', accept, ...others }: LoadOptions & AcceptOption & { cwd?: string } = {},
): Promise<CheckResult> {
  const options = { ...others, cwd: realPath(cwd) };
  const change = changeTo(ref, options.cwd);
  const { base, merged } = change;
  try {
    const { inBase, onceMerged } = findGates(given, options.cwd, change);
    const gateFiles = new Set([...inBase, ...onceMerged]);
    const scenarios: CheckedScenario[] = [];
    for (const path of inBase) {
      const builder = await onSide(`In ${ref}`, () => builderOf(path, { base, files: base, gateFiles }, options));
      // A fault in the changed scenario is reported below, as a gate that would not run.
      const changed = orFault(() => builderOf(path, { base, files: merged, gateFiles: new Set() }, options).scenario);
      const judging = {
        isAccepted: accept !== undefined,
        changedScenario: changed instanceof InputError ? undefined : changed,
      };
      const checked = await checkScenario(builder, base.root, (work) => sidesOf(work, change, judging));
      scenarios.push({ ...checked, path: base.name(path) });
    }
    const passed = scenarios.every(({ variants }) => variants.every((variant) => variant.passed));
    // A broken gate, once merged, would stop every later change, including the one that fixes it.
    for (const path of passed && [...gateFiles].some(change.effectOn) ? onceMerged : [])
      await onSide('The gate would not run once merged', async () => {
        const builder = builderOf(path, { base, files: merged, gateFiles }, options);
        for (const source of builder.scenario.variants) {
          const traces = valueAt(mergeLayers([builder.scenario.base, ...source.layers]), ['workload', 'traces']);
          // Standard input can be read only once.
          if (![traces].flat().includes(STDIN)) await priceSide({ ...source, builder });
        }
      });
    const gateChanges = [...gateFiles].flatMap((path) => {
      const effect = change.effectOn(path);
      return effect ? [{ path: base.name(path), change: effect }] : [];
    });
    return { passed, updated: false, base: ref, acceptedBy: acceptedBy(scenarios, { accept }), gateChanges, scenarios };
  } finally {
    base.close();
  }
}
