import { describe, expect, it } from 'vitest';
import { audit } from '../../../src/index.js';
import { assistant, OPUS, traceOf, usage } from '../../support/logs.js';
import { jsonLines, sandbox } from '../../support/sandbox.js';

const recordedOf = async (files) => audit(await traceOf(files)).recorded;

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

describe('a resumed or forked run, whose totals include the runs before it', () => {
  const HAIKU = 'claude-haiku-4-5';
  const call = (id, read, write5m, { tool, parent = null, model = OPUS } = {}) => ({
    type: 'assistant',
    parent_tool_use_id: parent,
    message: {
      ...assistant(id, { read, write5m, output: 1 }, { stop: null, model }).message,
      content: tool ? [{ type: 'tool_use', id: `toolu_${id}`, name: tool, input: {} }] : [],
    },
  });
  const total = (read, write, output, input = 0, webSearchRequests = 0) => ({
    inputTokens: input,
    cacheReadInputTokens: read,
    cacheCreationInputTokens: write,
    outputTokens: output,
    webSearchRequests,
  });
  const run = (session_id, events, [read, write5m, output], modelUsage) =>
    [...events, { type: 'result', usage: usage({ read, write5m, output }), modelUsage }].map((one) => ({
      ...one,
      session_id,
    }));
  const usd = (read, write, output) => (read * 0.2 + write * 5 + output * 20) / 1e6;
  const usdOf = async (...runs) =>
    (await recordedOf(Object.fromEntries(runs.map((one, i) => [`${i}.jsonl`, one])))).usd;

  // The first run also made a side call to Haiku, with a search.
  const side = { [HAIKU]: total(0, 0, 0, 10_000, 1) };
  const first = run('s', [call('a', 0, 50_000), call('b', 50_000, 10_000)], [50_000, 60_000, 900], {
    [OPUS]: total(50_000, 60_000, 900),
    ...side,
  });
  const FIRST = usd(50_000, 60_000, 900) + 0.01 + 0.01;
  const next = (session, id) =>
    run(session, [call(id, 60_000, 1000)], [60_000, 1000, 100], { [OPUS]: total(110_000, 61_000, 1000), ...side });
  const NEXT = usd(60_000, 1000, 100);

  it('costs only its own calls, alone or beside the others', async () => {
    expect(await usdOf(next('f', 'c'))).toBeCloseTo(NEXT, 9);
    expect(await usdOf(first, next('s', 'c'))).toBeCloseTo(FIRST + NEXT, 9);
    expect(await usdOf(first, next('f', 'c'), next('g', 'd'), next('g', 'd'))).toBeCloseTo(FIRST + 2 * NEXT, 9);
    expect(await usdOf([...first, ...next('f', 'c'), ...next('s', 'd')])).toBeCloseTo(FIRST + 2 * NEXT, 9);
  });

  it('leaves out the parent when a fork is resumed in turn', async () => {
    const last = run('f', [call('d', 61_000, 500)], [61_000, 500, 50], {
      [OPUS]: total(171_000, 61_500, 1050),
      ...side,
    });
    expect(await usdOf(next('f', 'c'), last)).toBeCloseTo(NEXT + usd(61_000, 500, 50), 9);
    expect(await usdOf(first, next('f', 'c'), last)).toBeCloseTo(FIRST + NEXT + usd(61_000, 500, 50), 9);
  });

  it("keeps its summary and side calls, exactly if the parent's log is there", async () => {
    const compaction = { type: 'system', subtype: 'compact_boundary', compact_metadata: { pre_tokens: 61_000 } };
    const fork = run('f', [call('c', 60_000, 1000), compaction], [60_000, 1000, 100], {
      [OPUS]: total(171_000, 61_000, 8000),
      [HAIKU]: total(0, 0, 0, 15_000, 1),
    });
    expect(await usdOf(first, fork)).toBeCloseTo(FIRST + NEXT + usd(61_000, 0, 7000) + 0.005, 9);
    expect(await usdOf(fork)).toBeCloseTo(NEXT + usd(61_000, 0, 5000), 9);
  });

  it('may be on another model than its parent', async () => {
    const model = 'claude-sonnet-5-6';
    const fork = run('f', [call('c', 0, 61_000, { model })], [0, 61_000, 100], {
      [OPUS]: total(50_000, 60_000, 900),
      [model]: total(0, 61_000, 100),
    });
    expect(await usdOf(fork)).toBeCloseTo(0.1525 + 0.001, 9);
  });

  it("is not confused with a fresh run whose subagent's calls are missing", async () => {
    const start = call('a', 0, 10_000, { tool: 'Agent' });
    const totals = { [OPUS]: total(40_000, 55_000, 700) };
    for (const events of [[start], [start, call('b', 0, 40_000, { parent: 'toolu_a' })]])
      expect(await usdOf(run('s', events, [0, 10_000, 100], totals))).toBeCloseTo(usd(40_000, 55_000, 700), 9);
  });

  it('costs the same from the cache and from an export', () => {
    const box = sandbox({ 'logs/a.jsonl': first, 'logs/b.jsonl': next('f', 'c') });
    box.run('export logs --output trace.jsonl');
    for (const paths of ['logs', 'logs', 'trace.jsonl', 'logs trace.jsonl'])
      expect(box.json(`audit ${paths}`).recorded.usd).toBeCloseTo(FIRST + NEXT, 9);
  });
});
