// Usage: npm run bench [-- SECTION...]
// BENCH_HISTORIES lists folders that each hold a `projects` folder, to race ccusage on in place of generated ones.
import { chmodSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inProject, npm, SCRATCH_ENV, scratch } from '../scripts/scratch.mjs';
import { history, SOURCES } from './generate/index.mjs';
import { growingCopy } from './growing.mjs';
import { writeTeamTrace } from './team-trace.mjs';
import { measureOnce, race, run } from './timer.mjs';

const library = pathToFileURL(inProject('dist/index.js')).href;
const cli = (...args) => ({ args: [inProject('dist/cli.js'), ...args] });
const script = (code) => ({ args: ['--input-type=module', '-e', `import * as compactsim from '${library}'; ${code}`] });
const bareNode = { args: ['-e', ''] };
const s = (seconds) => `${seconds.toFixed(2)} s`;
const ratio = (ours, other) => `${(ours / other).toFixed(2)}x`;
const report = (work, result) => console.log(`${work.padEnd(40)}${result}`);

/** Installed on demand, so that building and testing never download its native program. */
function installCcusage() {
  npm(['install', '--prefix', join(scratch, 'peer'), '--ignore-scripts', 'ccusage@20.0.24']);
  const native = join(scratch, `peer/node_modules/@ccusage/ccusage-${process.platform}-${process.arch}/bin/ccusage`);
  chmodSync(native, 0o755);
  return { command: native, args: ['claude', 'daily', '--offline', '--json'] };
}

