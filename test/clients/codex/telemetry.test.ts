import { describe, expect, it } from 'vitest';
import { audit, readTraces } from '../../../src/index.js';
import { at, OPUS, rollout, traceOf } from '../../support/logs.js';
import { sandbox } from '../../support/sandbox.js';

const attributes = (all) => Object.entries(all).map(([key, value]) => ({ key, value: { stringValue: String(value) } }));
const batch = (...events) => ({
  resourceLogs: [{ scopeLogs: [{ logRecords: events.map((one) => ({ attributes: attributes(one) })) }] }],
});
const completed = (seconds, input, cached = 0, more = {}) => ({
  'event.name': 'codex.sse_event',
  'event.kind': 'response.completed',
  'event.timestamp': at(seconds),
  'conversation.id': 't',
  model: 'gpt-5.5',
  input_token_count: input,
  cached_token_count: cached,
  output_token_count: 100,
  ...more,
});
// At $5, $0.50 and $30 a million: $0.053 and $0.018.
const CALLS = [completed(5, 10_000), completed(15, 12_000, 10_000)];

describe("Codex's OpenTelemetry logs", () => {
  it('count each call once, across files and deliveries, and not the opening of a connection', async () => {
    const opening = completed(1, 9000, 0, { output_token_count: 0 });
    const trace = await traceOf({
      'a.jsonl': [batch(opening, CALLS[0]), batch(CALLS[0])],
      'b.jsonl': [batch(...CALLS)],
    });
    expect(audit(trace).recorded).toMatchObject({ calls: 2, usd: expect.closeTo(0.071, 9) });
    expect(trace.threads).toHaveLength(1);
  });

  it.each([
    ['no account', {}],
    ['an account', { 'user.account_uuid': 'account-1' }],
  ])("are read beside Claude Code's with %s, and an address is one person on any machine", async (_, account) => {
    const claude = (machine) => ({
      ...account,
      'event.name': 'api_request',
      'event.timestamp': at(0),
      'session.id': machine,
      'user.id': machine,
      'user.email': 'Dev1@example.com',
      model: OPUS,
      cache_creation_tokens: 10_000,
    });
    const events = CALLS.map((one) => ({ ...one, 'user.email': 'dev1@example.com', 'user.account_id': 'team' }));
    const box = sandbox({ 'team.jsonl': [batch(claude('m1'), ...events, claude('m2'))] });
    const { threads } = await readTraces([box.path('team.jsonl')]);
    expect(threads.map(({ log }) => log.client).sort()).toEqual(['claude-code', 'claude-code', 'codex']);
    expect(new Set(threads.map(({ person }) => person)).size).toBe(1);
    const whole = { calls: 4, usd: expect.closeTo(0.171, 9) };
    expect(box.json('audit team.jsonl --person dev1@example.com').recorded).toMatchObject(whole);
    box.run('export team.jsonl --output trace.jsonl');
    expect(box.read('trace.jsonl')).not.toMatch(/example/);
    expect(box.json('audit trace.jsonl team.jsonl').recorded).toMatchObject(whole);
  });

  it('add only the calls that a rollout lacks', async () => {
    const trace = await traceOf({
      'a.jsonl': [batch(...CALLS)],
      'b.jsonl': rollout('t', [{ seconds: 6, input: 10_000 }]),
    });
    expect(audit(trace).recorded).toMatchObject({ calls: 2, tokens: { input: 12_000, cacheRead: 10_000 } });
  });

  it('show a compaction by the drop in the context', async () => {
    const events = [20_000, 100_000, 200_000, 30_000, 35_000].map((input, i) => completed(i * 10, input));
    expect(audit(await traceOf({ 'a.jsonl': [batch(...events)] })).recorded).toMatchObject({
      calls: 5,
      compactions: 1,
    });
  });
});
