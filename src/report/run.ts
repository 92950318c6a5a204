import { groups, least } from 'd3-array';
import { CUSTOM_MODEL } from '../pricing/model-id.js';
import { TOKEN_CLASSES } from '../pricing/tokens.js';
import type { BreakEven, ScenarioResult, VariantResult } from '../scenario/result.js';
import {
  formatChange,
  formatDates,
  formatPercent,
  formatUsd,
  formatWindow,
  listSome,
  plural,
} from '../support/format.js';
import { type Block, type Column, type Report, type Table, tableBlock, textBlock } from './model.js';
import {
  CAUSE_LABELS,
  causeCells,
  causeChart,
  causesIn,
  csvOnly,
  otherClientsLine,
  sizeOf,
  timelineChart,
} from './parts.js';

const MAX_BARS = 40;
const MAX_ASSUMED_VALUES = 6;
const NAME: Column = { key: 'name', label: 'Variant' };

const COLUMNS: Column[] = [
  { key: 'scenario' },
  NAME,
  { key: 'usd', label: 'Cost', format: 'usd' },
  { key: 'changePercent', label: 'Change', format: 'change' },
  { key: 'setting', label: 'Window', format: 'tokens' },
  { key: 'compactions', label: 'Compactions', format: 'count' },
  { key: 'waitSeconds', label: 'Wait', format: 'seconds' },
  { key: 'above200kPercent', label: '>200k', format: 'percent' },
  ...csvOnly(
    'window',
    'trigger',
    'model',
    'ttl',
    'feasible',
    'lowUsd',
    'highUsd',
    'assumed',
    ...TOKEN_CLASSES,
    ...Object.keys(CAUSE_LABELS).map((cause) => `${cause}Usd`),
  ),
];

function rowOf(
  scenario: string,
  { byCause, tokens, spread, assumed, unpriced, ...one }: VariantResult,
): Table['rows'][number] {
  const usd = one.usd > 0 || unpriced.length === 0 ? one.usd : undefined;
  return {
    scenario,
    ...one,
    usd,
    setting: one.trigger === null ? 'none' : formatWindow(one.window),
    ...tokens,
    ...causeCells(byCause),
    lowUsd: spread?.[0],
    highUsd: spread?.[1],
    assumed: Object.keys(assumed).join(' '),
  };
}

function breakEvenLine({ key, crossings, cheaperBelow }: BreakEven): string {
  const [first, ...later] = crossings;
  if (!first) return `No break-even: "${cheaperBelow}" is cheaper over the whole range of ${key}.`;
  const again = later.map(({ shown, cheaperAbove }) => ` From ${shown}, "${cheaperAbove}" is cheaper again.`);
  return `Break-even at ${key} ${first.shown}: "${cheaperBelow}" is cheaper below it, and "${first.cheaperAbove}" above.${again.join('')}`;
}

/** Only variants that did the same work can be compared. */
function cheapestOf(variants: readonly VariantResult[]): VariantResult | undefined {
  return variants.length > 1
    ? least(
        variants.filter(({ feasible }) => feasible),
        ({ usd }) => usd,
      )
    : undefined;
}

function changeBlocks(variants: readonly VariantResult[], differingKeys: readonly string[][] = []): Block[] {
  if (differingKeys.length < 2) return [];
  const items = variants.slice(0, MAX_BARS).map(({ name }, i) => ({
    text: name,
    note: differingKeys[i].join('; ') || 'It changes nothing.',
    pastes: [],
  }));
  return [{ kind: 'steps', title: 'What each variant changes', items }];
}

function cheapestLines(workloads: readonly VariantResult[][]): string[] {
  return workloads.slice(0, MAX_BARS).flatMap((variants) => {
    const cheapest = cheapestOf(variants);
    if (!cheapest) return [];
    const saving =
      cheapest.changePercent <= -0.05
        ? `, ${formatPercent(-cheapest.changePercent)} less than "${variants[0].name}"`
        : '';
    return `Cheapest: "${cheapest.name}", at ${formatUsd(cheapest.usd)}${saving}.`;
  });
}

function policyEffectLine({ name, changePercent, policyChangePercent }: VariantResult): string | false {
  const differs = policyChangePercent !== undefined && Math.abs(policyChangePercent - changePercent) >= 0.5;
  return (
    differs &&
    `"${name}" has a window behind it. Against the same variant with that window and no other policy, its change is ${formatChange(policyChangePercent)}.`
  );
}

/** Values may end in the same remark, as in "400k, the client's default", which is then made once. */
function anyOf(values: readonly string[]): string {
  const parts = values.map((value) => value.split(/(?=, )/, 2));
  const [[, remark = '']] = parts;
  const isShared = parts.every(([, one = '']) => one === remark);
  const shown = (isShared ? parts.map(([value]) => value) : values).slice(0, MAX_ASSUMED_VALUES);
  return `${shown.join(' or ')}${shown.length < values.length ? ' or others' : ''}${isShared ? remark : ''}`;
}

