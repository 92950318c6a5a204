import type { Controls } from '../model.js';
import { figureHtml } from './chart.js';
import { chartOf, linesHtml, readoutOf } from './readout.js';

// Runs in the browser. It only looks up bills that the engine worked out when the page was written.

function show(form: HTMLFormElement, controls: Controls): void {
  const values = new FormData(form);
  const [window, option, level] = ['window', 'option', 'level'].map((name) => Number(values.get(name)));
  const switches = values.getAll('switch').reduce((bits, bit) => bits + Number(bit), 0);
  const chosen = { window, switches, option, level };
  const { usd, beforeUsd, texts } = readoutOf(controls, chosen);
  for (const [id, text] of Object.entries(texts)) document.getElementById(id)?.replaceChildren(text);
  document.getElementById('bill')?.setAttribute('data-value', String(usd));
  document.getElementById('window')?.setAttribute('aria-valuetext', texts['window-now']);
  for (const [id, amount] of Object.entries({ before: beforeUsd, after: usd }))
    document.getElementById(id)?.style.setProperty('width', `${(100 * amount) / Math.max(usd, beforeUsd)}%`);

  const { top } = form.getBoundingClientRect();
  const parts = { lines: linesHtml(controls, chosen), chart: figureHtml(chartOf(controls, chosen), document) };
  for (const [id, html] of Object.entries(parts)) {
    const part = document.getElementById(id);
    if (part) part.innerHTML = html;
  }
  // The lines above the form change in height, and the slider has to stay under the reader's thumb.
  scrollBy(0, form.getBoundingClientRect().top - top);
}

function startControls(form: HTMLFormElement): void {
  const controls: Controls = JSON.parse(form.dataset.controls ?? '');
  const update = (): void => show(form, controls);
  form.addEventListener('input', update);
  // A form's values go back only after its event.
  form.addEventListener('reset', () => setTimeout(update));
  form.addEventListener('submit', (event) => event.preventDefault());
  // After Back, a browser may restore the form's values with no input event.
  addEventListener('pageshow', update);
  form.hidden = false;
  update();
}

for (const form of Array.from(document.forms)) startControls(form);
