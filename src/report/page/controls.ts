import type { Controls } from '../model.js';
import { safe } from './escape.js';

/** The form stays hidden until its script runs, so a page with scripts off has no dead controls. */
export function controlsHtml(controls: Controls): string {
  const { windows, window, model, switches, options, levels } = controls;
  const select = (name: string, label: string, texts: readonly string[]): string =>
    `<label for="${name}">${label}</label><select id="${name}" name="${name}">${texts.map((text, i) => `<option value="${i}">${safe(text)}</option>`).join('')}</select>`;
  const boxes = switches.map(
    ({ text, isOn }, i) =>
      `<label class="switch"><input type="checkbox" name="switch" value="${2 ** i}"${isOn ? ' checked' : ''}> ${safe(text)}</label>`,
  );
  const levelTexts = levels.map(({ text }) => text);
  return `<form hidden autocomplete="off" aria-label="Try other settings" data-controls="${safe(JSON.stringify(controls), Infinity)}">
<h3>Try other settings</h3>
<div aria-live="polite"><p id="bill"></p><p id="change" class="quiet"></p></div>
<div class="gauge" aria-hidden="true">Now<i id="before"></i>Chosen<i id="after"></i></div>
<label for="window">Window${model ? ` on ${safe(model)}` : ''}: <output id="window-now"></output></label>
<input type="range" id="window" name="window" min="0" max="${windows.length - 1}" value="${window}">
${boxes.join('\n')}
${options.length > 0 ? select('option', 'And one option', ['None', ...options.map(({ text }) => text)]) : ''}
${select('level', 'Work redone after each compaction', levelTexts)}
<p class="quiet">The lines above and the chart below follow these controls.</p>
<button type="reset">Back to the plan</button>
</form>`;
}
