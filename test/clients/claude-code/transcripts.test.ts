import { describe, expect, it } from 'vitest';
import { audit } from '../../../src/index.js';
import { assistant, at, boundary, OPUS, traceOf, usage } from '../../support/logs.js';
import { jsonLines } from '../../support/sandbox.js';

const auditOf = async (files) => audit(await traceOf(files));
// 20,000 × $5 + 400 × $20, per million.
const FIRST = { write5m: 20_000, output: 400 };
const FIRST_USD = 0.108;

describe('what counts as a call', () => {
  it('counts a message once across lines and files, at its largest output', async () => {
    const { recorded } = await auditOf({
      'a.jsonl': [
        assistant('a', { ...FIRST, output: 1 }, { stop: null }),
        assistant('b', {}),
        assistant('a', { ...FIRST, output: 9 }),
      ],
      'copy.jsonl': [assistant('a', FIRST, { requestId: undefined })],
    });
    expect(recorded).toMatchObject({ calls: 2, tokens: { output: 400 } });
    expect(recorded.usd).toBeCloseTo(FIRST_USD, 9);
  });

  it('ignores usage that is not at the top of an assistant record, and synthetic messages', async () => {
    const fake = assistant('fake', { input: 9e6 });
    const { recorded } = await auditOf({
      'a.jsonl': [
        assistant('a', FIRST, {
          content: [
            { type: 'tool_use', name: 'x', input: fake },
            { type: 'text', text: `\u2028${JSON.stringify(fake)}` },
          ],
        }),
        { data: fake, type: 'progress', sessionId: 's' },
        { toolUseResult: fake, type: 'user', sessionId: 's' },
        assistant('error', { input: 5 }, { model: '<synthetic>' }),
      ],
    });
    expect(recorded.calls).toBe(1);
    expect(recorded.usd).toBeCloseTo(FIRST_USD, 9);
  });

  it('bills advisor and compaction iterations on top, each at its own model', async () => {
    const iterations = [
      { type: 'advisor_message', model: 'claude-opus-4-8', ...usage({ input: 10_000 }) },
      { type: 'compaction', ...usage({ output: 1000 }) },
      { type: 'fallback_message', ...usage({ input: 1e6 }) },
      { type: 'message', ...usage(FIRST) },
    ];
    const { recorded, byCause } = await auditOf({ 'a.jsonl': [assistant('a', { ...FIRST, iterations })] });
    expect(recorded.calls).toBe(1);
    expect(recorded.usd).toBeCloseTo(FIRST_USD + 0.05 + 0.02, 9);
    expect(byCause.summaries).toBeCloseTo(0.02, 9);
  });

  it('does not take the sum of two passes for the size of a context', async () => {
    const iterations = [150_000, 151_000].map((read) => ({ type: 'message', ...usage({ read, output: 10 }) }));
    const result = await auditOf({ 'a.jsonl': [assistant('a', { read: 301_000, output: 20, iterations })] });
    expect(result.recorded.tokens).toMatchObject({ cacheRead: 301_000, output: 20 });
    expect(result.dearestSessions[0].peakTokens).toBe(151_000);
  });

  it('takes writes with no stated TTL as 5m, and reads fast mode and region', async () => {
    const tokens = { write1h: 1e6, cache_creation: undefined, speed: 'fast', inference_geo: 'us' };
    expect((await auditOf({ 'a.jsonl': [assistant('a', tokens)] })).recorded.usd).toBeCloseTo(5 * 2 * 1.1, 9);
  });

  it('gives the same for a file saved on Windows, as UTF-8 or UTF-16', async () => {
    const text = `\uFEFF${jsonLines([assistant('a', FIRST)])
      .replaceAll('":', '": ')
      .replaceAll('\n', '\r\n\r\n')}`;
    for (const content of [text, Buffer.from(text, 'utf16le')]) {
      const { recorded, history } = await auditOf({ 'a.jsonl': content });
      expect(recorded.usd).toBeCloseTo(FIRST_USD, 9);
      expect(history.skipped.brokenLines).toBe(0);
    }
  });
});

