// Installs the package outside the checkout and uses it as a user would.
// Usage: npm run check:package [-- git]    With "git", it installs the last commit from a git URL.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inProject, npm, output, scratch } from './scratch.mjs';

function packageSource() {
  if (process.argv[2] === 'git') return `git+${pathToFileURL(inProject(''))}`;
  const lines = npm(['pack', '--silent', '--pack-destination', scratch], inProject('')).trim().split('\n');
  return join(scratch, lines.at(-1));
}

writeFileSync(join(scratch, 'package.json'), '{ "type": "module" }');
npm(['install', '--no-audit', '--no-fund', packageSource()]);
const { bin } = JSON.parse(readFileSync(join(scratch, 'node_modules/compactsim/package.json'), 'utf8'));
const node = (...args) => output(process.execPath, args);
const cli = (...args) => node(join('node_modules/compactsim', bin.compactsim), ...args);

assert.match(cli('--demo'), /^\/autocompact \d+k/);
assert.match(cli('run', 'cache-ttl'), /one hour/);
assert.match(cli('--demo', '--format', 'html'), /<svg/);

// Enough bytes, in enough files, to be read on several threads.
mkdirSync(join(scratch, 'logs'));
const filler = `${JSON.stringify({ type: 'user', sessionId: 's', message: { content: 'x'.repeat(1e6) } })}\n`.repeat(
  10,
);
for (let i = 0; i < 20; i++) {
  const message = { id: `msg_${i}`, model: 'claude-opus-5-6', usage: { input_tokens: 1e6, output_tokens: 0 } };
  writeFileSync(join(scratch, `logs/${i}.jsonl`), `${JSON.stringify({ type: 'assistant', message })}\n${filler}`);
}
assert.equal(JSON.parse(cli('audit', 'logs', '--format', 'json')).recorded.usd, 80);

assert.equal(node('--input-type=module', '-e', "import 'compactsim'"), '');
const [, example] = /```ts\n(.*?)```/s.exec(readFileSync(inProject('docs/library.md'), 'utf8'));
writeFileSync(join(scratch, 'example.ts'), example);
node(
  inProject('node_modules/typescript/bin/tsc'),
  '--strict',
  '--module',
  'nodenext',
  '--target',
  'es2022',
  'example.ts',
);
assert.match(node('example.js'), /^set \d+0000 .*one hour/s);
console.log(
  'The installed package runs the demo, a scenario, an HTML report, a threaded read and the library example.',
);
