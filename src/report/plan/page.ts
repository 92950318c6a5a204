import type { Audit } from '../../core/audit/audit.js';
import type { Recommendation } from '../../core/plan/recommendation.js';
import type { Rollout } from '../../history/rollout.js';
import { formatUsd } from '../../support/format.js';
import { breakdownTable } from '../audit/breakdowns.js';
import { limitBlocks } from '../audit/limits.js';
import { missNotes } from '../audit/misses.js';
import { spendPictures } from '../audit/pictures.js';
import { type Block, tableBlock, textBlock } from '../model.js';
import { sizeOf } from '../parts.js';
import { controlsOf } from './controls.js';
import { optionSteps, planSteps } from './pastes.js';

/** How to carry out one client's plan on a page, and its options. */
export function actionBlocks(advice: Recommendation, rollout: Rollout | undefined, showsNames: boolean): Block[] {
  return [
    ...(advice.choices ? [controlsOf(advice, advice.choices, rollout, showsNames)] : planSteps(advice, rollout)),
    ...optionSteps(advice, rollout, showsNames),
  ];
}

/** What a page shows of the period as it was logged, in the figures that an audit gives. */
export function spendingBlocks(spending: Audit): Block[] {
  const { recorded, estimated, history, meters = [] } = spending;
  const money: Block[] = [
    { kind: 'headline', text: 'Where the money went', aside: sizeOf(history) },
    ...textBlock([
      `The calls in the logs cost ${formatUsd(recorded.usd)} at API prices.`,
      estimated.usd >= 0.005 &&
        `With an estimated ${formatUsd(estimated.usd)} that the logs leave out, such as summaries, the work cost ${formatUsd(recorded.usd + estimated.usd)}.`,
    ]),
    ...spendPictures(spending),
    { kind: 'headline', text: 'Why the cache was lost' },
    ...tableBlock({ ...breakdownTable(spending, 'miss'), title: undefined }),
    ...missNotes(spending),
  ];
  const limits: Block[] = [
    { kind: 'headline', text: 'Your limits over time', aside: 'From all of the logs' },
    ...limitBlocks(spending),
  ];
  return [...(meters.length > 0 ? limits : []), ...(recorded.usd > 0 ? money : [])];
}
