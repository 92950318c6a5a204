import type { Controls } from '../model.js';
import { readoutOf } from './readout.js';

// Runs in the browser. It only looks up bills that the engine worked out when the page was written.

const form = document.forms[0];
const controls: Controls = JSON.parse(form.dataset.controls ?? '');

function show(): void {
  const values = new FormData(form);
  const [window, option, level] = ['window', 'option', 'level'].map((name) => Number(values.get(name)));
  const switches = values.getAll('switch').reduce((bits, bit) => bits + Number(bit), 0);
  const { usd, beforeUsd, texts } = readoutOf(controls, { window, switches, option, level });
  for (const [id, text] of Object.entries(texts)) document.getElementById(id)?.replaceChildren(text);
  document.getElementById('bill')?.setAttribute('data-value', String(usd));
  document.getElementById('window')?.setAttribute('aria-valuetext', texts['window-now']);
  for (const [id, amount] of Object.entries({ before: beforeUsd, after: usd }))
    document.getElementById(id)?.style.setProperty('width', `${(100 * amount) / Math.max(usd, beforeUsd)}%`);
}

form.addEventListener('input', show);
// A form's values go back only after its event.
form.addEventListener('reset', () => setTimeout(show));
form.addEventListener('submit', (event) => event.preventDefault());
form.hidden = false;
show();
