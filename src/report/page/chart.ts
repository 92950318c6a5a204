import {
  areaY,
  barX,
  dot,
  gridY,
  lineY,
  type Markish,
  plot,
  rectX,
  rectY,
  ruleX,
  ruleY,
  text,
} from '@observablehq/plot';
import { extent, max, sum } from 'd3-array';
import { formatNumber, printable } from '../../support/format.js';
import { DAY_SECONDS } from '../../support/time.js';
import { type Chart, cellText, type Series } from '../model.js';
import { safe } from './escape.js';

/** Text in a picture doesn't reflow, so each chart is drawn for a desk and for a phone. */
const CHART_WIDTHS = { wide: 768, narrow: 358 };
/** A marker's label takes up to this much of a narrow chart's width. */
const LABEL_SHARE = 0.3;
const LOG_TICKS = [40, 60, 100, 150, 200, 300, 400, 600, 1000].map((thousands) => thousands * 1000);
const BAR_HEIGHT = 34;
/** In pixels, for ordinary words in a wide font. */
const WIDEST_CHARACTER = 7.6;

const seriesColour = (index: number): string => `var(--series-${index % 11})`;
const tick =
  (format: Chart['x' | 'y']['format']) =>
  (value: number): string =>
    format === 'usd' && Number.isInteger(value) ? `$${formatNumber(value)}` : cellText(value, format);

const dateOf = ({ x }: { x: number }): Date => new Date(x * 1000);

function pinMarks({ pins = [], x }: Chart): Markish {
  return text(pins, {
    x: x.format === 'day' ? dateOf : 'x',
    y: 'y',
    text: 'symbol',
    title: (pin) => printable(pin.text),
    fontSize: 14,
    fill: 'currentColor',
    stroke: 'var(--paper)',
  });
}

function lineOptions({ series, markers = [], band, x, y }: Chart, width: number): Parameters<typeof plot>[0] {
  const all = series.flatMap(({ points }) => points);
  const [from = 0, to = 0] = extent(all, (point) => point.x);
  const bandCeiling = 1.3 * (max(all, (point) => point.y) ?? 0);
  const top =
    (max(all, (point) => Math.min(point.high ?? point.y, bandCeiling)) ?? 1) * (markers.length > 0 ? 1.25 : 1.12);
  const logTicks = LOG_TICKS.filter((value, i) => value >= from && value <= to && (width > 500 || i % 2 === 0));
  const marked = markers.filter((marker) => marker.x >= from && marker.x <= to);
  const marks: Markish[] = [
    band && rectX([band], { x1: ([start]) => start, x2: ([, end]) => end, fill: 'var(--band)' }),
    gridY({ ticks: 5 }),
    ruleY([0]),
    ...series.flatMap(({ points }, i) => [
      points[0]?.low === undefined
        ? null
        : areaY(points, {
            x: 'x',
            y1: 'low',
            y2: (point) => Math.min(point.high, top),
            fill: seriesColour(i),
            fillOpacity: 0.2,
          }),
      lineY(points, { x: 'x', y: 'y', stroke: seriesColour(i), strokeWidth: 2 }),
      points.length <= 20 ? dot(points, { x: 'x', y: 'y', fill: seriesColour(i) }) : null,
    ]),
    ruleX(marked, { x: 'x', strokeDasharray: '4 3' }),
    ...marked.map((marker, i) => {
      // Labels point away from each other where there is room, so that no line runs through one.
      const place = Math.log(marker.x / from) / Math.log(to / from);
      const isFirstOfTwo = marked.some(({ x: other }) => other > marker.x);
      const leftward = place > (isFirstOfTwo ? LABEL_SHARE : 1 - LABEL_SHARE);
      return text([marker], {
        x: 'x',
        text: 'label',
        frameAnchor: 'top',
        dy: 2 + 14 * i,
        dx: leftward ? -5 : 5,
        textAnchor: leftward ? 'end' : 'start',
        stroke: 'var(--paper)',
        fill: 'currentColor',
      });
    }),
  ];
  return {
    height: width > 500 ? 300 : 240,
    marginLeft: 60,
    marginBottom: 40,
    marginTop: 28,
    x: {
      label: x.label,
      type: x.log ? 'log' : 'linear',
      ticks: x.log && logTicks.length > 1 ? logTicks : 5,
      tickFormat: tick(x.format),
    },
    y: { label: y.label, domain: [0, top], ticks: 5, tickFormat: tick(y.format) },
    marks,
  };
}

