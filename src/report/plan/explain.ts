import { profileNamed } from '../../clients/index.js';
import { PUBLISHED_REDISCOVERY } from '../../core/calibrate/rediscovery.js';
import { decidingChange } from '../../core/plan/changes.js';
import type { Difference } from '../../core/plan/differences.js';
import { OPTION_LEVERS, WINDOW_LEVER } from '../../core/plan/levers/index.js';
import type { CurveRow, Evidence, Recommendation } from '../../core/plan/recommendation.js';
import { formatChange, formatPercent, formatUsd, formatWindow, modelTitle, plural } from '../../support/format.js';
import { type Block, type Line, tableBlock, textBlock } from '../model.js';
import { calibrationLines, describeRediscovery } from '../parts.js';
import { caveatLine, caveatOf, curveChart } from '../windows.js';
import { moneyOf } from './money.js';
import { lessOrMore } from './sentences.js';

/** A window that is this much cheaper than the advised one is explained. */
const VISIBLE_GAP_PERCENT = 0.5;

export const QUALITY_NOTE = 'This prices cost alone: long contexts and summaries can both harm answers.';

/** One row stands for all the windows that the work never reaches. */
function shownRows({ window, current, cap }: Recommendation, { curve }: Evidence): CurveRow[] {
  return curve.filter((row, i) => !curve[i - 1]?.extrapolated || [window, current, cap].includes(row.window));
}

/** Why the advice is not simply the lowest row of the table. */
function choiceLine({ window }: Recommendation, { curve, cheapest, searchedWindow }: Evidence): Line {
  const [advised, lowest] = [window, cheapest].map((one) =>
    decidingChange(curve.find((row) => row.window === one) ?? curve[0]),
  );
  if (advised - lowest < VISIBLE_GAP_PERCENT) return false;
  const reason = searchedWindow
    ? `The advice also allows for timing luck, for heavier re-discovery and for longer sessions to come`
    : 'The window was not among the levers';
  return `${formatWindow(cheapest)} saves ${formatPercent(advised - lowest)} more than ${formatWindow(window)} in this period. ${reason}.`;
}

/** Another model's window is one of the other changes. */
const hasOtherChanges = ({ changes, model: main }: Recommendation): boolean =>
  changes.some(({ lever, model = main }) => lever !== WINDOW_LEVER || model !== main);

export function marksOf(row: CurveRow, advice: Recommendation): string {
  const { window, current, cap, evidence } = advice;
  // With other changes made, this row is not what is paid now.
  const now = hasOtherChanges(advice) ? 'your window' : 'now';
  const marks = [
    row.window === window && window !== current && 'advised',
    row.window === current && !evidence?.people && now,
    row.window === cap && 'optional cap',
    ...caveatOf(row),
  ];
  return marks.filter(Boolean).join(', ');
}

export function windowBlocks(advice: Recommendation, evidence: Evidence): Block[] {
  const money = moneyOf(advice);
  const { window, current, share, profile } = advice;
  const isOfOneModel = share < 1 && profileNamed(profile).hasWindowPerModel && !evidence.people;
  const markers = [
    ...(window === current ? [] : [{ x: window, label: `advised: ${formatWindow(window)}` }]),
    { x: current, label: `now: ${formatWindow(current)}` },
  ];
  const caption =
    'Blue shading runs from light to heavy re-discovery. Green marks the windows within 3% of the advised one.';
  return [
    curveChart(evidence.curve, { band: advice.range, markers, caption }),
    ...tableBlock({
      title: `Each window${isOfOneModel ? ` on ${modelTitle(advice.model)}` : ''}${hasOtherChanges(advice) ? ", with the plan's other changes" : ''}`,
      isDetail: true,
      bar: 'size',
      columns: [
        { key: 'window', label: 'Window', format: 'tokens' },
        ...(money ? [{ key: 'usd', label: 'Cost', format: money.format }] : []),
        { key: 'changePercent', label: 'Change', format: 'change' },
        ...(advice.limits ? [{ key: 'limitsChangePercent', label: 'Limits', format: 'change' } as const] : []),
        { key: 'note', label: '' },
      ],
      rows: shownRows(advice, evidence).map((row) => ({
        window: formatWindow(row.window),
        usd: money?.rounded(row.usd ?? 0),
        size: row.thrashes ? 0 : 100 + decidingChange(row),
        limitsChangePercent: row.limitsChangePercent,
        changePercent: row.changePercent,
        note: marksOf(row, advice),
      })),
    }),
    ...textBlock([choiceLine(advice, evidence), caveatLine(shownRows(advice, evidence))]),
  ];
}

