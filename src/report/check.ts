import type { CheckedVariant, CheckResult } from '../check/check.js';
import { formatUsd, listSome, plural } from '../support/format.js';
import { type Block, type Column, type Report, type Table, tableBlock, textBlock } from './model.js';
import { CAUSE_LABELS, causesIn, csvOnly } from './parts.js';

const COLUMNS: Column[] = [
  { key: 'scenario' },
  { key: 'name', label: 'Variant' },
  { key: 'baselineUsd', label: 'Baseline', format: 'usd' },
  { key: 'usd', label: 'Cost', format: 'usd' },
  { key: 'increasePercent', label: 'Change', format: 'change' },
  { key: 'result', label: 'Result' },
  ...csvOnly('window', 'compactions', 'failures'),
];

function rowOf(
  scenario: string,
  { name, usd, window, compactions, passed, failures, baseline }: CheckedVariant,
): Table['rows'][number] {
  const result = passed ? 'ok' : 'over budget';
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

/** A failure is explained in full. A variant that passes only says what changed in its inputs. */
function explanation({ name, passed, failures, baseline, byCause }: CheckedVariant): Block[] {
  const changes = (baseline?.changedInputs ?? []).map(
    ({ input, before = 'not set', after = 'not set' }) => `Changed: ${input}, from ${before} to ${after}.`,
  );
  const shown = baseline?.changeByCause ?? byCause;
  return [
    ...textBlock([...failures, ...changes], { title: name }),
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

function scenarioBlocks({ name, variants, removedVariants }: CheckResult['scenarios'][number]): Block[] {
  const priceChangeUsd = variants.find(({ baseline }) => baseline?.priceChangeUsd)?.baseline?.priceChangeUsd;
  return [
    ...tableBlock({ title: name, columns: COLUMNS, rows: variants.map((variant) => rowOf(name, variant)) }),
    ...textBlock([
      priceChangeUsd !== undefined &&
        `Prices have changed since the baseline was written, moving it ${priceChangeUsd > 0 ? 'up' : 'down'} by ${formatUsd(Math.abs(priceChangeUsd))}. Both sides use the new prices, so that is no increase.`,
      removedVariants.length > 0 && `In the baseline, and no longer in the scenario: ${listSome(removedVariants, 10)}.`,
    ]),
    ...variants.flatMap(explanation),
  ];
}

export function checkReport(result: CheckResult): Report {
  const variants = result.scenarios.flatMap((scenario) => scenario.variants);
  const failed = variants.filter(({ passed }) => !passed).length;
  const verdict =
    failed > 0
      ? `Over budget: ${failed} of ${plural(variants.length, 'variant')}`
      : `Within budget: ${plural(variants.length, 'variant')}`;
  return {
    title: 'compactsim: check',
    data: result,
    csv: {
      columns: COLUMNS,
      rows: result.scenarios.flatMap(({ name, variants: own }) => own.map((variant) => rowOf(name, variant))),
    },
    blocks: [
      {
        kind: 'headline',
        text: verdict,
        aside: result.updated ? 'baseline updated' : undefined,
        tone: failed > 0 ? 'bad' : 'good',
      },
      ...result.scenarios.flatMap(scenarioBlocks),
    ],
  };
}