function assumedLine(variants: VariantResult[]): string | false {
  const byKey = groups(
    variants.flatMap(({ assumed }) => Object.entries(assumed)),
    ([key]) => key,
  );
  const parts = byKey.map(([key, entries]) => `${key} ${anyOf([...new Set(entries.map(([, value]) => value))])}`);
  return parts.length > 0 && `Assumed: ${parts.join('; ')}.`;
}

function scenarioBlocks({
  name,
  description,
  variants,
  breakEven,
  synthetic,
  skipped,
  otherClients,
  timelines,
  history,
  period,
  movesWork,
  ignored,
  differingKeys,
}: ScenarioResult): Block[] {
  const unpriced = [...new Set(variants.flatMap((variant) => variant.unpriced))];
  const workloads = groups(variants, ({ workload }) => workload).map(([, one]) => one);
  const cheapest = unpriced.length === 0 ? workloads.map(cheapestOf) : [];
  const rows = variants.map((variant) => ({
    ...rowOf(name, variant),
    name: `${variant.name}${variant.feasible ? '' : ' (infeasible)'}`,
    badge: cheapest.includes(variant) && 'cheapest',
  }));
  const having = (problem: VariantResult['problem'], reason: string): string | false => {
    const names = variants.filter((variant) => variant.problem === problem).map((variant) => `"${variant.name}"`);
    return names.length > 0 && `Infeasible, since ${reason}: ${listSome(names)}.`;
  };
  // One variant needs no name, and has nothing to change against.
  const shown = (columns: Column[]): Column[] =>
    columns.filter(({ key }) => variants.length > 1 || !['name', 'changePercent'].includes(key));
  const hasSmallChange = variants.some(
    ({ changePercent, compactions }) =>
      compactions > 0 && Math.abs(changePercent) >= 0.05 && Math.abs(changePercent) < 1,
  );
  const models = new Set(variants.map(({ model }) => model));
  const causes = causesIn(variants.map(({ byCause }) => byCause));
  return [
    {
      kind: 'headline',
      text: name,
      aside: [
        `${synthetic ? 'synthetic' : 'recorded'} workload${models.size === 1 && !models.has(CUSTOM_MODEL) ? ` on ${variants[0].model}` : ''}`,
        period ? formatDates(period) : history && sizeOf(history),
      ]
        .filter(Boolean)
        .join(', '),
    },
    ...(unpriced.length === 0 && workloads.length === 1
      ? cheapestLines(workloads).map((text): Block => ({ kind: 'lead', text }))
      : []),
    ...textBlock([
      description,
      movesWork && `This scenario moves your work to ${variants[0].model}. To keep your models, add --set model=null.`,
      ...(unpriced.length === 0 && workloads.length > 1
        ? ['Each change is against the first variant with the same workload.', ...cheapestLines(workloads)]
        : []),
      ...ignored.map((text) => `${text}.`),
      breakEven && breakEvenLine(breakEven),
      ...variants.slice(0, MAX_BARS).map(policyEffectLine),
      having('overflows', "a context overflows the model's limit"),
      having('thrashes', 'compactions would follow one another with no room to work'),
      unpriced.length > 0 &&
        `No price for ${listSome(unpriced)}: left out of the dollars. Add rates under prices.models.`,
      otherClientsLine(otherClients, 'the profile key'),
      skipped > 0 && `Skipped in the traces: ${plural(skipped, 'broken line or file')}.`,
    ]),
    ...tableBlock({ columns: shown(COLUMNS), rows, badge: 'badge' }),
    ...changeBlocks(variants, differingKeys),
    ...tableBlock({
      title: 'Spread: eight draws in ten cost',
      columns: shown([
        NAME,
        { key: 'lowUsd', label: 'From', format: 'usd' },
        { key: 'highUsd', label: 'To', format: 'usd' },
      ]),
      rows: variants.some(({ spread }) => spread) ? rows : [],
    }),
    { ...causeChart('Variant', variants.slice(0, MAX_BARS)), isTabled: true },
    ...tableBlock({
      title: 'By cause',
      isDetail: true,
      columns: [
        ...shown([NAME]),
        ...causes.map((cause): Column => ({ key: `${cause}Usd`, label: CAUSE_LABELS[cause], format: 'usd' })),
      ],
      rows: causes.length > 0 ? rows : [],
    }),
    timelineChart(timelines),
    ...textBlock(
      [
        '">200k" is the share of calls whose context is larger than that.',
        hasSmallChange && 'A change of under 1% can come from where compactions happen to fall.',
        assumedLine(variants),
      ],
      {
        quiet: true,
      },
    ),
  ];
}

export function runReport(scenarios: ScenarioResult[]): Report {
  return {
    title: 'compactsim: scenarios',
    data: { scenarios: scenarios.map(({ timelines: _, ...scenario }) => scenario) },
    csv: {
      columns: COLUMNS,
      rows: scenarios.flatMap(({ name, variants }) => variants.map((variant) => rowOf(name, variant))),
    },
    blocks: scenarios.flatMap(scenarioBlocks),
  };
}
