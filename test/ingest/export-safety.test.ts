import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { assistant, at, history, OPUS, session } from '../support/logs.js';
import { CLI, sandbox } from '../support/sandbox.js';

const HEADER = 'session,time,model,input,output,user';
/** The context falls back every 40 calls, after a long answer. */
const rows = (from, to, { name = 'chat-1', user = '', step = 3000 } = {}) =>
  [
    HEADER,
    ...Array.from({ length: to - from }, (_, i) => from + i).map(
      (i) => `${name},${at(i * 30)},${OPUS},${9000 + (i % 40) * step},${i % 40 === 39 ? 4000 : 50},${user}`,
    ),
  ].join('\n');

describe('an export beside its table', () => {
  it.each([
    ['that grew', [0, 60], [0, 130]],
    ['that was cut and grew', [0, 100], [70, 130]],
    ['that is older', [30, 130], [0, 50]],
  ])('%s keeps every compaction', (_, exported, kept) => {
    const box = sandbox({ 'old.csv': rows(...exported), 'new.csv': rows(...kept), 'all.csv': rows(0, 130) });
    box.run('export old.csv --output t.jsonl');
    const { recorded, byCause, history: facts } = box.json('audit all.csv');
    expect(recorded.compactions).toBe(3);
    expect(box.json('audit t.jsonl new.csv')).toMatchObject({ recorded, byCause, history: facts });
    box.run('export new.csv --output t.jsonl');
    expect(box.json('audit t.jsonl')).toMatchObject({ recorded, byCause, history: facts });
  });
});

it('keeps two people apart whose sessions have one name', () => {
  const box = sandbox({ 'a.csv': rows(0, 30), 'b.csv': rows(0, 30, { step: 2000 }).replace(',9000,', ',8000,') });
  for (const name of ['a', 'b']) box.run(`export ${name}.csv --person ${name} --output t.jsonl`);
  expect(box.json('audit t.jsonl').history).toMatchObject({ sessions: 2, calls: 60 });
  box.write('both.csv', `${rows(0, 9, { user: 'x' })}\n${rows(0, 9, { user: 'y', step: 1 })}`);
  expect(box.json('audit both.csv').history).toMatchObject({ sessions: 2, calls: 18 });
});

it('loses nothing when exports into one file run at once', async () => {
  const names = ['a', 'b', 'c', 'd'];
  const box = sandbox(Object.fromEntries(names.map((name) => [`${name}.jsonl`, session(name)])));
  const run = (name) =>
    promisify(execFile)(process.execPath, [CLI, 'export', `${name}.jsonl`, '-o', 't.jsonl'], {
      cwd: box.dir,
      env: box.env,
    });
  await Promise.all(names.map(run));
  expect(box.json('audit t.jsonl').history.sessions).toBe(4);
  expect(box.json('audit t.jsonl --names').dearestSessions).toHaveLength(4);
});

it('refuses a trace that lost its last lines, or one in the middle', () => {
  const box = sandbox({ ...history(3), 's.yaml': 'version: 1\nworkload: { traces: t.jsonl }\nbudget: { usd: 1e6 }' });
  const lines = box.run('export').stdout.trim().split('\n');
  box.write('t.jsonl', lines.slice(0, -2));
  expect(box.refusal('check s.yaml')).toContain('cut short');
  box.write('t.jsonl', lines.toSpliced(1, 1));
  expect(box.refusal('check s.yaml')).toContain('counts 3 lines, and 2 are there');
});

it('keeps the prices of a session that ran across a change in them', () => {
  const call = (id, timestamp) => assistant(id, { input: 1e6 }, { model: 'deepseek-v4-pro', timestamp });
  const box = sandbox({ 'a.jsonl': [call('a', '2026-08-16T23:50:00Z'), call('b', '2026-08-17T00:10:00Z')] });
  box.run('export a.jsonl --output t.jsonl');
  expect(box.json('audit t.jsonl').recorded.usd).toBeCloseTo(0.435 + 0.66, 9);
});

describe('names that could be guessed', () => {
  const ARN = 'arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc';
  const files = {
    'a.csv': `${HEADER}\nticket-7,${at(0)},${ARN},5,5,kim@example.com`,
    'b.jsonl': [assistant('b', { input: 1 })],
  };
  const namesIn = (text) => text.match(/(person|model|project)-\w+/g).sort();

  it('are hashed with a secret that is kept, and is its owner’s alone', () => {
    const box = sandbox(files);
    const text = box.run('export a.csv b.jsonl').stdout;
    expect(text).not.toMatch(/123456789012|kim|work\/app/);
    expect(box.run('export a.csv b.jsonl').stdout).toBe(text);
    const others = namesIn(sandbox(files).run('export a.csv b.jsonl').stdout);
    expect([others.length, namesIn(text).filter((name) => others.includes(name))]).toEqual([3, []]);
    if (process.platform !== 'win32')
      expect(statSync(box.path('home/.claude/compactsim/secret')).mode & 0o777).toBe(0o600);
  });

  it('match across machines that share COMPACTSIM_SALT', () => {
    const [one, two] = [0, 1].map(
      () => sandbox(files).run('export a.csv', { env: { COMPACTSIM_SALT: 'ours' } }).stdout,
    );
    expect(one).toBe(two);
  });

  it.each(['table', 'json', 'csv', 'markdown', 'html'])('are numbered in %s, unless asked for', (format) => {
    const box = sandbox(files);
    const { stdout } = box.run(`audit a.csv b.jsonl --format ${format}`);
    expect([/123456789012|ticket-7/.test(stdout), stdout.includes('model 1')]).toEqual([false, true]);
    expect(box.run(`audit a.csv b.jsonl --format ${format} --names`).stdout.replace(/\s/g, '')).toContain('arn:aws');
  });
});

it('keeps the sources that a trace holds when more work is merged into it', () => {
  const prompt = { parentUuid: null, type: 'user', sessionId: 'a', message: { content: 'x'.repeat(9000) } };
  const box = sandbox({ 'a.jsonl': [prompt, ...session('a', { calls: 3 })], 'b.jsonl': session('b', { calls: 3 }) });
  for (const log of ['a.jsonl', 'b.jsonl']) box.run(`export ${log} --output t.jsonl`);
  const [fromTrace, fromLogs] = ['t.jsonl', 'a.jsonl b.jsonl'].map(
    (paths) => box.json(`audit ${paths} --by source`).bySource,
  );
  expect(fromTrace.map(({ source }) => source)).toContain('prompts');
  expect(fromTrace).toEqual(fromLogs);
});
