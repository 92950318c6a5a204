// Uses the built CLI wherever paths and files matter. It needs nothing native, so any platform's Node can run it.
// Usage: node scripts/check-platform.mjs
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { history } from '../bench/generate/index.mjs';
import { inProject, output, SCRATCH_ENV, scratch } from './scratch.mjs';

const run = (args, options) => output(process.execPath, [inProject('dist/cli.js'), ...args], options);
const cli = (...args) => run(args);
const json = (...args) => JSON.parse(cli(...args, '--format', 'json'));

assert.match(cli('--demo'), /^Set \/autocompact \d+k/);
assert.match(cli('run', 'cache-ttl'), /one hour/);

// Large enough for a second thread and the cache.
const { HOME, CLAUDE_CONFIG_DIR: claude } = SCRATCH_ENV;
cpSync(history(140), claude, { recursive: true });
const fresh = json('--no-cache');
const cached = () => readdirSync(HOME, { recursive: true }).filter((path) => path.endsWith('.batches'));
assert.deepEqual(cached(), []);
assert.deepEqual([json(), json()], [fresh, fresh]);
assert.equal(cached().length, 1);

const { calls } = json('audit').recorded;
assert.equal(json('audit', join(claude, 'projects', '*', '*.jsonl')).recorded.calls, calls);
for (const _ of ['new', 'merged']) cli('export', '--output', join('my traces', 'all.jsonl'));
assert.equal(json('audit', 'my traces').recorded.calls, calls);
cli('--output', 'page.html');
assert.match(readFileSync(join(scratch, 'page.html'), 'utf8'), /<svg/);

const settings = join(claude, 'settings.json');
const original = '\uFEFF{\r\n  "model": "claude-opus-5-6"\r\n}\r\n';
writeFileSync(settings, original);
const [{ window }] = json().recommendations;
cli('--apply');
assert.equal(json('settings', '--profile', 'claude-code').clients[0].trigger, window - 33_000);
assert.doesNotMatch(readFileSync(settings, 'utf8'), /[^\r]\n/);
cli('--undo');
assert.equal(readFileSync(settings, 'utf8'), original);

const project = join(scratch, 'project');
mkdirSync(join(project, '.claude', 'rules'), { recursive: true });
writeFileSync(join(project, 'CLAUDE.md'), 'See @notes.md\r\n');
for (const name of ['notes.md', join('.claude', 'rules', 'style.md')]) writeFileSync(join(project, name), 'Be brief.');
const [{ instructionFiles }] = JSON.parse(run(['settings', '--format', 'json'], { cwd: project })).clients;
assert.equal(instructionFiles.length, 3);
for (const args of [['init'], ['check', 'compactsim.yaml', '--update'], ['check', 'compactsim.yaml']])
  run(args, { cwd: project });
writeFileSync(join(project, 'notes.md'), 'Be brief. '.repeat(9000));
assert.throws(() => run(['check', 'compactsim.yaml'], { cwd: project }), { status: 1 });

console.log(
  `On ${process.platform}: the demo, a history, the cache, export, --apply, --undo, settings and check work.`,
);
