import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { Block, Chart, Report, Table } from '../model.js';
import { drawChart, seriesColour } from './chart.js';
import { controlsHtml } from './controls.js';
import { safe } from './escape.js';
import { STYLE } from './style.js';
import { tableHtml } from './table.js';

/** Text in a picture doesn't reflow, so each chart is drawn for a desk and for a phone. */
const CHART_WIDTHS = { wide: 768, narrow: 358 };
const MAX_FIGURES_TO_LIST = 500;
const LONG_HEADLINE_CHARACTERS = 34;
/** Text to paste that is longer than this is folded away. */
const MAX_OPEN_CODE_CHARACTERS = 400;

/** A date, a flag or a range in brackets is kept on one line. */
const prose = (text: string): string =>
  safe(text).replace(/\d{4}-\d\d-\d\d|--[a-z]{1,12}\b|\([-\d][^()]{1,16}\)/g, '<span>$&</span>');
const aside = (text: string | undefined): string => (text ? `<p class="quiet">${prose(text)}</p>` : '');
/** A title may end in the colon that a terminal needs. */
const titleHtml = (title: string): string => safe(title.replace(/:$/, ''));
const heading = (title: string | undefined): string => (title ? `<h3>${titleHtml(title)}</h3>` : '');
const folded = (title: string, inner: string): string =>
  `<details><summary>${titleHtml(title)}</summary>${inner}</details>`;
const section = (title: string | undefined, inner: string, isFolded = false): string =>
  title && isFolded ? folded(title, inner) : heading(title) + inner;

/** A chart's figures, for a keyboard or a screen reader. Series that share no x values have none. */
function figuresOf({ series, categories, x, y }: Chart): string {
  const { points } = series[0];
  const sharesX = series.every(
    (one) => one.points.length === points.length && one.points.every(({ x: value }, i) => value === points[i].x),
  );
  if (!sharesX || points.length * series.length > MAX_FIGURES_TO_LIST) return '';
  const table: Table = {
    kind: 'table',
    columns: [
      { key: 'x', label: x.label, format: categories ? undefined : x.format },
      ...series.map(({ name }, i) => ({ key: `y${i}`, label: name, format: y.format })),
    ],
    rows: points.map((point, row) => ({
      x: categories?.[point.x] ?? point.x,
      ...Object.fromEntries(series.map((one, i) => [`y${i}`, one.points[row].y])),
    })),
  };
  return folded('Figures', tableHtml(table));
}

function chartHtml(chart: Chart): string {
  if (!chart.series.some(({ points }) => points.length > 0)) return '';
  const keys = chart.series.map(({ name }, i) => `<li><i style="background:${seriesColour(i)}"></i>${safe(name)}</li>`);
  const pictures = Object.entries(CHART_WIDTHS).map(
    ([size, width]) =>
      `<div class="${size}" role="img" aria-label="${safe(chart.title)}">${drawChart(chart, width)}</div>`,
  );
  const legend = keys.length > 1 ? `<ul class="legend">${keys.join('')}</ul>` : '';
  const caption = chart.caption ? `<figcaption class="quiet">${safe(chart.caption)}</figcaption>` : '';
  return `${heading(chart.title)}<figure>${legend}${pictures.join('')}${caption}</figure>${chart.isTabled ? '' : figuresOf(chart)}`;
}

function blockHtml(block: Block): string {
  switch (block.kind) {
    case 'headline':
      return `<h2 class="${block.tone ?? ''}${block.text.length > LONG_HEADLINE_CHARACTERS ? ' long' : ''}">${safe(block.text)}</h2>${aside(block.aside)}`;
    case 'text':
      return `${heading(block.title)}<div class="lines${block.quiet ? ' quiet' : ''}">${block.lines.map((line) => `<p>${prose(line)}</p>`).join('')}</div>`;
    case 'lead':
      return `<p class="lead">${prose(block.text)}</p>${aside(block.aside)}`;
    case 'controls':
      return controlsHtml(block);
    case 'findings': {
      const items = block.items.map(
        ({ figure, text, command }) =>
          `<li><strong>${safe(figure)}</strong><span>${safe(text)}</span><code>${safe(command)}</code></li>`,
      );
      return section(block.title, `<ol class="findings">${items.join('')}</ol>`);
    }
    case 'code': {
      const lines = block.text.split('\n').map((line) => safe(line, 50_000));
      return section(block.title, `<pre>${lines.join('\n')}</pre>`, block.text.length > MAX_OPEN_CODE_CHARACTERS);
    }
    case 'table':
      return section(block.title, tableHtml(block), block.isDetail);
    case 'chart':
      return chartHtml(block);
    case 'htmlOnly': {
      const inner = block.blocks.map(blockHtml).join('\n');
      return block.summary && inner ? folded(block.summary, inner) : inner;
    }
  }
}

/** One file, with a policy that forbids it to fetch anything or to run any script but its own. */
export function writeHtml({ title, blocks }: Report): string {
  const script = blocks.some(({ kind }) => kind === 'controls')
    ? readFileSync(new URL('./page.js', import.meta.url), 'utf8')
    : '';
  const allowed = script && `; script-src 'sha256-${createHash('sha256').update(script).digest('base64')}'`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'${allowed}">
<link rel="icon" href="data:,">
<title>${safe(title)}</title>
<style>${STYLE}</style>
</head>
<body>
<main>
<h1>${safe(title)}</h1>
${blocks.map(blockHtml).join('\n')}
</main>
${script && `<script>${script}</script>`}
</body>
</html>
`;
}
