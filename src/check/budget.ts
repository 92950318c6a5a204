import { min } from 'd3-array';
import type { ScenarioKeys } from '../scenario/language/schema.js';
import { measure } from '../scenario/measure.js';
import type { Measurement } from '../scenario/result.js';
import { skippedCount } from '../scenario/run.js';
import type { Variant } from '../scenario/variant.js';
import { recordOf } from '../support/collections.js';
import { InputError } from '../support/errors.js';
import { formatPercent, formatUsd, plural } from '../support/format.js';
import type { Comparison } from './result.js';

export type Budget = NonNullable<ScenarioKeys['budget']>;
const LIMITS = ['usd', 'usdPerSession', 'increase', 'overspend', 'compactionsPerSession'] as const;

/** Each limit at the lower of a scenario's and that which a baseline recorded among its inputs. */
export function stricterOf(own: Budget, inputs: Record<string, string>): Budget {
  const limits = recordOf(LIMITS, (name) => min([own[name], Number(inputs[`budget.${name}`])], (limit) => limit));
  return { ...limits, unpriced: inputs['budget.unpriced'] === 'fail' ? 'fail' : own.unpriced };
}

/** The figures that a budget limits. */
export type Standing = Record<Exclude<(typeof LIMITS)[number], 'increase'>, number> & { problem?: string };

export function standingOf(variant: Variant, measurement: Measurement, { overspend }: Budget): Standing {
  return {
    usd: measurement.usd,
    usdPerSession: measurement.dearestSessionUsd,
    compactionsPerSession: measurement.mostCompactionsInASession,
    overspend: overspend === undefined ? 0 : measurement.usd / measure(variant, variant.bestSize()).measurement.usd - 1,
    problem: variant.keys.policy === 'recorded' ? undefined : measurement.problem,
  };
}

/** With `before`, a limit that was already passed fails only a change that makes it worse. */
export function failuresOf(
  budget: Budget,
  now: Standing,
  comparison?: Pick<Comparison, 'increasePercent' | 'unpriced'>,
  before?: Standing,
): string[] {
  const percent = (share: number): string => formatPercent(share * 100);
  const over = (name: Exclude<keyof Standing, 'problem'>, say: (value: number, limit: number) => string): string[] => {
    const limit = budget[name];
    return limit !== undefined && now[name] > Math.max(limit, before?.[name] ?? limit) + 1e-9
      ? [say(now[name], limit)]
      : [];
  };
  const grown = (comparison?.increasePercent ?? 0) / 100;
  const { increase = Infinity } = budget;
  return [
    ...over('usd', (usd, limit) => `It costs ${formatUsd(usd)}, over the ceiling of ${formatUsd(limit)}.`),
    ...over(
      'usdPerSession',
      (usd, limit) => `A session costs ${formatUsd(usd)}, over the ceiling of ${formatUsd(limit)}.`,
    ),
    ...(grown > increase + 1e-9
      ? [
          `It costs ${percent(grown)} more than the ${before ? 'base' : 'baseline'}, and ${percent(increase)} is allowed.`,
        ]
      : []),
    ...over(
      'overspend',
      (share, limit) => `It costs ${percent(share)} more than the best window, and ${percent(limit)} is allowed.`,
    ),
    ...over(
      'compactionsPerSession',
      (count, limit) => `A session has ${plural(count, 'compaction')}, and the most allowed is ${limit}.`,
    ),
    ...(now.problem && now.problem !== before?.problem
      ? [`It ${now.problem}, so the work could not be done at this cost.`]
      : []),
    ...(budget.unpriced === 'fail' && comparison?.unpriced.length
      ? ['It makes a change that cannot be priced, and the budget allows none.']
      : []),
  ];
}

/** Whatever would make the cost look lower than it is stops the check. */
export function requireSound(label: string, variant: Variant, { unpriced }: Measurement): void {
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
