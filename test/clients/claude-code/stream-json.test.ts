import { describe, expect, it } from 'vitest';
import { audit } from '../../../src/index.js';
import { assistant, OPUS, traceOf } from '../../support/logs.js';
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
