// Installs the package outside the checkout, with the commands in the docs, and uses it as a user would.
// Usage: npm run check:package [-- git]    With "git", it installs the last commit from a git URL.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inProject, npm, output, scratch } from './scratch.mjs';

const fromGit = process.argv[2] === 'git';

function packageSource() {
  if (fromGit) return `git+${pathToFileURL(inProject(''))}`;
  const lines = npm(['pack', '--silent', '--pack-destination', scratch], inProject('')).trim().split('\n');
  return join(scratch, lines.at(-1));
}

const source = packageSource();

/** The words of the first command in a doc that starts this way, with this package in place of the git URL. */
function documented(page, start) {
  const [, command] = new RegExp(`^[ -]*(${start} [^#\\n]+)`, 'm').exec(readFileSync(inProject(page), 'utf8')) ?? [];
  assert.ok(command, `${page} has no command that starts with "${start}"`);
  return command
    .trim()
    .split(/ +/)
    .map((word) => (word === '"git+$COMPACTSIM_GIT_URL"' ? source : word));
}

if (fromGit) {
  // npx is npm exec, which needs "--" before the package's own arguments.
  const words = documented('README.md', 'npx').slice(1);
  assert.match(npm(['exec', '--yes', ...words.toSpliced(words.indexOf(source), 0, '--')]), /^Set \/autocompact \d+k/);
}

const folder = join(scratch, 'installed');
const install = documented('docs/ci.md', 'npm install').slice(1);
npm([...install.with(install.indexOf('--prefix') + 1, folder), '--no-audit']);
const modules = join(folder, 'node_modules');
const sizes = readdirSync(modules, { recursive: true }).map((path) => statSync(join(modules, path)));
const megabytes = sizes.reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0) / 1e6;
assert.deepEqual(
  readdirSync(modules).filter((name) => !name.startsWith('.')),
  ['compactsim'],
);
assert.ok(megabytes < 8, `The install takes ${megabytes} MB`);
assert.match(readFileSync(join(modules, 'compactsim/dist/THIRD-PARTY-NOTICES.txt'), 'utf8'), /Name: yargs/);
assert.ok(!readdirSync(join(modules, 'compactsim/dist')).includes('action.js'), 'The package holds the action');
const { bin } = JSON.parse(readFileSync(join(modules, 'compactsim/package.json'), 'utf8'));
const node = (...args) => output(process.execPath, args, { cwd: folder });
const cli = (...args) => node(join('node_modules/compactsim', bin.compactsim), ...args);

assert.match(cli('--demo'), /^Set \/autocompact \d+k/);
assert.match(cli('run', 'cache-ttl'), /one hour/);
assert.match(cli('--demo', '--format', 'html'), /<svg/);

// Enough bytes, in enough files, to be read on several threads.
mkdirSync(join(folder, 'logs'));
const filler = `${JSON.stringify({ type: 'user', sessionId: 's', message: { content: 'x'.repeat(1e6) } })}\n`.repeat(
  10,
);
for (let i = 0; i < 20; i++) {
  const message = { id: `msg_${i}`, model: 'claude-opus-5-6', usage: { input_tokens: 1e6, output_tokens: 0 } };
  writeFileSync(join(folder, `logs/${i}.jsonl`), `${JSON.stringify({ type: 'assistant', message })}\n${filler}`);
}
assert.equal(JSON.parse(cli('audit', 'logs', '--format', 'json')).recorded.usd, 80);

assert.equal(node('--input-type=module', '-e', "import 'compactsim'"), '');
const examples = [...readFileSync(inProject('docs/library.md'), 'utf8').matchAll(/```ts\n(.*?)```/gs)];
for (const [i, [, code]] of examples.entries()) writeFileSync(join(folder, `example-${i}.mts`), code);
// With no other package's types at hand, this also shows that ours need none.
const compiler = [inProject('node_modules/typescript/bin/tsc'), '--strict', '--noUncheckedIndexedAccess'];
node(...compiler, '--module', 'nodenext', '--target', 'es2022', ...examples.map((_, i) => `example-${i}.mts`));
const [tour, , inBrowser] = examples.map((_, i) => node(`example-${i}.mjs`));
assert.match(tour, /^set \d+0000 .*one hour/s);
assert.match(inBrowser, /^100000 \d/);
const agentLoop = `
  import { run } from './example-1.mjs';
  const sizes = [20_000, 300_000];
  const usage = () => ({ input_tokens: 5, cache_read_input_tokens: sizes.shift(), output_tokens: 500 });
  const call = async () => ({ model: 'claude-opus-5-6', usage: usage() });
  await run({ isDone: () => sizes.length === 0, call, runTools() {}, compact: () => console.log(sizes.length) });`;
assert.equal(node('--input-type=module', '-e', agentLoop).trim(), '0');
console.log(
  `Installed, it takes ${megabytes.toFixed(1)} MB, and runs the demo, a scenario, a page, a threaded read and the library's examples.`,
);
