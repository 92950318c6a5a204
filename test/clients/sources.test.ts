import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { audit, sweep } from '../../src/index.js';
import {
  asOtelEvents,
  assistant,
  codexHistory,
  history,
  OPUS,
  otelBatch,
  rollout,
  session,
  traceOf,
} from '../support/logs.js';
import { jsonLines, sandbox } from '../support/sandbox.js';

const recordedOf = async (files) => audit(await traceOf(files)).recorded;
const NONE = { rediscovery: { tokens: 0, calls: 0 }, windows: [120_000, 300_000] };
const costs = async (files) => sweep(await traceOf(files), NONE).windows.map(({ usd }) => usd);

describe('stream-json', () => {
  const event = (id, tokens) => ({
    type: 'assistant',
    message: assistant(id, { ...tokens, output: 1 }, { stop: null }).message,
    parent_tool_use_id: null,
    session_id: 's',
    request_id: `req_${id}`,
  });
  const result = (write, read, output, more) => ({
    type: 'result',
    session_id: 's',
    modelUsage: {
      [`${OPUS}[1m]`]: {
        inputTokens: 0,
        outputTokens: output,
        cacheReadInputTokens: read,
        cacheCreationInputTokens: write,
        ...more,
      },
    },
  });
  const log = [
    'npm warn something',
    event('a', { write1h: 10_000 }),
    result(10_000, 0, 500),
    event('b', { read: 10_000, write1h: 1000 }),
    result(11_000, 10_000, 800),
  ];
  const USD = 11_000 * 8e-6 + 10_000 * 0.2e-6 + 800 * 20e-6;

  it('takes output from the cumulative result, from a file or stdin', () => {
    const box = sandbox({ 'run.log': log });
    for (const found of [box.json('audit run.log'), box.json('audit -', { input: jsonLines(log) })]) {
      expect(found.recorded.usd).toBeCloseTo(USD, 9);
      expect([found.recorded.calls, found.estimated.usd, found.history.skipped.brokenLines]).toEqual([2, 0, 0]);
    }
  });

  it('counts once beside a copy of itself and its own transcript', async () => {
    const transcript = [
      assistant('a', { write1h: 10_000, output: 500 }),
      assistant('b', { read: 10_000, write1h: 1000, output: 300 }),
    ];
    const recorded = await recordedOf({ 'run.jsonl': log, 'early.jsonl': log.slice(0, 3), 's.jsonl': transcript });
    expect(recorded.calls).toBe(2);
    expect(recorded.usd).toBeCloseTo(USD, 9);
  });

  it('adds up a resumed run whose totals start again, and its web searches', async () => {
    const resumed = [event('c', { read: 11_000 }), result(0, 11_000, 100, { webSearchRequests: 2 })];
    for (const files of [{ 'a.jsonl': log, 'b.jsonl': resumed }, { 'a.jsonl': [...log, ...resumed] }]) {
      expect((await recordedOf(files)).usd).toBeCloseTo(USD + 0.0022 + 0.002 + 0.02, 9);
    }
  });

  it('gives totals and no advice where calls log no input', () => {
    const box = sandbox({ 'a.jsonl': [event('a', {}), event('b', {}), result(0, 1e6, 1000)] });
    expect(box.json('audit a.jsonl').recorded.usd).toBeCloseTo(0.22, 9);
    expect(box.json('a.jsonl').recommendations).toMatchObject([{ action: 'keep', obstacle: 'only totals' }]);
    expect(box.refusal('sweep a.jsonl')).toContain('cannot be replayed');
  });
});

