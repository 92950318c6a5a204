// Usage: npm run bench [-- SECTION...]
// BENCH_GENERATOR names a script that takes a folder and a size in MB, and writes a Claude Code history there.
import { chmodSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inProject, npm, scratch } from '../scripts/scratch.mjs';
import { writeTeamTrace } from './team-trace.mjs';
import { measureOnce, race, run } from './timer.mjs';

const generator = process.env.BENCH_GENERATOR ?? inProject('../shared/tools/big-history.mjs');
const library = pathToFileURL(inProject('dist/index.js')).href;
const cli = (...args) => ({ args: [inProject('dist/cli.js'), ...args] });
const script = (code) => ({ args: ['--input-type=module', '-e', `import * as compactsim from '${library}'; ${code}`] });
const bareNode = { args: ['-e', ''] };
const s = (seconds) => `${seconds.toFixed(2)} s`;
const report = (work, result, target = '') => console.log(`${work.padEnd(36)}${result.padEnd(58)}${target}`);

/** Kept between runs, since the large one takes a while to write. */
function history(megabytes) {
  const folder = join(tmpdir(), `compactsim-history-${megabytes}`);
  if (!existsSync(join(folder, 'complete'))) {
    run({ args: [generator, folder, String(megabytes)] });
    writeFileSync(join(folder, 'complete'), '');
  }
  return { CLAUDE_CONFIG_DIR: folder };
}

const CCUSAGE = 'ccusage@20.0.24';
const CCUSAGE_ARGS = ['claude', 'daily', '--offline', '--json'];

/** Installed on demand, so that building and testing never download its native program. */
function installCcusage() {
  const modules = join(scratch, 'peer', 'node_modules');
  npm(['install', '--prefix', join(scratch, 'peer'), '--ignore-scripts', CCUSAGE]);
  const native = join(modules, `@ccusage/ccusage-${process.platform}-${process.arch}/bin/ccusage`);
  chmodSync(native, 0o755);
  return { native, launcher: join(modules, '.bin/ccusage') };
}

const SECTIONS = {
  large() {
    const env = history(2000);
    const command = installCcusage().native;
    const { megabytes } = measureOnce({ ...cli(), env });
    const viaLibrary = script('compactsim.recommend(await compactsim.readTraces())');
    const [peer, ours, imported] = race(
      [
        { command, args: CCUSAGE_ARGS, env },
        { ...cli(), env },
        { ...viaLibrary, env },
      ],
      7,
    );
    report(
      'recommend, 2 GB',
      `${s(ours)} against ${s(peer)}: ${(peer / ours).toFixed(2)}x ccusage, ${megabytes} MB`,
      '2x, 200 MB',
    );
    report('  through the library', `${s(imported)}: ${(peer / imported).toFixed(2)}x ccusage`);
  },
  small() {
    const env = history(20);
    const launcher = { args: [installCcusage().launcher, ...CCUSAGE_ARGS], env };
    const [peer, ours] = race([launcher, { ...cli(), env }], 11);
    report('recommend, 20 MB', `${s(ours)} against ${s(peer)}: ${s(ours - peer)} over ccusage`, '0.15 s over');
  },
  replay() {
    const code = `
      const trace = compactsim.demoTrace();
      const windows = Array.from({ length: 91 }, (_, i) => 100000 + i * 10000);
      const { calls } = compactsim.sweep(trace, { windows }).history;
      const seconds = [0, 0];
      for (let round = 0; round < 200; round++) {
        const started = performance.now();
        compactsim.sweep(trace, { windows: round % 2 ? windows : [1e6] });
        seconds[round % 2] += (performance.now() - started) / 1000;
      }
      const millions = (count, spent) => Math.round((100 * calls * count) / spent / 1e6);
      console.log(millions(90, seconds[1] - seconds[0]), millions(91, seconds[1]));`;
    const [alone, whole] = run(script(code)).stdout.trim().split(' ');
    report('replay, calls x windows a second', `${alone} million, or ${whole} million with calibration`, '150 million');
  },
  team() {
    const demo = run(cli('export', '--demo')).stdout;
    for (const millions of [2.5, 10]) {
      const folder = join(scratch, `team-${millions}`);
      writeTeamTrace(folder, demo, millions * 1e6);
      const { seconds, megabytes } = measureOnce(cli(folder));
      report(
        `recommend, ${millions} million calls`,
        `${s(seconds)}, ${megabytes} MB`,
        millions === 10 ? '60 s, 1 GB' : '',
      );
    }
  },
  scenarios() {
    const names = readdirSync(inProject('scenarios')).filter((name) => name.endsWith('.yaml'));
    const [bare, ...times] = race([bareNode, ...names.map((name) => cli('run', name))], 5);
    const slowest = times.indexOf(Math.max(...times));
    report(
      'shipped scenarios',
      `${s(Math.min(...times) - bare)} to ${s(times[slowest] - bare)} over bare Node (${names[slowest]})`,
      '0.3 s over',
    );
    const windows = Array.from({ length: 1000 }, (_, i) => 100_000 + i * 900);
    const matrix = {
      version: 1,
      model: 'claude-opus-5-6',
      workload: { calls: 10_000 },
      matrix: { 'policy.window': windows },
    };
    writeFileSync(join(scratch, 'matrix.yaml'), JSON.stringify(matrix, null, 1));
    report('1,000 variants of 10,000 calls', s(race([cli('run', 'matrix.yaml')], 5)[0]), '1 s');
  },
  statusline() {
    const input = JSON.stringify({
      model: { id: 'claude-opus-5-5' },
      context_window: { context_window_size: 1e6, current_usage: { cache_read_input_tokens: 300_000 } },
      prompt_cache: { warm: true, ttl: '1h' },
    });
    const [bare, ours] = race([bareNode, { ...cli('statusline'), input }], 31);
    report('statusline', `${Math.round((ours - bare) * 1000)} ms over bare Node`, '40 ms over');
  },
  others() {
    const commands = [
      ['sweep'],
      ['audit'],
      ['export'],
      ...['json', 'csv', 'markdown', 'html'].map((format) => ['--format', format]),
    ];
    const [small, large] = [20, 2000].map((size) =>
      race(
        [[], ...commands].map((args) => ({ ...cli(...args), env: history(size) })),
        3,
      ),
    );
    for (const [i, args] of commands.entries()) {
      const ratios = [small, large].map((times) => (times[i + 1] / times[0]).toFixed(2));
      report(args.join(' '), `${ratios[0]}x recommend on 20 MB, ${ratios[1]}x on 2 GB`);
    }
  },
};

console.log(`${cpus()[0].model}, ${availableParallelism()} cores, Node ${process.versions.node}\n`);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS)) SECTIONS[name]();
