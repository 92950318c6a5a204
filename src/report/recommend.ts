import { groups } from 'd3-array';
import type { Evidence, Recommendation } from '../core/plan/recommendation.js';
import { roundWindows } from '../core/plan/sweep.js';
import { formatPercent, formatWindow } from '../support/format.js';
import { actionText, adviceLines, headline, snippetOf } from './advice-text.js';
import { type Block, type Column, type Report, tableBlock, textBlock } from './model.js';
import type { Names } from './names.js';
import {
  assumptionsTable,
  calibrationLines,
  csvOnly,
  describeRediscovery,
  omissions,
  SYNTHETIC_NOTE,
  sizeOf,
  timelineChart,
} from './parts.js';
import { curveChart, windowCauseChart, windowTable } from './windows.js';

const MAX_PEOPLE_SHOWN = 50;

const SUMMARY_COLUMNS: Column[] = [
  { key: 'model', label: 'Model' },
  { key: 'sharePercent', label: 'Recent use', format: 'percent' },
  { key: 'advice', label: 'Advice' },
  { key: 'savingPercent', label: 'Saves', format: 'percent' },
  ...csvOnly(
    'profile',
    'action',
    'confidence',
    'window',
    'current',
    'ttl',
    'savingLowPercent',
    'savingHighPercent',
    'savingUsd',
    'savingUsdPerMonth',
    'rangeLow',
    'rangeHigh',
    'synthetic',
  ),
];

function summaryRow(advice: Recommendation): Report['csv']['rows'][number] {
  const { share, range, evidence, history, currentSource: _, overridingProjects: __, ...plain } = advice;
  const isSet = advice.action === 'set';
  const action = advice.profile === 'codex' && isSet ? `Limit ${advice.window}` : actionText(advice);
  return {
    ...plain,
    sharePercent: share * 100,
    advice: `${action}${isSet && advice.confidence === 'provisional' ? ' (provisional)' : ''}`,
    savingLowPercent: isSet ? evidence?.interval?.[0] : undefined,
    savingHighPercent: isSet ? evidence?.interval?.[1] : undefined,
    rangeLow: range[0],
    rangeHigh: range[1],
    synthetic: history.synthetic,
  };
}

function evidenceBlocks(advice: Recommendation, evidence: Evidence): Block[] {
  const { curve, before, near, sensitivity, people } = evidence;
  const { window, current, ttl, currentTtl } = advice;
  const shown = new Set([...roundWindows(curve.map((row) => row.window)), window, current]);
  // One row stands for all the windows that thrash, and one for all that the work never reaches.
  const rows = curve
    .filter((row) => shown.has(row.window))
    .filter(
      (row, i, all) =>
        (row.usd !== all[i - 1]?.usd && !all[i + 1]?.thrashes) || row.window === window || row.window === current,
    );
  const marks: [string, number][] =
    window === current
      ? [['now', current]]
      : [
          ['advised', window],
          ['now', current],
        ];
  const table = windowTable(rows, before.usd, marks);
  return [
    curveChart(curve, {
      band: near,
      markers: marks.map(([mark, x]) => ({ x, label: `${mark}: ${formatWindow(x)}` })),
      caption:
        'The whole history at each window. Blue shading spans the range of re-discovery, and green marks the windows within 3% of the cheapest.',
    }),
    ttl === currentTtl ? table : { ...table, title: `With the ${ttl} cache, against today's settings` },
    {
      kind: 'htmlOnly',
      blocks: [
        windowCauseChart(rows),
        timelineChart(evidence.timelines),
        ...tableBlock({
          title: 'How the answer moves with re-discovery',
          columns: [
            { key: 'rediscovery', label: 'Extra work after each compaction' },
            { key: 'cheapestWindow', label: 'Cheapest window', format: 'tokens' },
          ],
          rows: sensitivity.map((level) => ({ rediscovery: describeRediscovery(level), cheapestWindow: level.window })),
        }),
        ...tableBlock({
          title: 'People, dearest first',
          columns: [
            { key: 'person', label: 'Pseudonym' },
            { key: 'personUsd', label: 'Cost after', format: 'usd' },
            { key: 'savingPercent', label: 'Saves', format: 'percent' },
            { key: 'ownWindow', label: 'Own best window', format: 'tokens' },
          ],
          rows: (people?.each ?? [])
            .slice(0, MAX_PEOPLE_SHOWN)
            .map(({ usd, window: ownWindow, ...one }) => ({ ...one, personUsd: usd, ownWindow })),
        }),
        ...assumptionsTable(evidence.calibration),
      ],
    },
  ];
}

function clientBlocks([main, ...others]: Recommendation[]): Block[] {
  const { evidence, history, replayErrorPercent } = main;
  const snippet = snippetOf(main);
  const error = Math.abs(replayErrorPercent ?? 0);
  return [
    headline(main),
    ...(snippet ? [{ kind: 'code', text: snippet } as const] : []),
    ...textBlock([history.synthetic && SYNTHETIC_NOTE, ...adviceLines(main)]),
    ...(evidence ? evidenceBlocks(main, evidence) : []),
    ...tableBlock({
      title: 'By model',
      columns: SUMMARY_COLUMNS,
      rows: others.length > 0 ? [main, ...others].map(summaryRow) : [],
    }),
    ...textBlock(
      [
        others.length > 0 && 'Windows are priced for the whole history, and savings by recent use.',
        `${sizeOf(history)}${evidence ? ` Replay matches the logs to ${formatPercent(Math.max(error, 0.1))}.` : ''}`,
        ...(evidence ? calibrationLines(evidence.calibration) : []),
        ...omissions(history),
      ],
      { quiet: true },
    ),
  ];
}

function named(advice: Recommendation, names: Names): Recommendation {
  const { evidence, overridingProjects } = advice;
  const people = evidence?.people && {
    ...evidence.people,
    each: evidence.people.each.map((one) => ({ ...one, person: names.of('person', one.person) })),
  };
  return {
    ...advice,
    overridingProjects: overridingProjects.map((one) => names.of('project', one)),
    evidence: evidence && { ...evidence, people },
  };
}

export function recommendReport(unnamed: Recommendation[], names: Names): Report {
  const recommendations = unnamed.map((one) => named(one, names));
  const forJson = recommendations.map((one) => ({
    ...one,
    snippet: snippetOf(one),
    evidence: one.evidence && { ...one.evidence, timelines: undefined },
  }));
  return {
    title: 'compactsim: recommendation',
    data: { recommendations: forJson },
    csv: { columns: SUMMARY_COLUMNS, rows: recommendations.map(summaryRow) },
    blocks: groups(recommendations, ({ history }) => history).flatMap(([, own]) => clientBlocks(own)),
  };
}