describe('Codex rollouts', () => {
  const calls = [
    { seconds: 5, input: 10_000 },
    { seconds: 15, input: 12_000, cached: 9984 },
  ];

  it('takes cached tokens out of input, and skips repeats and estimates', async () => {
    const lines = rollout('t', [...calls, { seconds: 20, input: 0, output: 0 }]);
    const recorded = await recordedOf({ 'a.jsonl': lines.toSpliced(3, 0, lines[2]) });
    expect(recorded).toMatchObject({ calls: 2, tokens: { input: 12_016, cacheRead: 9984, output: 200 } });
  });

  it("does not bill a fork for its parent's events", async () => {
    const fork = rollout(
      'f',
      [...calls.map((call) => ({ ...call, seconds: 0 })), { seconds: 9, input: 13_000, cached: 12_000 }],
      { meta: { forked_from_id: 't' }, day: 1 },
    );
    expect(await recordedOf({ 'a.jsonl': rollout('t', calls), 'b.jsonl': fork })).toMatchObject({
      calls: 3,
      tokens: { input: 13_016 },
    });
  });

  it('counts a usage record and its token count once, and finds the summary request', async () => {
    const [meta, turn, first, second, compacted] = rollout('t', [
      ...calls,
      { seconds: 16, compacted: { compaction_response_id: 'r2' } },
    ]);
    const record = (id, { timestamp, payload }) => ({
      timestamp,
      type: 'token_usage_record',
      payload: { response_id: id, usage: payload.info.last_token_usage },
    });
    const { byThread } = audit(
      await traceOf({ 'a.jsonl': [meta, turn, record('r1', first), first, record('r2', second), compacted, second] }),
    );
    expect(byThread.map(({ kind, calls: count }) => `${kind} ${count}`).sort()).toEqual(['main 1', 'summary 1']);
  });

  it('knows /compact by its turn having no call', async () => {
    const turn = [
      { seconds: 20, event: 'task_started' },
      { seconds: 21, compacted: {} },
      { seconds: 22, event: 'task_complete' },
    ];
    expect(audit(await traceOf({ 'a.jsonl': rollout('t', [...calls, ...turn]) })).compactions).toMatchObject([
      { trigger: 'manual' },
    ]);
  });

  it('reads a rollout that Codex has compressed', async () => {
    // One raw block in a Zstandard frame.
    const text = Buffer.from(jsonLines(rollout('t', calls)));
    const block = Buffer.alloc(3);
    block.writeUIntLE((text.length << 3) | 1, 0, 3);
    const frame = Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38]), block, text]);
    expect((await recordedOf({ 'a.jsonl.zst': frame })).calls).toBe(2);
  });

  it('gives a limit beside the window for someone who uses both clients', () => {
    const box = sandbox({ ...history(9), ...codexHistory(9) });
    const [claude, codex] = box.json('').recommendations;
    expect([claude.profile, codex.profile, codex.current, codex.action]).toEqual([
      'claude-code',
      'codex',
      244_800,
      'set',
    ]);
    expect(box.run('').stdout).toContain(`model_auto_compact_token_limit = ${codex.window}`);
    expect(box.json('sweep').otherClients).toEqual(['codex']);
    // No window can pass the cap of 90%.
    const [capped, huge] = box.json('sweep --profile codex --windows auto,1M').windows;
    expect([capped.window, capped.usd]).toEqual([244_800, huge.usd]);
  });
});

describe('OpenTelemetry', () => {
  const records = session('s', { window: 200_000 });
  const events = asOtelEvents(records);

  it('replays as the transcript does, even cut into files, gzipped and delivered twice', async () => {
    const parts = {
      'a.json.gz': gzipSync(jsonLines([otelBatch(events.slice(0, 150))])),
      'b.json': [otelBatch(events.slice(140)), otelBatch(events.slice(290))],
    };
    expect(await recordedOf(parts)).toEqual(await recordedOf({ 's.jsonl': records }));
    expect(await costs(parts)).toEqual(await costs({ 's.jsonl': records }));
  });

  it('counts a call once beside its transcript', async () => {
    expect(await recordedOf({ 'a.json': [otelBatch(events)], 's.jsonl': records })).toEqual(
      await recordedOf({ 's.jsonl': records }),
    );
  });

  it('separates parallel subagents by what each had cached', async () => {
    const call = (seconds, read, write) => ({
      seconds,
      request_id: `r${seconds}`,
      query_source: 'agent:builtin:Explore',
      cache_read_tokens: read,
      cache_creation_tokens: write,
    });
    const { threads } = await traceOf({
      'a.json': [
        otelBatch([call(1, 0, 9000), call(2, 5000, 4100), call(3, 9000, 500), call(4, 9100, 700), call(5, 9500, 1)]),
      ],
    });
    expect(threads.map(({ kind, start, end }) => `${kind} ${end - start}`).sort()).toEqual([
      'subagent 2',
      'subagent 3',
    ]);
  });

  it('gives one answer for a team, with its spread and no names', async () => {
    const person = (name, growth) =>
      [0, 1, 2, 3, 4].map((day) =>
        otelBatch(
          asOtelEvents(session(`${name}${day}`, { day, growth: () => growth, calls: 6e5 / growth }), {
            'user.id': name,
            'user.email': `${name}@example.com`,
          }),
        ),
      );
    const [advice] = sandbox({ 'a.json': [...person('first', 500), ...person('second', 6000)] }).json(
      'a.json',
    ).recommendations;
    const { each, extraSavingPercent } = advice.evidence.people;
    expect(each.map((one) => one.person)).toEqual(['person 1', 'person 2']);
    expect(each[0].window).toBeLessThan(each[1].window);
    expect(extraSavingPercent).toBeGreaterThan(0);
    expect(JSON.stringify(advice)).not.toMatch(/first|second"|example/);
  });
});

it('names a file in no known format, and the formats that are known', () => {
  const box = sandbox({ 'notes.jsonl': [{ hello: 1 }], 's.jsonl': [assistant('a', { input: 1 })] });
  expect(box.refusal('audit notes.jsonl')).toMatch(
    /notes\.jsonl is in no format that compactsim reads.*Codex CLI rollouts.*CSV/,
  );
  const { status, stderr, stdout } = box.run('audit .');
  expect([status, stderr.includes('notes.jsonl'), stdout.includes('1 unrecognised file')]).toEqual([0, true, true]);
});
