import { UNPRICED_FAILURE } from '../check/budget.js';
import type { CheckedScenario, CheckedVariant, CheckResult, Comparison } from '../check/result.js';
import { formatUsd, listSome, plural } from '../support/format.js';
import { type Block, type Column, type Report, type Table, tableBlock, textBlock } from './model.js';
import { CAUSE_LABELS, causesIn, csvOnly } from './parts.js';

const COLUMNS: Column[] = [
  { key: 'scenario' },
  { key: 'name', label: 'Variant' },
  { key: 'baselineUsd', label: 'Before', format: 'usd' },
  { key: 'usd', label: 'Cost', format: 'usd' },
  { key: 'increasePercent', label: 'Change', format: 'change' },
  { key: 'result', label: 'Result' },
  ...csvOnly('window', 'compactions', 'failures'),
];

function rowOf(
  scenario: string,
  { name, usd, window, compactions, passed, failures, isOverBudget, accepted, baseline }: CheckedVariant,
): Table['rows'][number] {
  const result = isOverBudget ? 'over budget' : !passed ? 'failed' : accepted ? 'accepted' : 'ok';
  return {
    scenario,
    name,
    usd,
    window,
    compactions,
    result,
    failures: failures.join(' '),
    baselineUsd: baseline?.usd,
    increasePercent: baseline?.increasePercent,
  };
}

function amountLine({ usd, increasePercent, increaseUsdPerMonth }: Comparison): string | false {
  const increaseUsd = increaseUsdPerMonth ?? (usd * increasePercent) / 100;
  const amount = `${formatUsd(Math.abs(increaseUsd))} ${increaseUsd > 0 ? 'more' : 'less'}`;
  return (
    Math.abs(increasePercent) >= 0.05 &&
    (increaseUsdPerMonth === undefined
      ? `That is ${amount} on this work, at API prices.`
      : `On the latest work, that is ${amount} a month, at API prices.`)
  );
}

function fileTable({ usd, increaseUsdPerMonth, byFile }: Comparison): Block[] {
  const table = tableBlock({
    columns: [
      { key: 'path', label: 'File' },
      { key: 'usd', label: increaseUsdPerMonth === undefined ? 'Adds' : 'Adds a month', format: 'usdChange' },
      { key: 'percent', label: 'Change', format: 'change' },
    ],
    rows: byFile.map((file) => ({
      path: file.path,
      usd: file.usdPerMonth ?? file.usd,
      percent: (100 * file.usd) / usd,
    })),
  });
  const note = 'Each file is priced on top of others, so it can add more or less than it would alone.';
  return [...table, ...textBlock([byFile.length > 1 && note], { quiet: true })];
}

/** A failure is explained in full. A variant that passes only says what changed. */
function explanation(
  { passed, failures, accepted, baseline, byCause }: CheckedVariant,
  title: string | undefined,
  acceptedBy: string | undefined,
): Block[] {
  const changes = (baseline?.changedInputs ?? []).map(
    ({ input, before = 'not set', after = 'not set' }) => `Changed: ${input}, from ${before} to ${after}.`,
  );
  const shown = baseline?.changeByCause ?? byCause;
  const allowed = baseline?.allowedUnpriced ?? [];
  const unpriced = baseline?.unpricedChanges.filter((change) => !allowed.includes(change)) ?? [];
  return [
    ...textBlock(
      [
        ...failures,
        accepted && `Accepted by ${acceptedBy}: ${accepted.join(' ')}`,
        baseline && amountLine(baseline),
        baseline?.remedy && `To get back within the budget: ${baseline.remedy}`,
        unpriced.length > 0 && `Not priced, though it can move the bill: ${listSome(unpriced, 20)}.`,
        failures.includes(UNPRICED_FAILURE) &&
          'To accept the change, run the check with --accept "YOUR NAME". With the GitHub action, set the label compactsim-accept.',
        allowed.length > 0 &&
          `Not priced, and allowed since it can only save or is a subagent's prose: ${listSome(allowed, 20)}.`,
        ...changes,
      ],
      { title },
    ),
    ...(baseline ? fileTable(baseline) : []),
    ...tableBlock({
      columns: [
        { key: 'cause', label: 'Cause' },
        { key: 'usd', label: 'Cost', format: 'usd' },
        ...(baseline ? [{ key: 'change', label: 'Change', format: 'usdChange' } as const] : []),
      ],
      rows: passed
        ? []
        : causesIn([shown]).map((cause) => ({ cause: CAUSE_LABELS[cause], usd: byCause[cause], change: shown[cause] })),
    }),
  ];
}

