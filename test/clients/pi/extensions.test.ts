import { describe, expect, it } from 'vitest';
import { audit, readTraces } from '../../../src/index.js';
import { OPUS, traceOf } from '../../support/logs.js';
import { answer, entry, header, PI_LOGS, piHistory } from '../../support/pi-sessions.js';
import { sandbox } from '../../support/sandbox.js';

const result = (id, parentId, seconds, more) =>
  entry('message', id, parentId, seconds, { message: { role: 'toolResult', content: 'x'.repeat(400), ...more } });

describe('a model that answered for another', () => {
  const fallback = answer('b', 'a', 9, { cacheWrite: 10_000 }, { model: 'claude-fable-5', responseModel: OPUS });

  it('is billed, and is set under the alias that reaches it', async () => {
    const trace = await traceOf({ 's.jsonl': [header('s'), fallback] });
    expect(audit(trace).recorded.usd).toBeCloseTo(0.05, 9);
    expect(trace.threads[0].settingNames).toEqual({ [OPUS]: 'anthropic/claude-fable-5' });
  });

  it('is set under its own name when it was only a fallback', async () => {
    const first = answer('a', null, 0, { input: 10 }, { model: 'claude-fable-5' });
    const { threads } = await traceOf({ 's.jsonl': [header('s'), first, fallback] });
    expect(threads[0].settingNames[OPUS]).toBe(`anthropic/${OPUS}`);
  });
});

describe('subagents', () => {
  const usage = { cacheWrite: 20_000 };
  const files = ['p/run/run-0/session.jsonl', '2027_fork.jsonl'];
  const results = files.map((file) => ({ usage, sessionFile: `/elsewhere/${file}` }));
  const parent = [
    header('p'),
    answer('a', null, 0, { cacheWrite: 10_000 }),
    result('r', 'a', 60, { toolName: 'subagent', usage: { cacheWrite: 40_000 }, details: { results } }),
  ];
  const children = {
    [files[0]]: [header('child'), answer('c', null, 5, usage)],
    [files[1]]: [header('fork'), answer('f', null, 5, usage)],
  };

  it("count once, though the parent's tool result and the extension's transcript repeat them", () => {
    const copy = {
      runId: 'run',
      timestamp: '2027-01-02T09:00:00Z',
      model: OPUS,
      usage: { input: 1, output: 1, cacheRead: 5 },
    };
    const box = sandbox({ ...children, 'p.jsonl': parent, 'subagent-artifacts/run_transcript.jsonl': [copy] });
    const { stdout, stderr } = box.run('audit . --format json');
    expect(stderr).toBe('');
    expect(JSON.parse(stdout)).toMatchObject({ recorded: { calls: 3, usd: expect.closeTo(0.25, 9) }, unpriced: [] });
  });

  it("keep the total of a child whose file is missing, until it's read beside an export", async () => {
    const box = sandbox({ 'p.jsonl': parent, ...children });
    const recorded = async (...paths) => audit(await readTraces(paths, { cwd: box.dir })).recorded;
    expect(await recorded('p.jsonl', files[0])).toMatchObject({ tokens: { cacheWrite5m: 50_000 } });
    expect(box.run('export p.jsonl --output trace.jsonl').status).toBe(0);
    expect(await recorded('trace.jsonl', ...files)).toMatchObject({ calls: 3, tokens: { cacheWrite5m: 50_000 } });
  });
});

it("takes no window from an extension's compactions", () => {
  const windowOf = (fromHook) => {
    const lines = Object.values(piHistory({ sessions: 1 }))[0].map((line) => {
      const step = Number(/^a(\d+)$/.exec(line.id)?.[1] ?? Number.NaN);
      if (!(step >= 30)) return line;
      const isLanding = step % 30 === 0;
      line.message.usage = {
        cacheRead: isLanding ? 0 : 7000 + (step % 30) * 3000,
        cacheWrite: isLanding ? 10_000 : 3000,
        output: 100,
      };
      if (!isLanding) return line;
      const facts = { summary: 'x'.repeat(4000), tokensBefore: 97_000, fromHook };
      return [entry('compaction', `c${step}`, line.parentId, step * 10 - 1, facts), { ...line, parentId: `c${step}` }];
    });
    const box = sandbox({ [`${PI_LOGS}/s.jsonl`]: lines.flat() });
    return box.json(PI_LOGS).recommendations[0].current;
  };
  expect(windowOf(false)).toBeLessThan(150_000);
  expect(windowOf(true)).toBeGreaterThan(900_000);
});

it("keeps the names of extensions' tools out of an export", async () => {
  const box = sandbox({
    's.jsonl': [
      header('s'),
      answer('a', null, 0, { cacheWrite: 10_000 }),
      result('r', 'a', 2, { toolName: 'acme_payroll' }),
      result('q', 'r', 2, { toolName: 'bash' }),
      answer('b', 'q', 5, { cacheRead: 10_000, cacheWrite: 200 }),
    ],
  });
  const sourcesIn = async (path) => (await readTraces([box.path(path)], { sources: true })).threads[0].inputs.sources;
  expect(await sourcesIn('s.jsonl')).toEqual(['extension:acme_payroll', 'tool:bash']);
  box.run('export s.jsonl --output new.jsonl');
  expect(await sourcesIn('new.jsonl')).toEqual([expect.stringMatching(/^extension:[\da-f]{8}$/), 'tool:bash']);
  // As 0.2.0 stored it.
  box.write('old.jsonl', box.read('new.jsonl').replace(/extension:\w+/, 'tool:acme_payroll'));
  box.run('export old.jsonl --output again.jsonl');
  expect(await sourcesIn('again.jsonl')).toEqual(['extension:unnamed', 'tool:bash']);
  for (const logs of ['s.jsonl', 'old.jsonl'])
    for (const format of ['table', 'json', 'csv', 'html'])
      expect(box.run(`audit ${logs} --by source --format ${format}`).stdout).not.toContain('acme_payroll');
  expect(box.run('audit s.jsonl --by source --names').stdout).toContain('acme_payroll');
});
