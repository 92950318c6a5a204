import { group } from 'd3-array';
import { profileNamed } from '../../clients/index.js';
import type { Audit } from '../../core/audit/audit.js';
import type { Recommendation } from '../../core/plan/recommendation.js';
import { isForTeam } from '../../core/plan/recommendation.js';
import type { Rollout } from '../../history/rollout.js';
import { type Block, type Column, type Report, type Table, textBlock } from '../model.js';
import { assumptionsTable, csvOnly } from '../parts.js';
import { evidenceLines, pasteBlocks, windowBlocks } from './explain.js';
import type { ScreenOptions } from './first-screen.js';
import { firstScreen, optionTable, planBlocks, snippetOf, WHOLE } from './first-screen.js';
import { actionBlocks, spendingBlocks } from './page.js';
import { actionText } from './sentences.js';
import { peopleBlocks, rolledOutBlocks, teamCsv, teamTotalOf, totalBlocks } from './team.js';

interface ReportOptions extends ScreenOptions {
  showsNames: boolean;
  /** Everything, and not only the first screen. */
  isExplained?: boolean;
}

interface PlanResult {
  recommendations: Recommendation[];
  rollouts: Rollout[];
  /** For a page. */
  spending?: Audit;
}

const SUMMARY_COLUMNS: Column[] = [
  { key: 'model', label: 'Model' },
  { key: 'sharePercent', label: 'Share', format: 'percent' },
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
    'from',
    'to',
    'cap',
    'limitsSavingPercent',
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
    from: advice.period?.from,
    to: advice.period?.to,
    cap: advice.cap,
    limitsSavingPercent: advice.limits?.savingPercent,
    sharePercent: share * 100,
    advice: `${actionText(advice)}${action === 'set' && confidence === 'provisional' ? ' (provisional)' : ''}`,
  };
}

/** One client's plan, and then all that is behind it. */
function explainedBlocks(
  ofClient: Recommendation[],
  options: ReportOptions,
  rollouts: Rollout[],
  isPage: boolean,
): [plan: Block[], details: Block[]] {
  const [main] = ofClient;
  const { evidence, profile } = main;
  // A page gives the snippet with the other lines to paste.
  const plan = planBlocks(ofClient, options, WHOLE).filter((block) => !isPage || block.kind !== 'code' || block.pastes);
  if (!evidence) return [plan, []];
  const rollout = rollouts.find((one) => one.profile === profile);
  const title = `To ${evidence.people ? 'roll it out' : 'set it by hand'}, put this in ${rollout?.file}:`;
  const actions: Block[] = isPage
    ? actionBlocks(main, rollout, options.showsNames)
    : [
        ...(rollout && options.applying !== 'now' ? [{ kind: 'code', title, text: rollout.text } as const] : []),
        ...optionTable(main),
        ...pasteBlocks(main, options.showsNames),
      ];
  return [
    plan,
    [
      ...actions,
      // Controls bring a chart that follows them.
      ...windowBlocks(main, evidence).filter(({ kind }) => kind !== 'chart' || !main.choices),
      ...textBlock(evidenceLines(main, evidence), { quiet: true, title: isPage ? 'What this rests on' : undefined }),
      { kind: 'htmlOnly', summary: 'Assumptions', blocks: assumptionsTable(evidence.calibration) },
    ],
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
  const byClient = [
    ...group(recommendations, ({ profile, profileAssumed }) => `${profile} ${profileAssumed}`).values(),
  ];
  const team = teamTotalOf(recommendations);
  const explained = (): Block[] => {
    const [[first, details], ...others] = byClient.map((ofClient) =>
      explainedBlocks(ofClient, options, rollouts, spending !== undefined),
    );
    if (!team) return [...first, ...details, ...others.flat(2)];
    const people = peopleBlocks(team, true);
    const start = others.length > 0 ? [...totalBlocks(team), ...people, ...first] : [...first, ...people];
    return [...rolledOutBlocks(recommendations), ...start, ...details, ...others.flat(2)];
  };
  return {
    title: team ? "compactsim: the team's plan" : 'compactsim: the plan',
    data: { recommendations: recommendations.map(withText), team },
    csv: recommendations.some(isForTeam)
      ? teamCsv(recommendations)
      : { columns: SUMMARY_COLUMNS, rows: recommendations.map(summaryRow) },
    blocks: [
      ...(options.isExplained ? explained() : firstScreen(byClient, options, team)),
      ...(spending ? spendingBlocks(spending) : []),
    ],
  };
}
