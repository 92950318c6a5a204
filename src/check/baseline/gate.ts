import { existsSync } from 'node:fs';
import { loadScenario, scenarioPaths } from '../../scenario/language/load.js';
import type { LoadOptions } from '../../scenario/options.js';
import { VariantBuilder } from '../../scenario/run.js';
import { InputError } from '../../support/errors.js';
import { guard } from '../../support/output-guard.js';
import { checkScenario, priceSide } from '../compare.js';
import { checkoutAround } from '../git/checkout.js';
import { type AcceptOption, acceptedBy, type CheckedScenario, type CheckResult } from '../result.js';
import { beforeIn } from './before.js';
import { type Baseline, readBaseline, type Snapshot, writeBaseline } from './file.js';
import { snapshotOf } from './snapshot.js';

const DEFAULT_BASELINE = 'compactsim-baseline.json';

/** Runs scenarios against their budgets and a baseline. A check that can't be made throws an `InputError`. */
export async function checkAgainstBaseline(
  paths: readonly string[],
  options: LoadOptions & AcceptOption & { baseline?: string; update?: boolean } = {},
): Promise<CheckResult> {
  if (paths.length === 0) throw new InputError('Name the scenario files to check. compactsim init writes a first one.');
  const { baseline: path = DEFAULT_BASELINE, update = false } = options;
  const missing = new InputError(
    `There is no baseline at ${path}. Compare with a git ref by --base, or write one by adding --update to this command, and commit it.`,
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
    const files = checkoutAround(scenario.folder);
    const builder = new VariantBuilder(scenario, {
      files,
      mayMatchNothing: earlier.size > 0,
    });
    const snapshots: Snapshot[] = [];
    let firstUsd: number | undefined;
    const checked = await checkScenario(builder, scenario.folder, async (work) => {
      const old = earlier.get(work.name);
      // A new baseline stands alone, so it is priced without regard to the old one.
      const after = await priceSide(work, { ...files, earlier: update ? undefined : old?.unpriced }, firstUsd);
      firstUsd ??= after.result.usd;
      const current = snapshotOf(work, after);
      snapshots.push(current);
      earlier.delete(work.name);
      if (old)
        return [
          {
            ...(await beforeIn(old, current, work, after)),
            isUpdate: update,
            isAccepted: options.accept !== undefined,
          },
          after,
        ];
      if (update || (!stored && after.variant.keys.budget?.increase === undefined)) return [undefined, after];
      const absent = `The variant "${work.name}" of "${name}" is not in ${path}.`;
      throw stored ? new InputError(`${absent} To add it, run this same command with --update.`) : missing;
    });
    scenarios.push({ ...checked, removedVariants: [...earlier.keys()] });
    fresh.push({ name, variants: snapshots });
  }
  const untouched = stored?.scenarios.filter(({ name }) => !fresh.some((one) => one.name === name)) ?? [];
  if (update) writeBaseline(path, { scenarios: [...untouched, ...fresh] });
  const passed = scenarios.every(
    ({ variants, removedVariants }) => variants.every((one) => one.passed) && (update || removedVariants.length === 0),
  );
  return { passed, updated: update, acceptedBy: acceptedBy(scenarios, options), gateChanges: [], scenarios };
}
