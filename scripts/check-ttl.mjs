// Takes the TTLs out of real transcripts, and compares the bill that is inferred with the true one.
// Usage: node scripts/check-ttl.mjs DATA_FOLDER
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { median } from 'd3-array';
import { inProject, SCRATCH_ENV, scratch } from './scratch.mjs';

const MOST_MEDIAN_ERROR_PERCENT = 1;
const BY_TTL = /"cache_creation":\{[^{}]*\},|,"cache_creation":\{[^{}]*\}/g;

Object.assign(process.env, SCRATCH_ENV);
const data = (...parts) => resolve(process.argv[2], ...parts);
const { unpack } = await import(pathToFileURL(data('tools/data.mjs')));
const { audit, readTraces } = await import(pathToFileURL(inProject('dist/index.js')));

function copyWithoutTtls(logs, copy) {
  for (const name of readdirSync(logs, { recursive: true }).filter((one) => one.endsWith('.jsonl'))) {
    mkdirSync(dirname(join(copy, name)), { recursive: true });
    writeFileSync(join(copy, name), readFileSync(join(logs, name), 'latin1').replace(BY_TTL, ''), 'latin1');
  }
}

/** What the bill would be if nothing were inferred. */
function allAs5m(trace) {
  const { cacheWrite5m, cacheWrite1h } = trace.calls;
  const writes = cacheWrite5m.map((tokens, row) => tokens + cacheWrite1h[row]);
  return { ...trace, calls: { ...trace.calls, cacheWrite5m: writes, cacheWrite1h: new Uint32Array(writes.length) } };
}

const errors = [];
for (const archive of readdirSync(data('histories')).filter((name) => name.endsWith('.tar.xz'))) {
  const logs = join(unpack(data('histories', archive)), 'projects');
  if (!existsSync(logs)) continue;
  const copy = join(scratch, 'without-ttls');
  copyWithoutTtls(logs, copy);
  const stated = await readTraces([logs]);
  const [truth, as5m, inferred] = [stated, allAs5m(stated), await readTraces([copy])].map((trace) => audit(trace));
  rmSync(copy, { recursive: true });
  if (truth.recorded.usd === 0) continue;
  assert.ok(inferred.history.inferredTtl, `${archive} still states its TTLs`);
  const [before, after] = [as5m, inferred].map(({ recorded }) => 100 * (recorded.usd / truth.recorded.usd - 1));
  console.log(`${archive} without TTLs: ${before.toFixed(2)}% as 5m, ${after.toFixed(2)}% inferred`);
  errors.push({ archive, before, after });
}
// A history with no telling pause gains nothing, but none may lose.
for (const { archive, before, after } of errors) assert.ok(Math.abs(after) <= Math.abs(before) + 0.01, archive);
const medianError = median(errors, ({ after }) => Math.abs(after));
console.log(`Inferred TTLs: ${errors.length} histories, median error ${medianError.toFixed(2)}%`);
assert.ok(medianError < MOST_MEDIAN_ERROR_PERCENT);
