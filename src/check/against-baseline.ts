import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { AgentSetup } from '../scenario/configure.js';
import type { Layer } from '../scenario/language/layers.js';
import { loadScenario, scenarioPaths } from '../scenario/language/load.js';
import { measure } from '../scenario/measure.js';
import type { LoadOptions } from '../scenario/options.js';
import type { Measurement } from '../scenario/result.js';
import { resultOf, VariantBuilder } from '../scenario/run.js';
import type { Variant } from '../scenario/variant.js';
import { InputError } from '../support/errors.js';
import { listSome } from '../support/format.js';
import { guard } from '../support/output-guard.js';
import { type Baseline, priceSnapshot, readBaseline, type Snapshot, snapshotOf, writeBaseline } from './baseline.js';
import { type Budget, failuresOf, requireSound, standingOf, stricterOf } from './budget.js';
import { checkoutAround } from './git.js';
import { changedInputs, inputsOf, NEWER_INPUTS } from './inputs.js';
import { type Judge, remedyFor } from './remedy.js';
import {
  type CheckedScenario,
  type CheckResult,
  type Comparison,
  increaseOf,
  perMonth,
  ROUNDING_USD,
  withoutFolder,
} from './result.js';
import { agentIn, onSameWork, RESTORABLE_INPUTS } from './same-work.js';
import { hidingEdits, sourcesOf } from './sources.js';
import { unpricedChanges } from './unpriced.js';

const DEFAULT_BASELINE = 'compactsim-baseline.json';

export interface BaselineOptions extends LoadOptions {
  baseline?: string;
  update?: boolean;
}

/** Inputs that describe the work, which a baseline can't put back. */
const WORK = /^(traces$|workload\.|compaction\.|costs\.|cache\.(missRate|sharedPrefix)$)/;
/** Inputs that say how it is priced, and not how the agent is set up. */
const PRICING = /^(prices|context)\./;

const callsIn = (traces: string | undefined): number =>
  Number(/([\d,]+) calls?$/.exec(traces ?? '')?.[1].replaceAll(',', '') ?? 0);

interface Compared {
  baseline: Comparison;
  /** Why the change can't be judged. */
  failures: string[];
  agent: AgentSetup;
  /** The names of the inputs of the setup that changed. */
  setup: string[];
  /** What turns today's dollars into those that a ceiling is held against. */
  scale: number;
  /** A problem that the baseline's setup has too, and that an older release didn't see. */
  inherited?: Measurement['problem'];
}

async function compare(
  builder: VariantBuilder,
  layers: Layer[],
  variant: Variant,
  [stored, current]: Snapshot[],
  measurement: Measurement,
): Promise<Compared> {
  const [before, after] = [stored, current].map(priceSnapshot);
  const all = changedInputs(stored.inputs, current.inputs);
  const changes = all.filter(({ input }) => stored.agent || !NEWER_INPUTS.test(input));
  const names = changes.map(({ input }) => input).filter((input) => !input.startsWith('budget.'));
  const setup = names.filter((input) => !WORK.test(input) && !PRICING.test(input));
  const agent = agentIn(stored, variant.agent, changes);
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
  const hasNewSetup = stored.agent ? !isDeepStrictEqual(plain(agent), plain(variant.agent)) : setup.length > 0;
  const hasNewTraces = names.includes('traces');

  const asStored = increaseOf(before, after);
  const sides =
    names.length > 0 || !stored.agent ? await onSameWork(builder, layers, variant, { stored, agent }) : undefined;
  const sameWork = sides ? increaseOf(...sides) : asStored;
  // Version 1's tokens came from an older replay, whose differences are no part of the change.
  const isRestored = !stored.agent && names.every((input) => RESTORABLE_INPUTS.test(input));
  const increase =
    hasNewTraces || isRestored || sameWork.increasePercent > asStored.increasePercent + 1e-3 ? sameWork : asStored;
  const hasLessWork = hasNewTraces
    ? callsIn(current.inputs.traces) < callsIn(stored.inputs.traces)
    : names.some((input) => WORK.test(input)) && sameWork.usd < before.usd;
  return {
    baseline: {
      ...increase,
      increaseUsdPerMonth: perMonth(sides?.[0] ?? measurement, increase.increasePercent),
      priceChangeUsd: Math.abs(before.usd - stored.usd) > ROUNDING_USD ? before.usd - stored.usd : 0,
      changedInputs: changes,
      unpriced: stored.unpriced ? unpricedChanges(stored.unpriced, variant, changes) : [],
      byFile: [],
    },
    failures: [
      ...(hasLessWork && hasNewSetup
        ? ['The work was cut and the setup was changed at once, so the change cannot be judged. Make them two changes.']
        : []),
      ...hidingEdits(stored, current),
    ],
    agent,
    setup,
    scale:
      sides && increase === sameWork
        ? ceilingScale(
            measurement,
            hasNewTraces || isRestored ? sides[1].usd : before.usd * (1 + increase.increasePercent / 100),
          )
        : 1,
    inherited: stored.agent ? undefined : sides?.[0].problem,
  };
}

