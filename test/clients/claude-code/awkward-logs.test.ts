import { describe, expect, it } from 'vitest';
import { audit, sweep } from '../../../src/index.js';
import { assistant, at, OPUS, otelBatch, rollout, traceOf, usage } from '../../support/logs.js';
import { jsonLines, sandbox } from '../../support/sandbox.js';

const auditOf = async (files) => audit(await traceOf(files));
const MILLION = { input: 1e6 };

describe('a gateway that reuses an id', () => {
  const answer = (id, input, seconds, more) =>
    assistant(seconds, { input }, { seconds, requestId: undefined, message: { id }, ...more });

  it.each(['relay', 'msg_always_the_same_long_id'])('%s', async (id) => {
    const first = [answer(id, 1000, 1), answer(id, 1000, 1), answer(id, 2000, 2)];
    const files = { 'a.jsonl': first, 'copy.jsonl': first, 'b.jsonl': [answer(id, 4000, 3, { sessionId: 't' })] };
    expect((await auditOf(files)).recorded).toMatchObject({ calls: 3, tokens: { input: 7000 } });
  });

  it('is told from one call whose usage arrives late', async () => {
    const log = [answer('x', 900, 1, { stop: null }), answer('x', 1000, 1)];
    expect((await auditOf({ 'a.jsonl': log })).recorded).toMatchObject({ calls: 1, tokens: { input: 1000 } });
  });
});

describe('logs that were joined', () => {
  const prompt = (sessionId, parentUuid) => ({ parentUuid, type: 'user', sessionId, message: { content: 'go' } });
  const chat = (sessionId, seconds, parent = null) => [
    prompt(sessionId, parent),
    assistant(sessionId, { input: 1e6 + seconds }, { sessionId, seconds, parentUuid: 'u' }),
  ];

  it('stay separate sessions, unlike one that was resumed', async () => {
    expect((await auditOf({ 'a.jsonl': [...chat('a', 0), ...chat('b', 9)] })).history.sessions).toBe(2);
    expect((await auditOf({ 'a.jsonl': [...chat('a', 0), ...chat('b', 9, 'uuid-a')] })).history.sessions).toBe(1);
  });

  it('lose no format, in any order', async () => {
    const parts = [
      chat('a', 0),
      rollout('t', [{ seconds: 1, input: 100_000 }]),
      [{ type: 'assistant', session_id: 'j', message: assistant('j', MILLION).message }],
      [otelBatch([{ request_id: 'o', input_tokens: 1e6, 'session.id': 'o' }])],
      [{ type: 'generation', session: 'c', time: at(0), model: OPUS, usage: usage(MILLION) }],
    ];
    for (const shift of parts.keys()) {
      const log = [...parts.slice(shift), ...parts.slice(0, shift)].flat();
      expect((await auditOf({ 'a.jsonl': log })).history).toMatchObject({
        calls: 5,
        sessions: 5,
        skipped: { brokenLines: 0 },
      });
    }
  });

  it('cannot hide a table among JSON lines', () => {
    const table = `session,time,model,input,output\na,${at(0)},${OPUS},1,1\n`;
    const stream = jsonLines([{ type: 'assistant', session_id: 'j', message: assistant('j', MILLION).message }]);
    expect(sandbox().refusal('audit -', { input: stream + table })).toMatch(/-:2: a table .* was joined/);
    expect(sandbox().refusal('audit -', { input: table + stream })).toMatch(/-:3: JSON was joined/);
  });
});

it.each([
  ['acompact', 'summaries'],
  ['aside_question', 'sideCalls'],
])("bills only the last call of an orphaned %s file as the file's own", async (name, cause) => {
  const copied = [1, 2, 3].map((i) => assistant(i, { input: i * 1e6 }, { isSidechain: true, seconds: i }));
  const { byCause, recorded } = await auditOf({ [`s/subagents/agent-${name}-1.jsonl`]: copied });
  expect([byCause[cause], recorded.usd]).toEqual([12, 24]);
});

it('bills an attempt that was declined partway, and not one declined at once', async () => {
  const declined = (output) => [
    { type: 'message', model: 'claude-fable-5-2', ...usage({ input: 1e6, output }) },
    { type: 'fallback_message', ...usage(MILLION) },
  ];
  const usdWith = async (output) =>
    (await auditOf({ 'a.jsonl': [assistant('a', { ...MILLION, iterations: declined(output) })] })).recorded.usd;
  expect([await usdWith(1e5), await usdWith(0)]).toEqual([4 + 8 + 4, 4]);
});

it('bills web searches, in a replay too', async () => {
  const trace = await traceOf({
    'a.jsonl': [
      assistant('a', MILLION, { content: [{ type: 'tool_use', id: 't', name: 'WebSearch', input: {} }] }),
      { parentUuid: 'x', type: 'user', sessionId: 's', toolUseResult: { searchCount: 3 } },
      assistant('b', { server_tool_use: { web_search_requests: 2 } }),
    ],
  });
  expect(audit(trace).recorded).toMatchObject({ usd: 4.05, webSearchUsd: 0.05 });
});

it('keeps the search fees in a sweep', async () => {
  const trace = await traceOf({
    'a.jsonl': [assistant('a', { input: 1e5, server_tool_use: { web_search_requests: 2 } })],
  });
  expect(sweep(trace, { windows: [1e6] }).windows[0].usd).toBeCloseTo(0.42, 9);
});

it('counts calls with no model as unpriced, and says when calls have no usage', () => {
  const box = sandbox({
    'a.jsonl': [assistant('a', MILLION), assistant('b', MILLION, { model: '' }), assistant('c', {})],
  });
  expect(box.json('audit a.jsonl')).toMatchObject({ recorded: { calls: 3, usd: 4 }, unpriced: ['unknown'] });
  expect(box.run('audit a.jsonl').stdout).toContain('1 call logged no usage');
});

it.skipIf(process.platform !== 'linux')("finds Claude Desktop's logs, and their times", () => {
  const record = {
    type: 'assistant',
    session_id: 's',
    message: assistant('a', MILLION).message,
    _audit_timestamp: at(0),
  };
  const box = sandbox({ 'home/.config/Claude/local-agent-mode-sessions/o/audit.jsonl': [record] });
  expect(box.json('audit --since 2026-12-01').recorded.usd).toBe(4);
});

it("does not call another client's log broken, nor mind new fields in this one's", () => {
  const foreign = [{ parentUuid: null, sessionId: 's', type: 'assistant', message: { parts: [] }, usageMetadata: {} }];
  const grown = [
    assistant('a', { ...MILLION, cache_warmth_tokens: 9 }),
    { type: 'new', sessionId: 's', timestamp: at(0), model: OPUS, usage: usage(MILLION) },
  ];
  const box = sandbox({ 'foreign.jsonl': foreign, 'own.jsonl': grown });
  expect(box.refusal('audit foreign.jsonl')).toMatch(/in no format that compactsim reads/);
  expect(box.json('audit .').history).toMatchObject({ calls: 1, skipped: { brokenLines: 0, unknownFiles: 1 } });
});
