import type { AgentSetup } from '../scenario/configure.js';
import type { VariantSource } from '../scenario/language/load.js';
import { measure } from '../scenario/measure.js';
import type { Checkout } from '../scenario/repository.js';
import type { Measurement, VariantResult } from '../scenario/result.js';
import { resultOf, type VariantBuilder } from '../scenario/run.js';
import type { Variant } from '../scenario/variant.js';
import { type Allowance, type Failures, failuresOf, requireCheckable } from './budget.js';
import { changedInputs, type InputChange, inputsOf } from './inputs.js';
import { type BudgetTest, remedyFor } from './remedy.js';
import {
  type CheckedScenario,
  type CheckedVariant,
  type Comparison,
  type Cost,
  increaseOf,
  withoutFolder,
} from './result.js';
import { newlySkipped, unpricedChanges } from './unpriced-changes.js';

/** One variant of a gate's scenario. It names the work that both sides of a change are priced on. */
export type GateWork = VariantSource & { builder: VariantBuilder };

/** The work, replayed under the setup on one side of a change. */
export interface Side extends ReturnType<typeof measure> {
  variant: Variant;
  result: VariantResult;
  inputs: Record<string, string>;
}

/** What a change is compared with, as a git ref or a baseline supplies it. */
export interface Before extends Allowance, Partial<Pick<Comparison, 'priceChangeUsd' | 'byFile'>> {
  agent: AgentSetup;
  inputs: Record<string, string>;
  /** The settings that have no price. A version 1 baseline did not record them. */
  unpriced?: Record<string, string>;
  /** Unpriced changes that are not in the settings. */
  otherUnpriced: string[];
  /** The clients that have a gate beside this one. */
  gatedProfiles: string[];
  /** What the old and the new setup cost at the same prices. */
  costs: [before: Cost, after: Cost];
  /** Both, replayed on the same work. Where no input has changed, the old one is not replayed. */
  replays?: [before: Measurement, after: Measurement];
  /** Reasons why the change fails whatever it costs. */
  objections?: string[];
  /** The baseline is being rewritten, so the change is reported and only the new ceilings apply. */
  isUpdate?: boolean;
  /** Someone has accepted an increase or an unpriced change. */
  isAccepted?: boolean;
  /** Names the files or inputs to take back, when there is no smaller remedy. */
  toTakeBack(passes: BudgetTest): string[] | Promise<string[]>;
}

export async function priceSide(
  { builder, name, layers }: GateWork,
  files?: Checkout,
  firstUsd?: number,
): Promise<Side> {
  const variant = await builder.variant(layers, files);
  const measured = measure(variant);
  const result = resultOf(name, variant, measured.measurement, firstUsd);
  requireCheckable(`The variant "${name}" of "${builder.scenario.name}"`, variant, result);
  return { ...measured, variant, result, inputs: inputsOf(variant, result) };
}

/** A setting that names the main model still moves the work that ran on others. */
function modelPin({ agent }: Before, { variant, result }: Side, changes: readonly InputChange[]): InputChange[] {
  const isNew = !agent.keys.model && variant.agent.keys.model && variant.work.recorded;
  return isNew && !changes.some(({ input }) => input === 'model')
    ? [{ input: 'model', before: 'the one that each session ran on', after: result.model }]
    : [];
}

function comparisonOf(before: Before, after: Side): Comparison {
  const increase = increaseOf(...before.costs);
  const changes = changedInputs(before.inputs, after.inputs);
  const [monthBefore, monthAfter = 0] = (before.replays ?? [after.result, after.result]).map((one) => one.usdPerMonth);
  const { unpriced = [], allowedUnpriced = [] } = before.unpriced
    ? unpricedChanges(before.unpriced, after.variant, changes, before.gatedProfiles)
    : {};
  return {
    ...increase,
    increaseUsdPerMonth: monthBefore && monthAfter - monthBefore,
    priceChangeUsd: before.priceChangeUsd ?? 0,
    changedInputs: [...changes, ...modelPin(before, after, changes)],
    unpricedChanges: [...unpriced, ...before.otherUnpriced],
    allowedUnpriced,
    byFile: before.byFile ?? [],
  };
}

/** Judges a change against its budget. With nothing to compare it with, only the ceilings apply. */
async function compare(work: GateWork, before: Before | undefined, after: Side): Promise<CheckedVariant> {
  const { variant, result } = after;
  const baseline = before && comparisonOf(before, after);
  const verdict = ({ failures, isOverBudget }: Failures): CheckedVariant => ({
    ...result,
    passed: !failures.length,
    failures,
    isOverBudget,
    baseline,
  });
  if (!baseline || before.isUpdate) return verdict(failuresOf(variant, result, { budget: variant.keys.budget }));

  const failuresAt = (tried: Variant, cost: Measurement, unpriced: string[] = []): Failures => {
    const increasePercent = (100 + baseline.increasePercent) * (cost.usd / result.usd || 1) - 100;
    return failuresOf(
      tried,
      cost,
      before,
      before.isAccepted ? undefined : { increasePercent, unpricedChanges: unpriced },
    );
  };
  const passes: BudgetTest = (tried, changes) =>
    failuresAt(tried, measure(tried, changes).measurement).failures.length === 0;
  const unpriced = baseline.unpricedChanges.filter((change) => !baseline.allowedUnpriced.includes(change));
  const { failures, isOverBudget } = failuresAt(variant, result, unpriced);
  if (failures.length > 0 && !passes(variant)) baseline.remedy = await remedyFor(work.builder, variant, passes, before);
  const accepted = before.isAccepted
    ? failuresOf(variant, result, before, { ...baseline, unpricedChanges: unpriced }).failures.filter(
        (failure) => !failures.includes(failure),
      )
    : [];
  const skipped = before.unpriced ? newlySkipped(before.unpriced, variant) : [];
  return {
    ...verdict({ failures: [...skipped, ...failures, ...(before.objections ?? [])], isOverBudget }),
    ...(accepted.length > 0 && { accepted }),
  };
}

/** Compares each variant of a scenario. Paths in its warnings are relative to `folder`. */
export async function checkScenario(
  builder: VariantBuilder,
  folder: string,
  sidesOf: (work: GateWork) => Promise<[before: Before | undefined, after: Side]>,
): Promise<CheckedScenario> {
  const variants: CheckedVariant[] = [];
  const ignored = new Set<string>();
  for (const source of builder.scenario.variants) {
    const work = { ...source, builder };
    const [before, after] = await sidesOf(work);
    variants.push(await compare(work, before, after));
    for (const text of after.variant.fromFiles.inForce?.ignored ?? []) ignored.add(withoutFolder(text, folder));
  }
  return { name: builder.scenario.name, variants, removedVariants: [], ignored: [...ignored] };
}
