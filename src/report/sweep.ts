import { profileNamed } from '../clients/index.js';
import type { Sweep } from '../history/analyse.js';
import { formatUsd, formatWindow } from '../support/format.js';
import { type Report, tableBlock, textBlock } from './model.js';
import {
  assumptionsTable,
  calibrationLines,
  omissions,
  otherClientsLine,
  pricedLikeLine,
  SYNTHETIC_NOTE,
  sizeOf,
  TOKEN_COLUMNS,
  timelineChart,
} from './parts.js';
import type { WindowMarks } from './windows.js';
import { caveatLine, curveChart, windowCauseChart, windowTable } from './windows.js';

export function sweepReport({ timelines, ...sweep }: Sweep, marks?: WindowMarks): Report {
  const { windows, calibration, history, pricedLike } = sweep;
  const cheapest = windows.find(({ thrashes, changePercent }) => thrashes === 0 && changePercent === 0);
  const table = windowTable(windows, cheapest, marks);
  const hasUnpriced = windows.some(({ unpriced }) => unpriced.length > 0);
  const markers = cheapest ? [{ x: cheapest.window, label: `cheapest: ${formatWindow(cheapest.window)}` }] : [];
  const cost = cheapest && !pricedLike ? `, at ${formatUsd(cheapest.usd)}` : '';
  return {
    title: 'compactsim: cost by window',
    data: sweep,
    csv: table,
    blocks: [
      {
        kind: 'headline',
        text: cheapest ? `Cheapest of these: ${formatWindow(cheapest.window)}${cost}` : 'Tokens by window',
        aside: profileNamed(sweep.profile).title,
      },
      ...textBlock([
        history.synthetic && SYNTHETIC_NOTE,
        pricedLikeLine('The model', pricedLike),
        otherClientsLine(sweep.otherClients, '--profile'),
      ]),
      curveChart(windows, { markers }),
      table,
      ...textBlock([
        marks?.isOfOneModel &&
          "Each row gives every model that window. The marks are the main model's, and the plan's table moves only that one.",
        marks?.isInLimits &&
          'These are API dollars, and the advice is for your usage limits, where reading the cache counts for less. For advice in dollars, give the plan --billing api.',
        marks &&
          marks.advised !== cheapest?.window &&
          'The advice can differ from the cheapest row. It allows for timing luck, for heavier re-discovery and for longer sessions to come, and it is priced on recent work under your settings.',
      ]),
      ...tableBlock({
        columns: [{ key: 'label', label: 'Window', format: 'tokens' }, ...TOKEN_COLUMNS],
        rows: hasUnpriced ? table.rows : [],
      }),
      {
        kind: 'htmlOnly',
        blocks: [windowCauseChart(windows.slice(0, 30)), timelineChart(timelines), ...assumptionsTable(calibration)],
      },
      ...textBlock(
        [caveatLine(windows), `${sizeOf(history)}.`, ...calibrationLines(calibration), ...omissions(history)],
        { quiet: true },
      ),
    ],
  };
}
