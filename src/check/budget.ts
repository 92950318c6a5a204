import { min } from 'd3-array';
import type { ScenarioKeys } from '../scenario/language/schema.js';
import { measure } from '../scenario/measure.js';
import type { Measurement } from '../scenario/result.js';
import { skippedCount } from '../scenario/run.js';
import type { Variant } from '../scenario/variant.js';
import { recordOf } from '../support/collections.js';
import { InputError } from '../support/errors.js';
import { formatPercent, formatUsd, plural } from '../support/format.js';
import type { CheckedVariant, Comparison } from './result.js';

type Budget = NonNullable<ScenarioKeys['budget']>;
const LIMITS = ['usd', 'usdPerSession', 'increase', 'overspend', 'compactionsPerSession'] as const;
type Ceiling = Exclude<(typeof LIMITS)[number], 'increase'>;
type BudgetedFigures = Record<Ceiling, number> & { problem?: string };

export const UNPRICED_FAILURE = 'It makes a change that cannot be priced, and the budget allows none.';

/** What a change is allowed to cost. */
export interface Allowance {
  budget?: Budget;
  /** What a failure calls the earlier side. */
  label?: 'base' | 'baseline';
  /** Figures from before the change. One that was already over its limit fails only if it gets worse. */
  tolerated?: Partial<BudgetedFigures>;
  /** Dollars are multiplied by this before they are held against a ceiling. */
  ceilingScale?: number;
}

/** Takes each limit from the scenario's budget or from a baseline's inputs, whichever is lower. */
export function stricterOf(budget: Budget | undefined, inputs: Record<string, string>): Budget {
  const limits = recordOf(LIMITS, (name) => min([budget?.[name], Number(inputs[`budget.${name}`])], (limit) => limit));
  return { ...limits, unpriced: inputs['budget.unpriced'] === 'fail' ? 'fail' : budget?.unpriced };
}

export function budgetedFigures(
  variant: Variant,
  cost: Measurement,
  { overspend }: Budget = {},
  scale = 1,
): BudgetedFigures {
  return {
    usd: cost.usd * scale,
    usdPerSession: cost.dearestSessionUsd * scale,
    compactionsPerSession: cost.mostCompactionsInASession,
    overspend: overspend === undefined ? 0 : cost.usd / measure(variant, variant.bestSize()).measurement.usd - 1,
    problem: variant.keys.policy === 'recorded' ? undefined : cost.problem,
  };
}

export type Failures = Pick<CheckedVariant, 'failures' | 'isOverBudget'>;

export function failuresOf(
  variant: Variant,
  cost: Measurement,
  { budget = {}, label, tolerated = {}, ceilingScale }: Allowance,
  change?: Pick<Comparison, 'increasePercent' | 'unpricedChanges'>,
): Failures {
  const now = {
    ...budgetedFigures(variant, cost, budget, ceilingScale),
    increase: (change?.increasePercent ?? 0) / 100,
  };
  const percent = (share: number): string => formatPercent(share * 100);
  const messages: Record<(typeof LIMITS)[number], (value: number, limit: number) => string> = {
    usd: (usd, limit) => `It costs ${formatUsd(usd)}, over the ceiling of ${formatUsd(limit)}.`,
    usdPerSession: (usd, limit) => `A session costs ${formatUsd(usd)}, over the ceiling of ${formatUsd(limit)}.`,
    increase: (share, limit) => `It costs ${percent(share)} more than the ${label}, and ${percent(limit)} is allowed.`,
    overspend: (share, limit) =>
      `It costs ${percent(share)} more than the best window, and ${percent(limit)} is allowed.`,
    compactionsPerSession: (count, limit) =>
      `A session has ${plural(count, 'compaction')}, and the most allowed is ${limit}.`,
  };
  const failures = LIMITS.flatMap((name) => {
    const limit = budget[name] ?? Infinity;
    const earlier = name === 'increase' ? undefined : tolerated[name];
    return now[name] > Math.max(limit, earlier ?? limit) + 1e-9 ? messages[name](now[name], limit) : [];
  });
  const isOverBudget = failures.length > 0;
  if (now.problem && now.problem !== tolerated.problem)
    failures.push(`It ${now.problem}, so the work could not be done at this cost.`);
  if (budget.unpriced === 'fail' && change?.unpricedChanges.length) failures.push(UNPRICED_FAILURE);
  return { failures, isOverBudget };
}

/** Stops the check if there is no budget, or if anything would make the cost look lower than it is. */
export function requireCheckable(label: string, variant: Variant, { unpriced }: Measurement): void {
  const { otherClients = [], history } = variant.work.recorded ?? {};
  const faults = [
    Object.keys(variant.keys.budget ?? {}).length === 0 &&
      'has no budget, so there is nothing to check. Add one, such as "budget: { increase: 5% }"',
    unpriced.length > 0 && `uses ${unpriced.join(', ')}, which has no price. Give its rates under prices.models`,
    otherClients.length > 0 &&
      'has traces from several clients. Choose one with the profile key, or give each its own variant',
    history?.callsWithoutUsage &&
      `has ${plural(history.callsWithoutUsage, 'call')} with no usage, so its cost is not known. Leave out those logs, or log usage`,
    skippedCount(variant) > 0 &&
      'has traces with broken lines or unreadable files. See them with compactsim audit, or keep what is good with compactsim export',
  ];
  const fault = faults.find(Boolean);
  if (fault) throw new InputError(`${label} ${fault}.`);
}
