import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { type Block, type Chart, cellText, type Report, shownColumns, type Table } from '../model.js';
import { drawChart, seriesColour } from './chart.js';
import { controlsHtml } from './controls.js';
import { safe } from './escape.js';
import { STYLE } from './style.js';

/** Text in a picture doesn't reflow, so each chart is drawn for a desk and for a phone. */
const CHART_WIDTHS = { wide: 768, narrow: 358 };
const MAX_POINTS_TO_LIST = 120;
const MAX_ROWS = 500;
const MAX_CELL_CHARACTERS = 200;

const heading = (title: string | undefined): string => (title ? `<h3>${safe(title)}</h3>` : '');

function tableHtml(table: Table): string {
  const columns = shownColumns(table);
  const align = (format: unknown): string => (format ? ' class="number"' : '');
  const head = columns.map(({ label, format }) => `<th scope="col"${align(format)}>${safe(label)}</th>`).join('');
  const rows = table.rows.slice(0, MAX_ROWS).map((row) => {
    const cells = columns.map(({ key, label, format }) => {
      const exact = typeof row[key] === 'number' ? ` data-key="${key}" data-value="${row[key]}"` : '';
      return `<td${align(format)} data-label="${safe(label)}"${exact}>${safe(cellText(row[key], format), MAX_CELL_CHARACTERS)}</td>`;
    });
    return `<tr>${cells.join('')}</tr>`;
  });
  // Rows with more columns than a screen can hold become cards.
  const kind = columns.length > 8 ? 'cards' : columns.length > 4 ? 'cards-if-narrow' : '';
  const rest =
    table.rows.length > MAX_ROWS
      ? `<p class="quiet">These are ${MAX_ROWS} of ${table.rows.length}. CSV and JSON have all.</p>`
      : '';
  return `${heading(table.title)}<table class="${kind}"><thead><tr>${head}</tr></thead><tbody>${rows.join('\n')}</tbody></table>${rest}`;
}

/** A chart's figures, for a keyboard or a screen reader. Series that share no x values have none. */
function figuresOf({ series, categories, x, y }: Chart): string {
  const { points } = series[0];
  if (points.length > MAX_POINTS_TO_LIST || series.some((one) => one.points.length !== points.length)) return '';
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
  return `<details><summary>Figures</summary>${tableHtml(table)}</details>`;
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
  return `${heading(chart.title)}<figure>${legend}${pictures.join('')}${caption}</figure>${figuresOf(chart)}`;
}

function blockHtml(block: Block): string {
  switch (block.kind) {
    case 'headline':
      return `<h2 class="${block.tone ?? ''}">${safe(block.text)}</h2>${block.aside ? `<p class="quiet">${safe(block.aside)}</p>` : ''}`;
    case 'text':
      return `${heading(block.title)}<div class="lines${block.quiet ? ' quiet' : ''}">${block.lines.map((line) => `<p>${safe(line)}</p>`).join('')}</div>`;
    case 'lead':
      return `<p class="lead">${safe(block.text)}</p>${block.aside ? `<p class="quiet">${safe(block.aside)}</p>` : ''}`;
    case 'controls':
      return controlsHtml(block);
    case 'code':
      return `${heading(block.title)}<pre>${block.text
        .split('\n')
        .map((line) => safe(line, 50_000))
        .join('\n')}</pre>`;
    case 'table':
      return tableHtml(block);
    case 'chart':
      return chartHtml(block);
    case 'htmlOnly': {
      const inner = block.blocks.map(blockHtml).join('\n');
      return block.summary && inner ? `<details><summary>${safe(block.summary)}</summary>${inner}</details>` : inner;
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
