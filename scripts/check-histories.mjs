// Checks what the scoring tool doesn't, on the reference data. Usage: node scripts/check-histories.mjs DATA_FOLDER
import assert from 'node:assert/strict';
import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inProject, output, scratch } from './scratch.mjs';

const data = (...parts) => resolve(process.argv[2], ...parts);
const { readTable, unpack } = await import(pathToFileURL(data('tools/data.mjs')));
const cli = (...args) => output(process.execPath, [inProject('dist/cli.js'), ...args]);
const json = (...args) => JSON.parse(cli(...args, '--format', 'json'));
const historyAt = (name, folder) => join(unpack(data('histories', `${name}.tar.xz`)), folder);
const runAt = ({ workload, run }) => join(unpack(data('paired-runs', `${workload}.tar.xz`)), run);
const bytesIn = (folder) =>
  readdirSync(folder, { recursive: true }).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
const report = (what, figures) =>
  console.log(`${what}: ${figures.length} checked, worst ${Math.max(...figures).toFixed(3)}%`);

const total = (rows) => rows.reduce((sum, { usd }) => sum + usd, 0);
/** Every history's rows of misses, by client. */
const missed = {};

/** The rows of `--by miss` add up, and an export gives each cause the same count. */
function checkMisses(logs, trace) {
  const [{ byMiss, byCause }, exported] = [logs, trace].map((path) => json('audit', path, '--by', 'miss'));
  const pauses = total(byMiss.filter(({ cause }) => cause === 'pause'));
  assert.ok(Math.abs(pauses - byCause.expiry) < 1e-6, logs);
  assert.ok(Math.abs(total(byMiss) - pauses - byCause.otherMisses) < 1e-6, logs);
  const counts = (rows) => rows.map(({ cause, count, tokens }) => `${cause} ${count} ${tokens}`).sort();
  assert.deepEqual(counts(exported.byMiss), counts(byMiss), logs);
  for (const row of byMiss) missed[row.client] = [...(missed[row.client] ?? []), row];
}

const sizes = [];
for (const archive of readdirSync(data('histories')).filter((name) => name.endsWith('.tar.xz'))) {
  for (const logs of ['projects', 'sessions']
    .map((folder) => historyAt(archive.replace('.tar.xz', ''), folder))
    .filter(existsSync)) {
    const trace = join(scratch, 'trace.jsonl');
    rmSync(trace, { force: true });
    cli('export', logs, '--output', trace);
    sizes.push((100 * statSync(trace).size) / bytesIn(logs));
    checkMisses(logs, trace);
    // An export has no hours, so a call near the edge of a period can fall on its other side. This period has all.
    const [fromLogs, fromTrace] = [logs, trace].map((path) =>
      json(path, '--since', '2000-01-01').recommendations.map(({ history: _, ...advice }) => advice),
    );
    // A last session that runs past midnight ends the logs' period a day later, which changes only "a month" and "a week".
    const endsLater = fromLogs[0].period.to > fromTrace[0].period.to;
    if (endsLater)
      console.log(`  ${archive} ends on ${fromLogs[0].period.to}, and its export on ${fromTrace[0].period.to}`);
    const comparable = (advice) =>
      endsLater
        ? {
            ...advice,
            period: advice.period.from,
            monthlyShare: 0,
            savingUsdPerMonth: 0,
            limits: { ...advice.limits, weekPercent: 0 },
          }
        : advice;
    assert.deepEqual(fromTrace.map(comparable), fromLogs.map(comparable), logs);
    assert.deepEqual(json('sweep', trace).windows, json('sweep', logs).windows, logs);
  }
}
report('Size of an export that gives the same answers', sizes);
assert.ok(Math.max(...sizes) < 2);
for (const [client, rows] of Object.entries(missed)) {
  const inTtl = rows.filter(({ cause }) => cause !== 'pause');
  const unknown = total(rows.filter(({ cause }) => cause === 'unknown'));
  const percentOf = (some) => `${((100 * unknown) / total(some)).toFixed(0)}%`;
  console.log(`Misses of ${client} with no known cause: ${percentOf(rows)} of all, ${percentOf(inTtl)} inside the TTL`);
}

for (const { history, ...totals } of readTable(data('histories/codex-totals.tsv'))) {
  const { calls, tokens } = json('audit', historyAt(history, 'sessions')).recorded;
  for (const [key, count] of Object.entries(totals))
    assert.equal({ calls, ...tokens }[key], Number(count), `${history} ${key}`);
}
for (const sample of ['stream-json.jsonl', 'otel-logs.jsonl'])
  assert.equal(json('audit', data('samples', sample)).recorded.usd.toFixed(4), '2.1961');
console.log('Codex totals, stream-json and OpenTelemetry: exact');

const windowsSeen = (logs) => [...new Set(json('audit', logs).drift.map(({ window }) => window))];
const WINDOWS = { auto: 400_000, '1M': 1e6 };
const runs = readTable(data('paired-runs/runs.tsv')).filter(
  ({ workload, run }) => `${workload}/${run}` !== 'small-model/auto',
);
assert.deepEqual(windowsSeen(historyAt('formal-ai', 'projects')), [150_000]);
for (const run of runs.filter(({ workload, compactions }) => compactions > (workload === 'manual' ? 2 : 0))) {
  assert.deepEqual(
    windowsSeen(join(runAt(run), 'projects')),
    [WINDOWS[run.window] ?? Number.parseInt(run.window, 10) * 1000],
    `${run.workload}/${run.run}`,
  );
}
console.log('The window of each run: found');

// A table of each run's requests, with no marks for its compactions.
const gaps = runs
  .filter(({ window, workload }) => window === '200k' && !['manual', 'model-switch', 'subagents'].includes(workload))
  .flatMap((run) => {
    const rows = readTable(join(runAt(run), 'requests.tsv')).map((row) => [
      row.agent,
      1.79e9 + Number(row.vtime),
      row.model,
      row.input,
      row.cache_read,
      row.write_5m,
      row.write_1h,
      row.output,
    ]);
    writeFileSync(
      join(scratch, 'run.csv'),
      ['session,time,model,input,cache_read,write_5m,write_1h,output', ...rows].join('\n'),
    );
    const [table, transcript] = ['run.csv', join(runAt(run), 'projects')].map(
      (path) => json('sweep', path, '--windows', '150k,200k,300k,auto,1M', '--rediscovery', 'none').windows,
    );
    const own = table.map(({ usd }, i) => Math.abs(100 * (usd / transcript[i].usd - 1)));
    console.log(`  ${run.workload} as a table: ${own.map((gap) => `${gap.toFixed(2)}%`).join(' ')}`);
    return run.workload === 'steady' ? own : [];
  });
assert.ok(gaps.length > 0 && Math.max(...gaps) < 2);