export function pasteBlocks({ options, profile }: Recommendation, showsNames: boolean): Block[] {
  const { paste } = profileNamed(profile).wording;
  return options.flatMap((option): Block[] => {
    const line = paste?.(option);
    const caveat = OPTION_LEVERS.find(({ name }) => name === option.lever)?.caveat;
    if (line === undefined) return [];
    if (option.names?.length && !showsNames) return textBlock([`${option.text}: add --names to see which.`]);
    return [{ kind: 'code', title: `${option.text}.${caveat ? ` ${caveat}` : ''}`, text: line }];
  });
}

function differencesLine({ paidUsd, beforeUsd, differences, currentTtl, history }: Recommendation): Line {
  if (paidUsd === undefined || beforeUsd === undefined) return false;
  const labels: Record<Difference['reason'], string> = {
    prices: "today's prices",
    model: `the change of model${history.unpriced.length > 0 ? ' and the calls that had no price' : ''}`,
    settings: 'your other settings',
    cache: currentTtl ? `the ${currentTtl} cache` : "today's cache",
    window: "today's window and the replay's own error",
    idle: 'idle compaction',
  };
  const reasons = differences
    .map(({ reason, percent }) => `${formatChange(percent)} from ${labels[reason]}`)
    .join(', ');
  return `As logged, this work cost ${formatUsd(paidUsd)}. Replayed at today's settings it costs ${formatUsd(beforeUsd)}${reasons && `: ${reasons}`}.`;
}

function weightLine({ limits }: Recommendation): Line {
  if (!limits) return false;
  const [weight, low, high] = [limits.readWeight, ...(limits.readWeightInterval ?? [])].map((one) =>
    formatPercent(100 * one),
  );
  const source = limits.measured
    ? `Your meters show that a cached token counts ${weight} of a new one (${low} to ${high}).`
    : `These logs have too few readings of a meter to show what a cached token counts, so ${limits.range[0] === limits.range[1] ? `the plan assumes ${weight} of a new one` : 'the plan allows for a range, from almost nothing up to its share of the API price'}.`;
  return `${source} For a plan in API dollars, add --billing api.`;
}

/** What the figures rest on, and the tests that could have gone against them. */
export function evidenceLines(advice: Recommendation, evidence: Evidence): Line[] {
  const { backtest, ownWindow, stressSavingPercent, before, after, calibration, sessionsThatMayBeOpen } = evidence;
  const [longBefore, longAfter] = [before, after].map(({ above200kPercent }) => formatPercent(above200kPercent));
  const { sessions, calls } = advice.history;
  return [
    `The period holds ${plural(sessions, 'session')} and ${plural(calls, 'call')}. The plan was chosen on ${plural(evidence.chosenOnCalls, 'call')}.`,
    differencesLine(advice),
    weightLine(advice),
    sessionsThatMayBeOpen > 1 &&
      `The logs of ${plural(sessionsThatMayBeOpen, 'session')} don't show whether they were closed, so half are priced as left open, where idle compaction can follow the last call.`,
    ownWindow &&
      `Replayed at the window that it really had, the work is ${formatPercent(Math.abs(ownWindow.errorPercent))} off what it cost.`,
    backtest &&
      backtest.window !== advice.current &&
      `Chosen on the earlier half of the history, ${formatWindow(backtest.window)} costs ${lessOrMore(backtest.savingPercent)} on the later half.`,
    ...calibrationLines(calibration),
    stressSavingPercent !== undefined &&
      !calibration.given &&
      `If the work redone were ${describeRediscovery(PUBLISHED_REDISCOVERY)}, as one study has it, the plan would cost ${lessOrMore(stressSavingPercent)} than today's settings.`,
    longBefore !== longAfter && `Calls with over 200k of context: ${longBefore} now, and ${longAfter} with the plan.`,
    QUALITY_NOTE,
  ];
}
