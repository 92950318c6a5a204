import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { parseHTML } from 'linkedom';
import type { Block, Chart, Controls, Report, Steps, Table } from '../model.js';
import { figureHtml } from './chart.js';
import { controlsHtml } from './controls.js';
import { safe } from './escape.js';
import { pasteHtml } from './paste.js';
import { chartOf, linesHtml, planned } from './readout.js';
import { STYLE } from './style.js';
import { tableHtml } from './table.js';

const MAX_FIGURES_TO_LIST = 500;
const LONG_HEADLINE_CHARACTERS = 34;
const ABOUT =
  "This page was made by compactsim, a command-line tool that works out what a coding agent's work costs, and replays it under other settings. The page fetches and sends nothing.";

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

const drawn = (chart: Chart): string =>
  figureHtml(chart, parseHTML('<!doctype html><html><body></body></html>').document);

function chartHtml(chart: Chart): string {
  if (!chart.series.some(({ points }) => points.length > 0)) return '';
  return heading(chart.title) + drawn(chart) + (chart.isTabled ? '' : figuresOf(chart));
}

/** The lines to paste and the chart start at the plan, so they are right with scripts off too. */
function choicesHtml(controls: Controls): string {
  const chosen = planned(controls);
  const chart = chartOf(controls, chosen);
  return `<h3>Set it by hand</h3><div id="lines">${linesHtml(controls, chosen)}</div>
${controlsHtml(controls)}
${heading(chart.title)}<div id="chart">${drawn(chart)}</div>`;
}

function stepHtml({ figure, text, note, pastes }: Steps['items'][number]): string {
  const title = text ? `<p class="step"><span>${safe(text)}</span><strong>${safe(figure ?? '')}</strong></p>` : '';
  return `<li>${title}${aside(note)}${pastes.map(pasteHtml).join('')}</li>`;
}

function blockHtml(block: Block): string {
  switch (block.kind) {
    case 'headline':
      return `<h2 class="${block.tone ?? ''}${block.text.length > LONG_HEADLINE_CHARACTERS ? ' long' : ''}">${safe(block.text)}</h2>${aside(block.aside)}`;
    case 'text':
      return `${heading(block.title)}<div class="lines${block.quiet ? ' quiet' : ''}${block.isLead ? ' opening' : ''}">${block.lines.map((line) => `<p>${prose(line)}</p>`).join('')}</div>`;
    case 'lead':
      return `<p class="lead">${prose(block.text)}</p>${aside(block.aside)}`;
    case 'controls':
      return choicesHtml(block);
    case 'findings': {
      const items = block.items.map(
        ({ figure, text, command }) =>
          `<li><strong>${safe(figure)}</strong><span>${safe(text)}</span><code>${safe(command)}</code></li>`,
      );
      return section(block.title, `<ol class="findings">${items.join('')}</ol>`);
    }
    case 'steps':
      return section(block.title, `<ul class="steps">${block.items.map(stepHtml).join('')}</ul>`);
    case 'code':
      return (block.pastes ?? [{ where: block.title ?? '', text: block.text }]).map(pasteHtml).join('');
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

const scriptText = (name: string): string => readFileSync(new URL(name, import.meta.url), 'utf8');

/** One file, with a policy that forbids it to fetch anything or to run any script but its own. */
export function writeHtml({ title, blocks }: Report): string {
  const body = blocks.map(blockHtml).join('\n');
  const script = [
    body.includes('class="copy"') ? scriptText('./page-copy.js') : '',
    blocks.some(({ kind }) => kind === 'controls') ? scriptText('./page.js') : '',
  ].join('');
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
<p class="quiet about">${ABOUT}</p>
${body}
</main>
${script && `<script>${script}</script>`}
</body>
</html>
`;
}