/** Each name goes above its bar, where it has the whole width, and each total at the bar's end. */
function barOptions({ series, categories = [], y }: Chart, width: number): Parameters<typeof plot>[0] {
  const parts = series.flatMap(({ name, points }, i) =>
    points.map((point) => ({ ...point, name, colour: seriesColour(i) })),
  );
  const totals = categories.map((name, x) => ({ x, name, y: sum(series, ({ points }) => Math.max(0, points[x].y)) }));
  const netAt = (x: number): number => sum(series, ({ points }) => points[x].y);
  const longest = Math.floor(width / WIDEST_CHARACTER);
  const fitted = (name: string): string => (name.length > longest ? `${name.slice(0, longest - 1)}…` : name);
  const title = (part: (typeof parts)[number]): string => `${printable(part.name)}: ${cellText(part.y, y.format)}`;
  return {
    height: BAR_HEIGHT * categories.length,
    margin: 0,
    marginRight: 76,
    color: { type: 'identity' },
    x: { axis: null },
    y: { axis: null, type: 'band', padding: 0 },
    marks: [
      barX(parts, { y: 'x', x: 'y', fill: 'colour', insetTop: 19, insetBottom: 3, title }),
      text(totals, { y: 'x', frameAnchor: 'left', dy: -7, text: ({ name }) => fitted(printable(name)) }),
      text(totals, {
        y: 'x',
        x: 'y',
        dx: 6,
        dy: 8,
        textAnchor: 'start',
        text: ({ x }) => cellText(netAt(x), y.format),
      }),
    ],
  };
}

function stackOptions({ type, series, x, y }: Chart, width: number): Parameters<typeof plot>[0] {
  const parts = series.flatMap(({ points }, i) => points.map((point) => ({ ...point, colour: seriesColour(i) })));
  const [from = 0, to = 0] = extent(parts, (point) => point.x);
  const days = (to - from) / DAY_SECONDS + 1;
  const dayBars = rectY(parts, {
    // Each bar is centred on its day's tick.
    x1: (point) => new Date((point.x - DAY_SECONDS / 2) * 1000),
    x2: (point) => new Date((point.x + DAY_SECONDS / 2) * 1000),
    y1: 0,
    y2: 'y',
    fill: 'colour',
    insetRight: days < width / 6 ? 1 : 0,
    title: (point) => `${cellText(point.x, x.format)}: ${cellText(point.y, y.format)}`,
  });
  return {
    height: width > 500 ? 260 : 220,
    marginLeft: 60,
    marginBottom: 40,
    marginTop: 28,
    color: { type: 'identity' },
    x:
      type === 'days'
        ? { label: null, type: 'utc', ticks: Math.min(days, width > 500 ? 8 : 4) }
        : { label: x.label, ticks: 5, tickFormat: tick(x.format) },
    y: { label: y.label, nice: true, ticks: 5, tickFormat: tick(y.format) },
    marks: [
      gridY({ ticks: 5 }),
      type === 'days' ? dayBars : areaY(parts, { x: 'x', y: 'y', fill: 'colour', z: 'colour' }),
      ruleY([0]),
    ],
  };
}

/** How full a meter got in each of its periods. */
function peakOptions({ series: [{ points }], y }: Chart, width: number): Parameters<typeof plot>[0] {
  const title = (point: Series['points'][number]): string =>
    `${cellText(point.x, 'day')}: ${cellText(point.y, y.format)}`;
  return {
    height: 200,
    marginLeft: 60,
    marginBottom: 40,
    marginTop: 28,
    x: { label: null, type: 'utc', ticks: width > 500 ? 8 : 4, inset: 8 },
    y: {
      label: y.label,
      domain: [0, Math.max(100, max(points, (point) => point.y) ?? 0)],
      ticks: 5,
      tickFormat: tick(y.format),
    },
    marks: [
      gridY({ ticks: 5 }),
      ruleY([0]),
      ruleY([100], { stroke: 'var(--bad)', strokeDasharray: '4 3' }),
      ruleX(points, {
        x: dateOf,
        y: 'y',
        stroke: seriesColour(0),
        strokeWidth: points.length < width / 16 ? 6 : 2,
        title,
      }),
    ],
  };
}

const OPTIONS_BY_TYPE = {
  lines: lineOptions,
  stackedBars: barOptions,
  stackedAreas: stackOptions,
  days: stackOptions,
  peaks: peakOptions,
};

function drawChart(chart: Chart, width: number, document: Document): string {
  const options = OPTIONS_BY_TYPE[chart.type](chart, width);
  const marks = [options?.marks, chart.pins && pinMarks(chart)];
  return plot({ marginRight: 24, ...options, marks, document, width, className: 'plot', style: { fontSize: '12px' } })
    .outerHTML;
}

/** A chart with its legend and caption. The browser also calls this, to redraw the chart that follows the controls. */
export function figureHtml(chart: Chart, document: Document): string {
  const { series, pins = [], title, caption } = chart;
  const keys = [
    ...(series.length > 1 ? series : []).map(
      ({ name }, i) => `<i style="background:${seriesColour(i)}"></i>${safe(name)}`,
    ),
    ...new Set(pins.map(({ symbol, name }) => safe(`${symbol} ${name}`))),
  ];
  const legend = keys.length > 0 ? `<ul class="legend">${keys.map((key) => `<li>${key}</li>`).join('')}</ul>` : '';
  const pictures = Object.entries(CHART_WIDTHS).map(
    ([size, width]) =>
      `<div class="${size}" role="img" aria-label="${safe(title)}">${drawChart(chart, width, document)}</div>`,
  );
  return `<figure>${legend}${pictures.join('')}${caption ? `<figcaption class="quiet">${safe(caption)}</figcaption>` : ''}</figure>`;
}
