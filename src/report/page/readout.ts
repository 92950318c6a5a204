import { extent, sum } from 'd3-array';
import { formatChange, formatUsd, formatWindow, plural } from '../../support/format.js';
import type { Chart, Controls } from '../model.js';
import { pasteHtml } from './paste.js';

/** What the reader has chosen, as positions in the controls' lists. `switches` has a bit for each. */
export interface Chosen {
  window: number;
  switches: number;
  /** Zero is none. */
  option: number;
  level: number;
}

export interface Readout {
  usd: number;
  beforeUsd: number;
  /** By the id of the element that shows it. */
  texts: Record<'bill' | 'change' | 'window-now', string>;
}

/** Where the controls start. */
export function planned({ window, switches }: Controls): Chosen {
  return { window, switches: sum(switches, ({ isOn }, i) => (isOn ? 2 ** i : 0)), option: 0, level: 0 };
}

export function readoutOf(
  { levels, windows, unit, places, measure }: Controls,
  { window, switches, option, level }: Chosen,
): Readout {
  const { beforeUsd, usd: all, compactions } = levels[level];
  const usd = all[switches][option][window];
  const change = formatChange(100 * (usd / beforeUsd - 1));
  const { label, note } = windows[window];
  const against = unit
    ? `${change} against ${formatUsd(beforeUsd, places)} with nothing changed`
    : `${measure}, against changing nothing`;
  return {
    usd,
    beforeUsd,
    texts: {
      bill: unit ? `${formatUsd(usd, places)} ${unit}` : change,
      change: `${against}. ${plural(compactions[switches][window], 'compaction')} in all.`,
      'window-now': note ? `${label} (${note})` : label,
    },
  };
}

/** What to type and paste for the chosen settings. */
export function linesHtml(controls: Controls, { window, switches, option }: Chosen): string {
  const { windows, settings, options } = controls;
  const plan = planned(controls);
  const text = settings?.texts[switches][window];
  const { line } = windows[window];
  const pastes = [
    ...(line ? [line] : []),
    ...(text ? [{ where: settings.where, text }] : []),
    ...(options[option - 1]?.pastes ?? []),
  ];
  const isPlan = window === plan.window && switches === plan.switches && option === 0;
  const note = isPlan ? '' : '<p class="chosen">These lines are for your choice below, which is not the plan.</p>';
  return pastes.length > 0
    ? note + pastes.map(pasteHtml).join('')
    : '<p>There is nothing to paste for these settings.</p>';
}

/** Every window under the other chosen settings, from the same bills as the readout. */
export function chartOf(controls: Controls, chosen: Chosen): Chart {
  const { windows, levels, unit, places, measure, current, range } = controls;
  const { window, switches, option, level } = chosen;
  const plan = planned(controls);
  const amountAt = (i: number, { usd, beforeUsd }: Controls['levels'][number]): number =>
    usd[switches][option][i] * (unit ? 1 : 100 / beforeUsd);
  // The cost of a window that thrashes would flatten the rest.
  const points = windows.flatMap(({ tokens, thrashes }, i) => {
    const [low, high] = extent(levels, (one) => amountAt(i, one));
    return thrashes && i !== window ? [] : { x: tokens, y: amountAt(i, levels[level]), low, high };
  });
  const { usd, texts } = readoutOf(controls, chosen);
  const { tokens: x, label } = windows[window];
  const text = `${label}: ${unit ? formatUsd(usd, places) : texts.bill}`;
  const hasBand = switches === plan.switches && option === 0 && level === 0 && range[0] < range[1];
  return {
    kind: 'chart',
    title: `${measure} by window`,
    caption: `Blue shading runs from the least to the most work redone after a compaction.${hasBand ? " Green marks the windows within 3% of the plan's." : ''}`,
    type: 'lines',
    x: { label: 'Window', format: 'tokens', log: true },
    y: unit ? { label: measure, format: 'usd' } : { label: `${measure} (today is 100%)`, format: 'percent' },
    series: [{ name: measure, points }],
    band: hasBand ? range : undefined,
    markers: [
      { x, label: text },
      ...(current === undefined || current === x ? [] : [{ x: current, label: `now: ${formatWindow(current)}` }]),
    ],
    pins: [{ x, y: amountAt(window, levels[level]), symbol: '●', name: 'The chosen window', text }],
  };
}
