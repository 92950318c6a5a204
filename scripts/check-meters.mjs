// For each public Codex history, fits its meters on the earlier readings and prints the error on the later ones.
// Usage: node scripts/check-meters.mjs DATA_FOLDER
import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inProject, SCRATCH_ENV } from './scratch.mjs';

Object.assign(process.env, SCRATCH_ENV);
const data = (...parts) => resolve(process.argv[2], ...parts);
const { unpack } = await import(pathToFileURL(data('tools/data.mjs')));
const { audit, readTraces } = await import(pathToFileURL(inProject('dist/index.js')));

let checks = 0;
for (const archive of readdirSync(data('histories')).filter((name) => name.endsWith('.tar.xz'))) {
  const logs = join(unpack(data('histories', archive)), 'sessions');
  if (!existsSync(logs)) continue;
  const { meters } = audit(await readTraces([logs]), { by: 'limit' });
  for (const { windowMinutes, plan, steps, interval, readWeight, unexplainedPercent, check } of meters) {
    const figures = [
      `${steps} steps`,
      interval ? `weight ${readWeight} (${interval.join(' to ')})` : 'weight not measured',
      unexplainedPercent === undefined ? 'size unknown' : `${unexplainedPercent.toFixed(0)}% not in the logs`,
      check
        ? `on ${check.steps} later steps: ${check.errorPercent.toFixed(0)}% in all, ${check.stepErrorPercent.toFixed(0)}% in a typical step, ${check.tooHighSteps} too high`
        : 'too few steps to check',
    ];
    console.log(`${archive}, plan ${plan}, ${windowMinutes} minutes: ${figures.join('; ')}`);
    if (check) checks++;
  }
}
assert.ok(checks > 0, 'No history has enough readings to check');