describe('threads', () => {
  it('tells subagents, summary requests and side calls apart at any depth', async () => {
    const file = (name) => [`s/subagents/${name}.jsonl`, [assistant(name, FIRST, { isSidechain: true })]];
    const names = ['workflows/w/agent-a1', 'agent-acompact-1', 'agent-aprompt_suggestion-1', 'agent-aside_question-1'];
    const { byThread } = await auditOf({ 's.jsonl': [assistant('a', FIRST)], ...Object.fromEntries(names.map(file)) });
    expect(Object.fromEntries(byThread.map(({ kind, calls }) => [kind, calls]))).toEqual({
      main: 1,
      subagent: 1,
      summary: 1,
      side: 2,
    });
  });

  it("follows the chain of parents through an old client's interleaved subagents", async () => {
    const user = (uuid, parentUuid) => ({ parentUuid, isSidechain: true, type: 'user', uuid, sessionId: 's' });
    const call = (id, parentUuid) => assistant(id, FIRST, { isSidechain: true, parentUuid });
    const { threads } = await traceOf({
      'a.jsonl': [
        assistant('m', FIRST),
        user('x', null),
        user('y', null),
        call('x1', 'x'),
        call('y1', 'y'),
        user('x2', 'uuid-x1'),
        call('x3', 'x2'),
      ],
    });
    expect(threads.map(({ kind, start, end }) => `${kind} ${end - start}`).sort()).toEqual([
      'main 1',
      'subagent 1',
      'subagent 2',
    ]);
  });
});

describe('what is recorded and what is estimated', () => {
  const main = [
    assistant('a', { write5m: 100_000 }),
    boundary('b', 102_000, { seconds: 70 }),
    { type: 'user', isCompactSummary: true, message: { content: 'x'.repeat(16_500) }, sessionId: 's' },
    assistant('c', { read: 10_000, write5m: 20_000 }, { seconds: 80 }),
  ];

  it('estimates a summary request that was not logged', async () => {
    const { recorded, estimated } = await auditOf({ 's.jsonl': main, 'copy.jsonl': main });
    expect(recorded).toMatchObject({ calls: 2, compactions: 1 });
    // 100k read, a 1.5k instruction, and 16,500 characters at 1.65 a token.
    expect(estimated.usd).toBeCloseTo(0.02 + 0.006 + 0.2, 9);
  });

  it('uses the request where the client logged it', async () => {
    const record = (uuid, parentUuid, seconds, part) => ({
      parentUuid,
      isSidechain: true,
      agentId: 'model-calls',
      type: 'attachment',
      uuid,
      timestamp: at(seconds),
      sessionId: 's',
      attachment: { type: 'model_call', source: 'compact', ...part },
    });
    const came = { requestId: 'req_summary', usage: usage({ read: 100_000, output: 5000 }) };
    const { recorded, estimated, byCause, compactions } = await auditOf({
      's.jsonl': main,
      's/subagents/model-calls/calls.jsonl.record': [
        record('1', null, 10, { sent: { model: OPUS } }),
        record('2', '1', 70, { came }),
      ],
    });
    expect([recorded.calls, estimated.usd]).toEqual([3, 0]);
    expect(byCause.summaries).toBeCloseTo(0.12, 9);
    // $0.12 and an 18k rewrite at $5, against 72k fewer tokens read at $0.20 a call.
    expect(compactions).toMatchObject([
      { startedBy: 'auto', warm: true, beforeTokens: 102_000, afterTokens: 30_000, paybackCalls: 15, paidBack: false },
    ]);
  });

  it('keeps a placeholder output as recorded, and estimates the rest from the text', async () => {
    const { recorded, estimated } = await auditOf({
      'a.jsonl': [
        assistant('a', { input: 5, output: 1 }, { stop: null, content: [{ type: 'text', text: 'x'.repeat(3375) }] }),
      ],
    });
    expect([recorded.tokens.output, estimated.outputTokens]).toEqual([1, 999]);
  });
});
