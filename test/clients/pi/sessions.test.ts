import { describe, expect, it } from 'vitest';
import { audit } from '../../../src/index.js';
import { OPUS, traceOf } from '../../support/logs.js';
import { answer, entry, header, PI_LOGS, PI_SETTINGS, piHistory, prompt } from '../../support/pi-sessions.js';
import { sandbox } from '../../support/sandbox.js';

// Opus 5.5 a million: input $4, read $0.20, writes $5 and $8, output $20.
const START = [
  prompt('u1', null, 0, 'SECRET-PROMPT'),
  // $0.05 + $0.02
  answer('a1', 'u1', 1, { cacheWrite: 10_000, output: 1000 }),
];
const auditOf = async (files) => audit(await traceOf(files));
const byKind = ({ byThread }) => Object.fromEntries(byThread.map(({ kind, usd }) => [kind, Number(usd.toFixed(6))]));

describe("pi's sessions", () => {
  it('price each class of token, and skip a request that failed', async () => {
    const { recorded } = await auditOf({
      's.jsonl': [
        header('s'),
        ...START,
        answer('a2', 'a1', 10, { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }, { stopReason: 'error' }),
        // $0.002 + $0.002 + $0.005 + $0.016 + $0.01
        answer('a3', 'a2', 20, { input: 500, cacheRead: 10_000, cacheWrite: 3000, cacheWrite1h: 2000, output: 500 }),
      ],
    });
    expect(recorded).toMatchObject({ calls: 2, usd: expect.closeTo(0.105, 9) });
    expect(recorded.tokens).toMatchObject({ cacheWrite5m: 11_000, cacheWrite1h: 2000 });
  });

  it('follow the tree, so that a branch neither pays twice nor looks like a compaction', async () => {
    const result = await auditOf({
      's.jsonl': [
        header('s'),
        ...START,
        // $0.002 + $0.50 + $0.002
        answer('left', 'a1', 10, { cacheRead: 10_000, cacheWrite: 100_000, output: 100 }),
        // $0.002 + $0.01 + $0.002
        answer('right', 'a1', 20, { cacheRead: 10_000, cacheWrite: 2000, output: 100 }),
        // $0.022 + $0.005 + $0.002
        answer('left2', 'left', 30, { cacheRead: 110_000, cacheWrite: 1000, output: 100 }),
      ],
    });
    expect(result.recorded).toMatchObject({ calls: 4, compactions: 0, usd: expect.closeTo(0.617, 9) });
    expect([result.byCause.otherMisses, result.history.sessions]).toEqual([0, 1]);
  });

  it("count a fork's copies once, but not another session's use of the same short id", async () => {
    const next = { cacheRead: 10_000, cacheWrite: 2000, output: 100 };
    const { recorded } = await auditOf({
      'parent.jsonl': [header('parent'), ...START],
      'fork.jsonl': [header('fork', { parentSession: 'parent.jsonl' }), ...START, answer('a2', 'a1', 60, next)],
      'other.jsonl': [header('other'), answer('a1', null, 9000, { cacheWrite: 10_000, output: 1000 })],
    });
    expect(recorded).toMatchObject({ calls: 3, usd: expect.closeTo(0.07 + 0.014 + 0.07, 9) });
  });

  const compacted = (usage) => [
    header('s'),
    ...START,
    // $0.002 + $0.75 + $0.002
    answer('a2', 'a1', 10, { cacheRead: 10_000, cacheWrite: 150_000, output: 100 }),
    entry('compaction', 'c', 'a2', 40, { summary: 'x'.repeat(6000), tokensBefore: 160_100, usage }),
    // $0.002 + $0.10 + $0.002
    answer('a3', 'c', 50, { cacheRead: 10_000, cacheWrite: 20_000, output: 100 }),
  ];

  it("bill a logged summary at the conversation's model, and estimate one that is not logged", async () => {
    const logged = await auditOf({ 's.jsonl': compacted({ input: 40_000, output: 2000 }) });
    expect(byKind(logged)).toEqual({ main: 0.928, summary: 0.2 });
    expect([logged.estimated.usd, logged.compactions[0].startedBy]).toEqual([0, 'auto']);

    const { recorded, estimated } = await auditOf({ 's.jsonl': compacted(undefined) });
    expect(recorded).toMatchObject({ compactions: 1, usd: expect.closeTo(0.928, 9) });
    // Results are cut short, so it costs far less than the 160k of context would as input.
    expect(estimated.summaryUsd).toBeGreaterThan(0.1);
    expect(estimated.summaryUsd).toBeLessThan(0.64 / 2);
  });

  it("bill warming and an extension's calls beside the conversation", async () => {
    const own = { provider: 'anthropic', model: OPUS };
    const result = await auditOf({
      's.jsonl': [
        header('s'),
        ...START,
        entry('usage', 'w', 'a1', 271, { kind: 'cache_warm', ...own, usage: { cacheRead: 10_000, output: 1 } }),
        entry('usage', 'x', 'w', 300, { kind: 'subagent', ...own, usage: { input: 5000, output: 500 } }),
      ],
    });
    expect(byKind(result)).toEqual({ main: 0.07, warming: 0.00202, side: 0.03 });
  });

  it("label a flat-rate provider's dollars, which are the maker's", () => {
    const copilot = { provider: 'github-copilot', model: 'claude-opus-5.5' };
    const box = sandbox({
      [`${PI_LOGS}/s.jsonl`]: [header('s'), answer('a', null, 1, { cacheWrite: 10_000, output: 1000 }, copilot)],
    });
    expect(box.run('audit').stdout).toMatch(/^\$0\.070 at API prices.*flat-rate/s);
  });

  it.each([
    ['their own folder', PI_LOGS, {}, {}],
    ['PI_CODING_AGENT_DIR', 'home/moved/sessions/x', {}, { PI_CODING_AGENT_DIR: '~/moved' }],
    ['sessionDir', 'home/logs', { [PI_SETTINGS]: '{"sessionDir":"~/logs"}' }, {}],
  ])('are found with no arguments in %s', (_, folder, files, env) => {
    const box = sandbox({ [`${folder}/s.jsonl`]: [header('s'), ...START], ...files });
    expect(box.json('audit', { env }).recorded.usd).toBeCloseTo(0.07, 9);
  });

  it('give the same bill and advice from an export, which holds no text or path', () => {
    const box = sandbox({ ...piHistory(), [`${PI_LOGS}/c.jsonl`]: compacted({ input: 40_000, output: 2000 }) });
    box.run('export --output t.jsonl');
    expect(box.read('t.jsonl')).not.toMatch(/SECRET|work\/app|xxxx/);
    expect(box.json('audit t.jsonl').recorded).toEqual(box.json('audit').recorded);
    const [[fromLogs], [fromTrace]] = [PI_LOGS, 't.jsonl'].map((path) => box.json(path).recommendations);
    expect(fromTrace).toMatchObject({ profile: 'pi', window: fromLogs.window, afterUsd: fromLogs.afterUsd });
  });
});

describe("pi's warming", () => {
  it('bridges a pause only where the context is large enough to be worth it', () => {
    const costAt = (size) => {
      const pings = [271, 541].map((seconds, i) =>
        entry('usage', `w${i}`, 'a1', seconds, { kind: 'cache_warm', model: OPUS, usage: { cacheRead: size } }),
      );
      const records = [
        header('s'),
        answer('a1', null, 1, { cacheWrite: size }),
        ...pings,
        prompt('u', 'a1', 600),
        answer('a2', 'u', 601, { cacheRead: size, cacheWrite: 1000 }),
      ];
      return sandbox({ 's.jsonl': records }).json('sweep s.jsonl --windows auto').windows[0].usd;
    };
    // Written once, read by two pings and the next call, and 1k more written.
    expect(costAt(100_000)).toBeCloseTo(0.5 + 3 * 0.02 + 0.005, 3);
    // Under 96k the client lets it expire, so it is written twice.
    expect(costAt(90_000)).toBeCloseTo(0.45 + 0.455, 3);
  });
});