function scenarioBlocks(
  { name, variants, removedVariants, ignored }: CheckedScenario,
  acceptedBy: string | undefined,
): Block[] {
  const priceChangeUsd = variants.find(({ baseline }) => baseline?.priceChangeUsd)?.baseline?.priceChangeUsd;
  const columns = COLUMNS.filter(({ key }) => key !== 'name' || variants.length > 1);
  return [
    ...tableBlock({ title: name, columns, rows: variants.map((variant) => rowOf(name, variant)) }),
    ...textBlock([
      priceChangeUsd !== undefined &&
        `Prices have changed since the baseline was written, moving it ${priceChangeUsd > 0 ? 'up' : 'down'} by ${formatUsd(Math.abs(priceChangeUsd))}. Both sides use the new prices, so that is no increase.`,
      removedVariants.length > 0 &&
        `In the baseline, and no longer in the scenario: ${listSome(removedVariants, 10)}. That takes a new baseline.`,
      ...ignored.map((text) => `${text}.`).filter((line) => !variants.some(({ failures }) => failures.includes(line))),
    ]),
    ...variants.flatMap((variant) => explanation(variant, variants.length > 1 ? variant.name : undefined, acceptedBy)),
  ];
}

/** In JSON the changes are under `unpriced`. A result can't use that key, whose values are hidden as private models. */
function asData(result: CheckResult): object {
  const renamed = ({ unpricedChanges, ...rest }: Comparison): object => ({ ...rest, unpriced: unpricedChanges });
  const scenarios = result.scenarios.map((scenario) => ({
    ...scenario,
    variants: scenario.variants.map((variant) => ({
      ...variant,
      baseline: variant.baseline && renamed(variant.baseline),
    })),
  }));
  return { ...result, scenarios };
}

/** The result that a report's JSON was written from. */
export function resultFrom(json: string): CheckResult {
  return JSON.parse(json, (key, value) =>
    key === 'baseline' && value ? { ...value, unpricedChanges: value.unpriced } : value,
  );
}

export function checkReport(result: CheckResult): Report {
  // In a monorepo, every gate that init wrote has the same name.
  const isShared = (name: string): boolean => result.scenarios.filter((one) => one.name === name).length > 1;
  const scenarios = result.scenarios.map((one) =>
    one.path && isShared(one.name) ? { ...one, name: `${one.name} (${one.path})` } : one,
  );
  const variants = scenarios.flatMap((scenario) => scenario.variants);
  const failed = variants.filter(({ passed }) => !passed);
  const base = result.base?.replace(/^([\da-f]{10})[\da-f]{30,}$/, '$1');
  const hasFailure = (scenario: CheckedScenario): number => Number(scenario.variants.some(({ passed }) => !passed));
  const verdict =
    failed.length > 0
      ? `${failed.every(({ isOverBudget }) => isOverBudget) ? 'Over budget' : 'Failed'}: ${failed.length} of ${plural(variants.length, 'variant')}`
      : !result.passed
        ? 'A variant was taken out of the gate'
        : variants.length === 0
          ? `Nothing to check: ${base} has no gate yet`
          : result.acceptedBy !== undefined
            ? `Accepted by ${result.acceptedBy}`
            : `Within budget: ${plural(variants.length, 'variant')}`;
  return {
    title: 'compactsim: check',
    data: asData(result),
    csv: {
      columns: COLUMNS,
      rows: scenarios.flatMap((scenario) => scenario.variants.map((variant) => rowOf(scenario.name, variant))),
    },
    blocks: [
      {
        kind: 'headline',
        text: verdict,
        aside: result.updated ? 'baseline updated' : base && `against ${base}`,
        tone: result.passed ? 'good' : 'bad',
      },
      ...textBlock(
        result.gateChanges.map(({ path, change }) => `${path} was ${change}.`),
        { title: 'Changes to the gate itself, which take effect once merged' },
      ),
      ...scenarios
        .toSorted((a, b) => hasFailure(b) - hasFailure(a))
        .flatMap((scenario) => scenarioBlocks(scenario, result.acceptedBy)),
      ...textBlock(
        [variants.length > 0 && "Costs are replays under these settings at today's prices, not what was paid."],
        { quiet: true },
      ),
    ],
  };
}
