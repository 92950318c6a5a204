import { groups } from 'd3-array';
import { profileNamed } from '../../clients/index.js';
import type { Audit } from '../../core/audit/audit.js';
import type { Recommendation } from '../../core/plan/recommendation.js';
import type { Rollout } from '../../history/rollout.js';
import { formatUsd } from '../../support/format.js';
import { spendPictures } from '../audit/pictures.js';
import { type Block, type Column, type Report, type Table, tableBlock, textBlock } from '../model.js';
import { assumptionsTable, csvOnly, omissions } from '../parts.js';
import { type Applying, actionText, answerBlocks, pasteBlocks, snippetOf } from './answer.js';
import { controlsOf } from './controls.js';
import { evidenceLines, peopleBlocks, windowBlocks } from './evidence.js';

interface ReportOptions {
  applying: Applying;

  showsNames: boolean;
}

interface PlanResult {
  recommendations: Recommendation[];
  rollouts: Rollout[];
  /** For a page. */
  spending?: Audit;
}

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
    'paidUsd',
    'beforeUsd',
    'afterUsd',
  ),
];

function summaryRow(advice: Recommendation): Table['rows'][number] {
  const { share, range, evidence, history, action, confidence, savingPercent } = advice;
  const { model, profile, window, current, ttl, savingUsd, savingUsdPerMonth, paidUsd, beforeUsd, afterUsd } = advice;
  const [savingLowPercent, savingHighPercent] = evidence?.interval ?? [];
  return {
    ...{
      model,
      profile,
      action,
      confidence,
      window,
      current,
      ttl,
      savingUsd,
      savingUsdPerMonth,
      paidUsd,
      beforeUsd,
      afterUsd,
    },
    ...{
      savingPercent,
      savingLowPercent,
      savingHighPercent,
      rangeLow: range[0],
      rangeHigh: range[1],
      synthetic: history.synthetic,
    },
    sharePercent: share * 100,
    advice: `${actionText(advice)}${action === 'set' && confidence === 'provisional' ? ' (provisional)' : ''}`,
  };
}

function clientBlocks([main, ...others]: Recommendation[], options: ReportOptions, rollouts: Rollout[]): Block[] {
  const { evidence, history, profile } = main;
  const rollout = rollouts.find((one) => one.profile === profile);
  const answer = answerBlocks(main, options.applying);
  return [
    ...answer.plan,
    ...(main.choices ? [controlsOf(main, main.choices)] : []),
    ...answer.options,
    ...(evidence ? windowBlocks(main, evidence) : []),
    ...(evidence?.people ? peopleBlocks(main, evidence.people) : []),
    ...(rollout && options.applying !== 'now'
      ? [
          {
            kind: 'code',
            title: `To ${evidence?.people ? 'roll it out' : 'set it by hand'}, in ${rollout.file}:`,
            text: rollout.text,
          } as const,
        ]
      : []),
    ...tableBlock({
      title: 'The window for your other models, if all the work ran on each',
      columns: SUMMARY_COLUMNS,
      rows: others.filter((one) => one.evidence?.searchedWindow !== false).map(summaryRow),
    }),
    ...pasteBlocks(main, options.showsNames),
    ...textBlock([...(evidence ? evidenceLines(main, evidence) : []), ...omissions(history)], { quiet: true }),
    { kind: 'htmlOnly', summary: 'Assumptions', blocks: evidence ? assumptionsTable(evidence.calibration) : [] },
  ];
}

export function recommendReport({ recommendations, rollouts, spending }: PlanResult, options: ReportOptions): Report {
  const withText = (one: Recommendation): object => {
    const { paste } = profileNamed(one.profile).wording;
    const pasted = one.options.map((option) => ({
      ...option,
      paste: option.names?.length && !options.showsNames ? undefined : paste?.(option),
    }));
    return {
      ...one,
      options: pasted,
      snippet: snippetOf(one),
      rollout: rollouts.find(({ profile }) => profile === one.profile),
    };
  };
  return {
    title: 'compactsim: the plan',
    data: { recommendations: recommendations.map(withText) },
    csv: { columns: SUMMARY_COLUMNS, rows: recommendations.map(summaryRow) },
    blocks: [
      ...groups(recommendations, ({ profile, profileAssumed }) => `${profile} ${profileAssumed}`).flatMap(
        ([, ofClient]) => clientBlocks(ofClient, options, rollouts),
      ),
      ...(spending && spending.recorded.usd > 0
        ? [
            {
              kind: 'headline',
              text: 'Where the money went',
              aside: `${formatUsd(spending.recorded.usd)} as logged`,
            } as const,
            ...spendPictures(spending),
          ]
        : []),
    ],
  };
}
