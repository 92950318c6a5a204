import { exec } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { describe, it } from 'vitest';
import { repository } from '../support/git-repository.js';
import { at, OPUS, session } from '../support/logs.js';
import { meteredHistory } from '../support/meters.js';
import { CLI, PROJECT, sandbox } from '../support/sandbox.js';

// To rewrite the outputs in the pages: npx vitest run -u test/project/guide.test.ts

const LEFT_OUT = '…';

/** One session a day, of varied lengths, with a coffee break now and then. */
const workdays = (folder, from, count, more = {}) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, i) => from + i).map((day) => [
      `${folder}/${day}.jsonl`,
      session(`${folder}-${day}`, {
        day,
        calls: 150 + ((day * 67) % 190),
        window: 400_000,
        ttl: 300,
        rereads: 3,
        gap: (step) => (step % 60 === 59 ? 900 : 12),
        ...more,
      }),
    ]),
  );
const MINE = 'home/.claude/projects/shop';
const clockAt = (box, day) => box.write('bin/clock.mjs', `Date.now = () => ${Date.parse(at(day * 86_400 - 60))};`);

/** The made-up work that each page's commands run on. The other pages use the demo. */
const SETUPS = {
  'advice.md': () => sandbox({ ...workdays(MINE, 0, 12), 'home/.claude/settings.json': `{ "model": "${OPUS}" }` }),
  'verdict.md': () => {
    const box = sandbox(workdays(MINE, 0, 12));
    const [{ window }] = box.json('--levers window').recommendations;
    box.run('--levers window --apply', { nodeArgs: ['--import', clockAt(box, 12)] });
    for (const [name, log] of Object.entries(workdays(MINE, 12, 8, { window }))) box.write(name, log);
    return box;
  },
  'subscription.md': () => {
    const { files } = meteredHistory(1, { days: 8, rulesOn: () => ({ readWeight: 0.1 }) });
    return sandbox(
      Object.fromEntries(Object.entries(files).map(([name, log]) => [`home/.codex/sessions/${name}`, log])),
    );
  },
  'gate.md': () =>
    repository({
      ...workdays(MINE, 0, 12),
      '.gitignore': 'home\nbin\nnode_modules\n',
      'CLAUDE.md': 'Be brief.\n',
      'style-guide.md': 'Name things for what they hold.\n'.repeat(1200),
    }),
  'team.md': () => {
    const box = sandbox(workdays(MINE, 0, 8));
    for (const [person, more] of [
      ['dev2', { window: 300_000 }],
      ['dev3', { growth: () => 1200 }],
    ]) {
      for (const [name, log] of Object.entries(workdays(person, 0, 8, more))) box.write(name, log);
      mkdirSync(box.path('team'), { recursive: true });
      box.run(`export ${person} --person ${person} --output team/${person}.jsonl`);
    }
    return box;
  },
  'agent.md': () => {
    const rows = Object.values(workdays('chat', 0, 10, { window: 1e6 }))
      .flat()
      .map(({ sessionId, timestamp, message }) => ({
        session: sessionId,
        time: timestamp,
        model: message.model,
        usage: message.usage,
      }));
    const box = sandbox({ 'calls.jsonl': rows });
    mkdirSync(box.path('node_modules'));
    symlinkSync(PROJECT, box.path('node_modules/compactsim'));
    return box;
  },
};

async function outputOf(box, command) {
  const author = { GIT_AUTHOR_NAME: 'test', GIT_COMMITTER_NAME: 'test', EMAIL: 'test@example.com' };
  const env = { ...box.env, ...author, PATH: box.path('bin') + delimiter + box.env.PATH };
  const { stdout } = await promisify(exec)(`exec 2>&1; ${command}`, { cwd: box.dir, env }).catch((failure) => {
    if (failure.code === 1 && command.startsWith('compactsim check')) return failure;
    throw new Error(`${command}\n${failure.stdout}`);
  });
  // A backup's name holds a hash of its path, which differs in each run.
  return stdout
    .replaceAll(box.path('home'), '~')
    .replace(/-[\da-f]{8}-settings/, '-…-settings')
    .trimEnd();
}

/** An output in a page may start or end with "…", and then keeps its number of paragraphs. */
function shortenedLike(shown, output) {
  const [before, now] = [shown.trimEnd().split('\n\n'), output.split('\n\n')];
  const count = before.length - 1;
  if (before[0] === LEFT_OUT) return [LEFT_OUT, ...now.slice(-count)].join('\n\n');
  return before[count] === LEFT_OUT ? [...now.slice(0, count), LEFT_OUT].join('\n\n') : output;
}

/** Saves each block that opens with its file's name, and runs each `console` block, in the page's order. */
async function withRealOutput(text, box) {
  const script = `#!/bin/sh\nexec "${process.execPath}" --import "${clockAt(box, 20)}" "${CLI}" "$@"\n`;
  chmodSync(box.write('bin/compactsim', script), 0o755);
  let page = text;
  for (const [block, language, code] of text.matchAll(/```(\w+)\n(.*?)```/gs)) {
    const [, name] = /^(?:#|\/\/) ([\w-]+\.\w+)\n/.exec(code) ?? [];
    if (name) box.write(name, code);
    if (language !== 'console') continue;
    const runs = [];
    for (const [, command, shown] of code.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm))
      runs.push(`$ ${command}\n${shortenedLike(shown, await outputOf(box, command))}`.trimEnd());
    page = page.replace(block, () => `\`\`\`console\n${runs.join('\n')}\n\`\`\``);
  }
  return page;
}

describe('the guide', () => {
  const names = readdirSync(join(PROJECT, 'docs/guide'));
  const pages = [...names.map((name) => [name, join('docs/guide', name)]), ['README.md', 'README.md']];

  it.concurrent.for(pages)('shows what the commands in %s print', async ([name, page], { expect }) => {
    const path = join(PROJECT, page);
    const box = (SETUPS[name] ?? sandbox)();
    await expect(await withRealOutput(readFileSync(path, 'utf8'), box)).toMatchFileSnapshot(path);
  });
});
