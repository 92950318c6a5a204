// Pools three reference histories as three people, and holds each one's figures to their own. Usage: node scripts/check-pool.mjs DATA_FOLDER
import assert from 'node:assert/strict';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inProject, output } from './scratch.mjs';

const HISTORIES = ['cipher-box', 'dataq', 'entire-cli'];

const data = (...parts) => resolve(process.argv[2], ...parts);
const { unpack } = await import(pathToFileURL(data('tools/data.mjs')));
const cli = (...args) => output(process.execPath, [inProject('dist/cli.js'), ...args]);
const json = (...args) => JSON.parse(cli(...args, '--names', '--format', 'json'));
// A team shares one period, and each person alone would have another. This one holds everyone's work.
const ALL_DAYS = ['--since', '2000-01-01'];
const adviceFor = (...args) => json(...args, ...ALL_DAYS, '--billing', 'api').recommendations[0];
const dollars = (usd) => `$${usd.toFixed(2)}`;
const figuresOf = ({ model, current, window, paidUsd, beforeUsd, afterUsd }) => ({
  model,
  current,
  window,
  usd: [paidUsd, beforeUsd, afterUsd].map((usd) => usd.toFixed(6)),
});

for (const name of HISTORIES) {
  const logs = join(unpack(data('histories', `${name}.tar.xz`)), 'projects');
  for (const file of ['pool.jsonl', `${name}.jsonl`]) cli('export', logs, '--person', name, '--output', file);
}

const pool = adviceFor('pool.jsonl');
const audit = json('audit', 'pool.jsonl', '--by', 'person');
const { each } = pool.evidence.people;
assert.deepEqual(each.map(({ person }) => person).sort(), HISTORIES);
for (const row of each) {
  const { person } = row;
  const own = figuresOf(adviceFor(`${person}.jsonl`));
  assert.deepEqual(figuresOf({ ...row, afterUsd: row.ownAfterUsd }), own, person);
  assert.deepEqual(figuresOf(adviceFor('pool.jsonl', '--person', person)), own, person);

  const ownAudit = json('audit', `${person}.jsonl`);
  const theirs = (rows) => rows.filter((one) => one.person === person);
  assert.equal(theirs(audit.byPerson)[0].usd.toFixed(6), ownAudit.recorded.usd.toFixed(6), person);
  assert.deepEqual(theirs(audit.drift), ownAudit.drift, person);
  assert.deepEqual(theirs(audit.beforeAndAfter), ownAudit.beforeAndAfter, person);
  console.log(
    `  ${person}, ${row.model}: ${dollars(row.beforeUsd)} now, ${dollars(row.afterUsd)} under the plan for all, ${dollars(row.ownAfterUsd)} under their own`,
  );
}

for (const key of ['beforeUsd', 'afterUsd']) {
  const gap = 100 * (pool[key] / each.reduce((sum, row) => sum + row[key], 0) - 1);
  console.log(`  ${key} of the pool: ${dollars(pool[key])}, ${gap.toFixed(3)}% from its people's sum`);
  assert.ok(Math.abs(gap) < 0.01);
}
assert.match(
  cli('pool.jsonl', ...ALL_DAYS, '--billing', 'api', '--explain'),
  new RegExp(`managed-settings.json[^}]*"autoCompactWindow": ${pool.window}\\b`),
);
assert.throws(
  () => cli('pool.jsonl', '--apply', '--scope', 'user'),
  ({ status, stderr }) => status === 2 && stderr.includes('several people'),
);
console.log("A pool's figures for each of three people: their own");
