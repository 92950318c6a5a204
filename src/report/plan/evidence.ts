import { greatest, min } from 'd3-array';
import { PUBLISHED_REDISCOVERY } from '../../core/calibrate/rediscovery.js';
import { roundWindows } from '../../core/costs/sweep.js';
import type { Difference } from '../../core/plan/differences.js';
import { WINDOW_LEVER } from '../../core/plan/levers/index.js';
import type { CurveRow, Evidence, People, PersonRow, Recommendation } from '../../core/plan/recommendation.js';
import { formatChange, formatPercent, formatUsd, formatWindow } from '../../support/format.js';
import { type Block, type Line, tableBlock, textBlock } from '../model.js';
import { calibrationLines, describeRediscovery } from '../parts.js';
import { caveatLine, caveatOf, curveChart } from '../windows.js';
import { gapPercent, VISIBLE_GAP_PERCENT } from './answer.js';
import { moneyOf } from './money.js';

const ROWS_SHOWN = 6;
const SMALLER_SHARE = 0.8;
const PEOPLE_SHOWN = { terminal: 10, html: 200 };

/** The windows that matter, and then round ones as far from those as can be. */
function shownRows({ window, current }: Recommendation, evidence: Evidence): CurveRow[] {
  const { curve, cheapest } = evidence;
  const shown = new Set([window, current]);
  if (gapPercent(evidence, window, cheapest) >= VISIBLE_GAP_PERCENT) shown.add(cheapest);
  // One row stands for all the windows that the work never reaches.
  const reached = curve.filter((row, i) => !row.thrashes && !curve[i - 1]?.extrapolated);
  const round = roundWindows(reached.map((row) => row.window));
  // A smaller window shows that the cost turns up again.
  shown.add(round.findLast((own) => own <= SMALLER_SHARE * window) ?? reached[0]?.window ?? window);
  const distanceOf = (own: number): number => min(shown, (other) => Math.abs(Math.log(own / other))) ?? 0;
  for (let i = shown.size; i < ROWS_SHOWN; i++) shown.add(greatest(round, distanceOf) ?? window);
  return curve.filter((row) => shown.has(row.window));
}

export function marksOf(row: CurveRow, { window, current, changes, evidence }: Recommendation): string {
  // With other changes made, this row is not what is paid now.
  const now = changes.some(({ lever }) => lever !== WINDOW_LEVER) ? 'your window' : 'now';
  const marks = [
    row.window === window && window !== current && 'advised',
    row.window === current && !evidence?.people && now,
    ...caveatOf(row),
  ];
  return marks.filter(Boolean).join(', ');
}

export function windowBlocks(advice: Recommendation, evidence: Evidence): Block[] {
  const money = moneyOf(advice);
  const { window, current, changes } = advice;
  const markers = [
    ...(window === current ? [] : [{ x: window, label: `advised: ${formatWindow(window)}` }]),
    { x: current, label: `now: ${formatWindow(current)}` },
  ];
  const caption =
    'Blue shading runs from light to heavy re-discovery. Green marks the windows within 3% of the cheapest.';
  return [
    curveChart(evidence.curve, { band: evidence.near, markers, caption }, money?.scale),
    ...tableBlock({
      title: changes.some(({ lever }) => lever !== WINDOW_LEVER)
        ? "Each window, with the plan's other changes"
        : undefined,
      bar: 'size',
      columns: [
        { key: 'window', label: 'Window', format: 'tokens' },
        ...(money ? [{ key: 'usd', label: 'Cost', format: money.format }] : []),
        { key: 'changePercent', label: 'Change', format: 'change' },
        { key: 'note', label: '' },
      ],
      rows: shownRows(advice, evidence).map((row) => ({
        window: formatWindow(row.window),
        usd: money?.rounded(row.usd ?? 0),
        size: row.thrashes ? 0 : 100 + row.changePercent,
        changePercent: row.changePercent,
        note: marksOf(row, advice),
      })),
    }),
  ];
}