/** Every figure is our time as a multiple of a yardstick's, taken in turns, so lower is better. */
const SECTIONS = {
  ccusage() {
    const peer = installCcusage();
    const first = { ...cli(), before: () => rmSync(SCRATCH_ENV.HOME, { recursive: true, force: true }) };
    const viaLibrary = script('compactsim.recommend(await compactsim.readTraces())');
    const folders = process.env.BENCH_HISTORIES?.split(delimiter) ?? [200, 1300].map((size) => history(size));
    const copy = join(scratch, 'growing');
    for (const folder of folders) {
      const grown = { ...cli(), before: growingCopy(folder, copy) };
      const jobs = [peer, first, grown, viaLibrary].map((job) => ({ ...job, env: { CLAUDE_CONFIG_DIR: copy } }));
      const [theirs, ...ours] = race(jobs, 11);
      console.log(`${folder}: ccusage takes ${s(theirs)}`);
      for (const [i, name] of ['first run', 'after a log has grown', 'library, with no cache'].entries())
        report(`  ${name}`, `${ratio(ours[i], theirs)} (${s(ours[i])}), ${measureOnce(jobs[i + 1]).megabytes} MB`);
      rmSync(copy, { recursive: true });
    }
  },
  sources() {
    for (const source of Object.keys(SOURCES)) {
      const figures = [2, 60].map((size) => {
        const folder = history(size, source);
        const viaLibrary = script(`compactsim.recommend(await compactsim.readTraces([${JSON.stringify(folder)}]))`);
        const jobs = [{ args: [inProject('bench/bare-read.mjs'), folder] }, cli(folder, '--no-cache'), viaLibrary];
        const [bare, ours, imported] = race(jobs, 3);
        return `${size} MB ${ratio(ours, bare)} (${s(ours)}, ${measureOnce(jobs[1]).megabytes} MB), library ${ratio(imported, bare)}`;
      });
      report(`${source}, to a bare parse`, figures.join('; '));
    }
  },
  commands() {
    const commands = [
      ...[
        'sweep',
        'audit',
        'audit --by source',
        'audit --by miss',
        'audit --by limit',
        'audit --format html',
        'export',
        'run strategies --on',
      ],
      ...['json', 'csv', 'markdown', 'html'].map((format) => `--format ${format}`),
    ];
    const [small, large] = [20, 1000].map((size) => {
      const env = { CLAUDE_CONFIG_DIR: history(size) };
      const jobs = ['recommend', ...commands].map((line) => ({ ...cli(...line.split(' '), '--no-cache'), env }));
      return race(jobs, 3);
    });
    for (const [i, line] of commands.entries())
      report(`${line}, to recommend`, `20 MB ${ratio(small[i + 1], small[0])}; 1 GB ${ratio(large[i + 1], large[0])}`);
  },
  track() {
    const copy = join(scratch, 'tracked');
    const forget = () => rmSync(SCRATCH_ENV.HOME, { recursive: true, force: true });
    for (const size of [20, 1000]) {
      const grow = growingCopy(history(size), copy);
      const jobs = [{ ...cli('--no-cache'), before: forget }, cli('track'), { ...cli('--no-cache'), before: grow }].map(
        (job) => ({ ...job, env: { CLAUDE_CONFIG_DIR: copy } }),
      );
      const [plan, first, after] = race(jobs, 3);
      report(`track, to recommend, ${size} MB`, `${ratio(first, plan)}; a plan while tracking ${ratio(after, plan)}`);
      forget();
      rmSync(copy, { recursive: true });
    }
  },
  startup() {
    const input = JSON.stringify({
      model: { id: 'claude-opus-5-5' },
      context_window: { context_window_size: 1e6, current_usage: { cache_read_input_tokens: 300_000 } },
      prompt_cache: { warm: true, ttl: '1h' },
    });
    const windows = Array.from({ length: 1000 }, (_, i) => 100_000 + i * 900);
    const matrix = { version: 1, model: 'claude-opus-5-6', workload: { calls: 10_000 } };
    writeFileSync(join(scratch, 'matrix.yaml'), JSON.stringify({ ...matrix, matrix: { 'policy.window': windows } }));
    const shipped = readdirSync(inProject('scenarios')).filter((name) => name.endsWith('.yaml'));
    const jobs = {
      statusline: { ...cli('statusline'), input },
      settings: cli('settings'),
      '--demo': cli('--demo'),
      'check ci-budget': cli('check', 'ci-budget', '--update'),
      '1,000 variants of 10,000 calls': cli('run', 'matrix.yaml'),
      ...Object.fromEntries(shipped.map((name) => [`run ${name}`, cli('run', name)])),
    };
    const [bare, ...times] = race([bareNode, ...Object.values(jobs)], 7);
    for (const [i, name] of Object.keys(jobs).entries())
      report(name, `${ratio(times[i], bare)} bare Node (${s(times[i])})`);
  },
  replay() {
    const code = `
      const trace = compactsim.demoTrace();
      const windows = Array.from({ length: 91 }, (_, i) => 100000 + i * 10000);
      const growth = Int32Array.from({ length: compactsim.sweep(trace).history.calls }, (_, i) => i % 3000);
      function bareLoop() {
        let read = 0;
        for (const window of windows)
          for (let i = 0, context = 0; i < growth.length; i++) read += context = context > window ? 0 : context + growth[i];
        return read;
      }
      const spent = [0, 0];
      for (let round = 0; round < 200; round++) {
        const started = performance.now();
        globalThis.kept = round % 2 ? compactsim.sweep(trace, { windows }) : bareLoop();
        spent[round % 2] += performance.now() - started;
      }
      console.log(spent.join(' '));`;
    const [bare, ours] = run(script(code)).stdout.split(' ').map(Number);
    report('a sweep of 91 windows', `${ratio(ours, bare)} a bare loop over the same calls and windows`);
  },
  team() {
    const demo = run(cli('export', '--demo')).stdout;
    for (const millions of [2.5, 10]) {
      const folder = join(scratch, `team-${millions}`);
      writeTeamTrace(folder, demo, millions * 1e6);
      const bare = run({ args: [inProject('bench/bare-read.mjs'), folder] }).seconds;
      for (const format of ['table', 'json']) {
        const { seconds, megabytes } = measureOnce(cli(folder, '--no-cache', '--format', format));
        report(
          `a pool of ${millions} million calls, as ${format}`,
          `${ratio(seconds, bare)} a bare parse (${s(seconds)}), ${megabytes} MB`,
        );
      }
    }
  },
};

console.log(`${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.versions.node}\n`);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS)) SECTIONS[name]();
