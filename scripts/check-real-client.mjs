// Checks that the real Claude Code reads what --apply writes. It needs Linux, and root or user namespaces,
// because the client runs with no network. Usage: npm run check:client [-- VERSION]
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inProject, npm, output, SCRATCH_ENV, scratch } from './scratch.mjs';

const CLIENT = '@anthropic-ai/claude-code';
const MODEL = 'claude-opus-5-6';

writeFileSync(join(scratch, 'package.json'), '{}');
npm(['install', '--no-audit', '--no-fund', `${CLIENT}@${process.argv[2] ?? 'latest'}`]);
const cli = (...args) => output(process.execPath, [inProject('dist/cli.js'), ...args]);
const offline = process.getuid() === 0 ? ['-n'] : ['-rn'];
const client = (...args) =>
  output('unshare', [...offline, join(scratch, 'node_modules/.bin/claude'), '-p', '/autocompact', ...args], {
    env: { ...SCRATCH_ENV, ANTHROPIC_API_KEY: 'dummy' },
    input: '',
    timeout: 120_000,
  });

// One long session, whose contexts pass 400k.
const calls = Array.from({ length: 400 }, (_, i) => {
  const usage = {
    input_tokens: 1,
    cache_read_input_tokens: i && 28_500 + i * 1500,
    cache_creation_input_tokens: i ? 1500 : 30_000,
    output_tokens: 500,
  };
  return JSON.stringify({
    type: 'assistant',
    timestamp: new Date(1.79e12 + i * 1e4),
    message: { id: `msg_${i}`, model: MODEL, usage },
  });
});
writeFileSync(join(scratch, 'history.jsonl'), calls.join('\n'));

const before = client('--model', MODEL);
for (const scope of ['user', 'project', 'local']) {
  const [{ window }] = JSON.parse(
    cli('history.jsonl', '--apply', '--scope', scope, '--format', 'json'),
  ).recommendations;
  const answer = client('--model', MODEL);
  console.log(`${scope}: ${answer.split('\n')[0]}`);
  assert.match(answer, new RegExp(`\\b${window / 1000}k\\b`));
  cli('--undo', '--scope', scope);
  assert.equal(client('--model', MODEL), before);
}

// Scenarios resolve these aliases from a table, which has to follow the client.
for (const alias of ['opus', 'sonnet', 'haiku', 'fable']) {
  const [, expected] = /"subtype":"init".*?"model":"([^"[]+)/.exec(
    client('--model', alias, '--output-format', 'stream-json', '--verbose'),
  );
  writeFileSync(join(scratch, 'settings.json'), JSON.stringify({ model: alias }));
  writeFileSync(join(scratch, 's.yaml'), 'version: 1\nsettings: settings.json\nworkload: { calls: 1 }');
  console.log(`${alias}: ${expected}`);
  assert.equal(JSON.parse(cli('run', 's.yaml', '--format', 'json')).scenarios[0].variants[0].model, expected);
}