export function peopleBlocks(advice: Recommendation, { each, spread, extraSavingPercent }: People): Block[] {
  const table = (title: string, rows: PersonRow[]): Block[] =>
    tableBlock({
      title,
      columns: [
        { key: 'person', label: 'Person' },
        { key: 'model', label: 'Model' },
        { key: 'current', label: 'Now', format: 'tokens' },
        { key: 'beforeUsd', label: 'Cost', format: 'usd' },
        { key: 'savingPercent', label: 'Saves', format: 'percent' },
        { key: 'window', label: 'Own plan', format: 'tokens' },
        { key: 'ownSavingPercent', label: 'Saves', format: 'percent' },
      ],
      rows: rows.map((row) => ({ ...row })),
    });
  const extraUsd = moneyOf(advice)?.text(((advice.afterUsd ?? 0) * extraSavingPercent) / 100);
  const own = `Most people's own windows are ${[...new Set(spread)].map(formatWindow).join(' to ')}.`;
  return [
    ...table('People, dearest first, for all of their logs', each.slice(0, PEOPLE_SHOWN.terminal)),
    { kind: 'htmlOnly', blocks: table('More people', each.slice(PEOPLE_SHOWN.terminal, PEOPLE_SHOWN.html)) },
    ...textBlock([
      each.length > PEOPLE_SHOWN.terminal && `The JSON output has all ${each.length}.`,
      `${own} A setting each would save ${extraSavingPercent >= 0.05 ? `${formatPercent(extraSavingPercent)} more${extraUsd ? ` (${extraUsd})` : ''}` : 'no more'}.`,
    ]),
  ];
}

function paidLine({
  paidUsd,
  beforeUsd,
  differences,
  model,
  current,
  currentTtl,
  monthlyShare,
  history,
}: Recommendation): Line {
  if (paidUsd === undefined || beforeUsd === undefined) return false;
  const isPartial = history.unpriced.length > 0;
  const labels: Record<Difference['reason'], string> = {
    prices: isPartial ? "today's prices and the calls that had none" : "today's prices",
    model: `running it on ${model}`,
    settings: 'your settings',
    cache: currentTtl ? `the ${currentTtl} cache` : "today's cache",
    window: `a ${formatWindow(current)} window`,
    idle: 'idle compaction',
  };
  const reasons = differences
    .map(({ reason, percent }) => `${formatChange(percent)} from ${labels[reason]}`)
    .join(', ');
  const month =
    monthlyShare === undefined
      ? ''
      : ` A month is ${history.days < 30 ? `scaled from its ${history.days}` : 'its last 30'} days.`;
  return `This work cost ${formatUsd(paidUsd)}${isPartial ? ', without its calls that have no price' : ''}. Today, with nothing changed, it would cost ${formatUsd(beforeUsd)}${reasons && `: ${reasons}`}.${month}`;
}

const outcome = (percent: number): string =>
  Math.abs(percent) < 0.05
    ? 'saves nothing'
    : percent > 0
      ? `saves ${formatPercent(percent)}`
      : `adds ${formatPercent(-percent)} to the bill`;

/** What the figures rest on, and the tests that could have gone against them. */
export function evidenceLines(advice: Recommendation, evidence: Evidence): Line[] {
  const { backtest, ownWindow, stressSavingPercent, before, after, calibration } = evidence;
  const [longBefore, longAfter] = [before, after].map(({ above200kPercent }) =>
    above200kPercent > 0 ? formatPercent(above200kPercent) : 'none',
  );
  return [
    paidLine(advice),
    caveatLine(shownRows(advice, evidence)),
    ownWindow &&
      `Simulated again at its own window, the work is ${formatPercent(Math.abs(ownWindow.errorPercent))} off what it cost.`,
    backtest &&
      backtest.window !== advice.current &&
      `Chosen on the earlier half alone, ${formatWindow(backtest.window)} ${outcome(backtest.savingPercent)} on the later half.`,
    ...calibrationLines(calibration),
    stressSavingPercent !== undefined &&
      !calibration.given &&
      `If the work redone were ${describeRediscovery(PUBLISHED_REDISCOVERY)}, as one study has it, the plan ${outcome(stressSavingPercent)}.`,
    `This is cost only: long contexts and summaries both harm answers.${longBefore === longAfter ? '' : ` Calls above 200k: ${longBefore} now, ${longAfter} after.`}`,
  ];
}