/** A ceiling is held against the cost under the baseline's own prices, where that is more. */
function ceilingScale({ usd }: Measurement, heldUsd: number): number {
  return usd > 0 ? Math.max(1, heldUsd / usd) : 1;
}

/** A variant's failures, with a remedy added to the comparison. Without a comparison, only its ceilings apply. */
async function judge(
  builder: VariantBuilder,
  variant: Variant,
  measurement: Measurement,
  { budget, compared }: { budget: Budget; compared?: Compared },
): Promise<string[]> {
  if (!compared) return failuresOf(budget, standingOf(variant, measurement, budget));
  const { baseline, scale, inherited, agent, setup } = compared;
  const failuresAt = (own: Variant, other: Measurement, unpriced: string[]): string[] => {
    const { usd, usdPerSession, problem, ...rest } = standingOf(own, other, budget);
    return failuresOf(
      budget,
      {
        ...rest,
        usd: usd * scale,
        usdPerSession: usdPerSession * scale,
        problem: problem === inherited ? undefined : problem,
      },
      { increasePercent: (100 + baseline.increasePercent) * (other.usd / measurement.usd || 1) - 100, unpriced },
    );
  };
  const failures = failuresAt(variant, measurement, baseline.unpriced);
  const passes: Judge = (own, changes) => failuresAt(own, measure(own, changes).measurement, []).length === 0;
  if (failures.length > 0 && !passes(variant))
    baseline.remedy =
      (await remedyFor(builder, variant, passes, agent)) ??
      (setup.length > 0 ? `Take back the change to ${listSome(setup)}.` : undefined);
  return [...failures, ...compared.failures];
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
    const builder = new VariantBuilder(scenario, {
      files: checkoutAround(scenario.folder),
      mayMatchNothing: earlier.size > 0,
    });
    const checked: CheckedScenario = { name, variants: [], removedVariants: [], ignored: [] };
    const snapshots: Baseline['scenarios'][number]['variants'] = [];
    for (const source of scenario.variants) {
      const label = `The variant "${source.name}" of "${name}"`;
      const variant = await builder.variant(source.layers);
      const { measurement, lines } = measure(variant);
      const result = resultOf(source.name, variant, measurement, checked.variants[0]?.usd);
      requireSound(label, variant, measurement);
      const snapshot = snapshotOf(variant, measurement, lines(), {
        inputs: inputsOf(variant, result),
        sources: sourcesOf(scenario, source.layers, variant),
      });
      const before = earlier.get(source.name);
      if (!before && !update && (stored || variant.keys.budget?.increase !== undefined))
        throw stored ? new InputError(`${label} is not in ${path}. Add it with compactsim check --update.`) : missing;
      const compared = before && (await compare(builder, source.layers, variant, [before, snapshot], measurement));
      const failures = await judge(builder, variant, measurement, {
        budget: stricterOf(variant.keys.budget ?? {}, (!update && before?.inputs) || {}),
        compared: update ? undefined : compared,
      });
      checked.variants.push({ ...result, passed: failures.length === 0, failures, baseline: compared?.baseline });
      checked.ignored = (variant.fromFiles.inForce?.ignored ?? []).map((text) => withoutFolder(text, scenario.folder));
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
