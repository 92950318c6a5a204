import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  asOtelEvents,
  assistant,
  boundary,
  codexHistory,
  history,
  OPUS,
  otelBatch,
  readOf,
  rollout,
  session,
} from '../support/logs.js';
import { PROJECT, sandbox } from '../support/sandbox.js';

describe('export', () => {
  it('gives the same answers as the logs, with every session moved to midnight', () => {
    const box = sandbox({
      ...history(9, { window: 300_000, rereads: 4, gap: (step) => (step % 50 ? 10 : 9000) }),
      ...codexHistory(2),
      // The last of those runs past midnight, which an export can't show. With this, both have work on that day.
      'home/.claude/projects/app/last.jsonl': session('last', { calls: 30, day: 9 }),
    });
    box.run('export home --output t.jsonl');
    for (const command of ['recommend', 'recommend --since 2026-11-01', 'sweep'])
      expect(box.json(`${command} t.jsonl`)).toEqual(box.json(`${command} home`));
    expect(box.json('audit t.jsonl home').recorded).toEqual(box.json('audit home').recorded);
    const starts = box
      .read('t.jsonl')
      .trim()
      .split('\n')
      .slice(1, -1)
      .map((line) => JSON.parse(line).seconds[0] % 86_400);
    expect(new Set(starts)).toEqual(new Set([0]));
  });

  it('gives the plan of its logs with a --since before the first call, though the usual period differs', () => {
    const box = sandbox({
      // It begins on the day before the period, and its last 100 calls are in it.
      'logs/edge.jsonl': session('edge', { gap: (step) => (step === 199 ? 16 * 3600 : 10) }),
      ...Object.fromEntries(
        [10, 20, 30].map((day) => [`logs/${day}.jsonl`, session(`s${day}`, { day, calls: 700, window: 400_000 })]),
      ),
    });
    box.run('export logs --output t.jsonl');
    const plansOf = (args) => ['logs', 't.jsonl'].map((path) => box.json(`${path} ${args}`).recommendations[0]);
    expect(plansOf('').map(({ history }) => history.calls)).toEqual([2200, 2100]);
    // Only the logs know that the first session touched two days.
    const [fromLogs, fromExport] = plansOf('--since 2026-11-01').map((plan) => ({
      ...plan,
      history: { ...plan.history, activeDays: 0 },
    }));
    expect(fromLogs).toMatchObject({ action: 'set', history: { calls: 2400 } });
    expect(fromExport).toEqual(fromLogs);
  });

  it('merges a session that grew, keeps one that was deleted, and pools people', () => {
    const [old, growing] = [session('old', { calls: 30 }), session('new', { calls: 90, window: 100_000, day: 3 })];
    const box = sandbox({
      'one/a.jsonl': old,
      'one/b.jsonl': growing.slice(0, 40),
      'two/b.jsonl': growing,
      'other/c.jsonl': session('c', { calls: 50 }),
    });
    for (const args of ['one --person red', 'two --person red', 'other --person blue'])
      box.run(`export ${args} --output t.jsonl`);
    const merged = box.read('t.jsonl');
    expect(box.json('audit t.jsonl').recorded).toEqual(box.json('audit one two other').recorded);
    expect(box.json('t.jsonl --names').recommendations[0].evidence.people.each.map(({ person }) => person)).toEqual([
      'red',
      'blue',
    ]);
    box.run('export one two --output t.jsonl');
    expect(box.read('t.jsonl')).toBe(merged);
  });

  it('keeps a date filter', () => {
    const box = sandbox(history(4));
    box.run('export --since 2026-12-02 --until 2026-12-03 --output t.jsonl');
    expect(box.json('audit t.jsonl').recorded.calls).toBe(237 + 254);
  });

  it('leaves alone a file that is not a whole trace', () => {
    const box = sandbox({
      ...history(1),
      'notes.txt': 'mine',
      'cut.jsonl': '{"format":"compactsim-trace","version":1}\n{"session":"AAAA',
    });
    for (const name of ['notes.txt', 'cut.jsonl', 'home/.claude/projects/app/s0.jsonl']) {
      const before = box.read(name);
      box.refusal(`export --output ${name}`);
      expect(box.read(name)).toBe(before);
    }
  });
});

it('lets no text, path or id from the logs into any export or report', () => {
  const M = 'MARKER';
  const planted = {
    cwd: `/${M}/app`,
    gitBranch: M,
    slug: M,
    version: `2.1.358-${M}`,
    content: [...readOf(`/${M}/file`), { type: 'text', text: M }],
    message: { diagnostics: { cache_miss_reason: { type: M } } },
  };
  const records = session(M, { window: 200_000, gap: (step) => (step % 40 ? 10 : 5000), ...planted });
  const box = sandbox({
    [`logs/${M}/${M}.jsonl`]: [
      ...records,
      boundary(M, 9, { trigger: M, version: M, content: M, sessionId: M }),
      { type: 'user', isCompactSummary: true, message: { content: M }, sessionId: M },
      `{"broken":"${M}`,
    ],
    [`logs/${M}/subagents/agent-${M}.jsonl`]: [
      assistant(`${M}-sub`, { input: 5 }, { ...planted, agentId: M, sessionId: M }),
    ],
    'logs/stream.jsonl': [
      { type: 'system', subtype: 'init', session_id: `${M}2`, cwd: M, claude_code_version: M },
      { type: 'result', session_id: `${M}2`, result: M, modelUsage: { [OPUS]: { inputTokens: 5 } } },
    ],
    'logs/otel.json': [otelBatch(asOtelEvents(session(`${M}3`), { 'user.id': M, 'user.email': M, 'prompt.id': M }))],
    'logs/rollout.jsonl': rollout(
      M,
      [
        { seconds: 1, input: 9 },
        { seconds: 2, compacted: { message: M } },
      ],
      { meta: { cwd: M, cli_version: M } },
    ),
    'logs/table.csv': `session,time,model,input,output,user,id\n${M}4,2026-12-01T09:00Z,${OPUS},5,5,${M},msg_${M}${M}`,
    's.yaml': 'version: 1\nprofile: claude-code\nworkload: { traces: [t.jsonl] }\nbudget: { usd: 1e6 }',
  });
  const pageScript = readFileSync(join(PROJECT, 'dist', 'page.js'), 'utf8');
  const commands = ['recommend logs', 'sweep logs', 'audit logs', 'run s.yaml', 'check s.yaml --update'];
  const outputs = [
    'export logs --output t.jsonl',
    'init logs',
    ...commands.flatMap((command) =>
      ['table', 'json', 'csv', 'markdown', 'html'].map((format) => `${command} --format ${format}`),
    ),
  ].map((args) => {
    const { status, stdout, stderr } = box.run(args);
    expect(status, stderr).toBe(0);
    // A page's script is the same for all logs, and its chart code has "markers".
    return stdout.replace(pageScript, '');
  });
  const files = ['t.jsonl', 'compactsim.yaml', 'compactsim-trace.jsonl', 'compactsim-baseline.json'].map(box.read);
  expect([...outputs, ...files].filter((text) => /marker/i.test(text))).toEqual([]);
});
