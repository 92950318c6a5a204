import { describe, expect, it } from 'vitest';
import { audit } from '../../../src/history/analyse.js';
import { asOtelEvents, assistant, boundary, otelBatch, traceOf } from '../../support/logs.js';
import { attachment, oneCall, toolResult, toolUse, user } from '../../support/turns.js';

// By the million tokens, a 5m write costs $5, a read $0.20 and output $20. Text takes a token for 2.2 characters.

const auditOf = async (files) => audit(await traceOf(files, { sources: true }), { by: 'source' });
const bySource = (result) =>
  Object.fromEntries(result.bySource.map(({ source, tokens, usd }) => [source, [tokens, Number(usd.toFixed(5))]]));

describe('cost by source', () => {
  const compacted = [
    user('prompt', 'x'.repeat(2200)),
    assistant(
      1,
      { write5m: 10_000, output: 1000 },
      { content: [toolUse('a', 'Read'), toolUse('b', 'mcp__tracker__list')], stop: 'tool_use' },
    ),
    toolResult('a', 24_000),
    toolResult('b', 12_000),
    assistant(
      2,
      { read: 10_000, write5m: 13_000, output: 500 },
      { seconds: 10, content: [toolUse('c', 'Bash')], stop: 'tool_use' },
    ),
    toolResult('c', 4500),
    assistant(3, { read: 23_000, write5m: 2000, output: 100 }, { seconds: 20 }),
    boundary('a', 25_100, { seconds: 90, trigger: 'manual' }),
    user('summary', 'x'.repeat(4400), { isCompactSummary: true }),
    assistant(4, { write5m: 12_000, output: 100 }, { seconds: 100 }),
  ];

  it('charges a token for its write and for each read, until a compaction drops it', async () => {
    const result = await auditOf({ 'a.jsonl': compacted });
    expect(bySource(result)).toEqual({
      // 9k written and read twice, and 10k written after the compaction.
      other: [19_000, 0.0986],
      // 1.7k made. Of those, 1k is then written and read once, and 500 written.
      output: [1700, 0.0417],
      // The two results share 12k of growth by their lengths. Each is written, and read once.
      'tool:Read': [8000, 0.0416],
      'mcp:tracker': [4000, 0.0208],
      summaries: [2000, 0.01],
      'tool:Bash': [1500, 0.0075],
      prompts: [1000, 0.0054],
    });
    expect(result.recorded.usd).toBeCloseTo(0.2256, 9);
    expect(result.unsourcedUsd).toBe(0);
  });

  it('names the dearest results, with the calls that carried each', async () => {
    const { dearestResults } = await auditOf({ 'a.jsonl': compacted });
    expect(dearestResults.map(({ source, tokens, calls }) => [source, tokens, calls])).toEqual([
      ['tool:Read', 8000, 2],
      ['mcp:tracker', 4000, 2],
      ['tool:Bash', 1500, 1],
    ]);
  });

  it('shares a rewrite after an expiry among all that is in the context', async () => {
    const result = await auditOf({
      'a.jsonl': [
        attachment(1, { type: 'instructions', files: [{ content: 'x'.repeat(4400) }] }),
        attachment(2, { type: 'skill_listing', content: 'x'.repeat(2200), names: [] }),
        assistant(1, { write5m: 10_000 }),
        attachment(3, { type: 'hook_additional_context', content: ['x'.repeat(1500)] }),
        assistant(2, { write5m: 10_500 }, { seconds: 1000 }),
      ],
    });
    expect(bySource(result)).toEqual({
      other: [7000, 0.07],
      instructions: [2000, 0.02],
      skills: [1000, 0.01],
      hooks: [500, 0.0025],
    });
  });

  it('never puts down to a result more tokens than it has characters', async () => {
    const result = await auditOf({
      'a.jsonl': [
        assistant(1, { write5m: 10_000 }, { content: [toolUse('a', 'Bash')], stop: 'tool_use' }),
        toolResult('a', 100),
        assistant(2, { read: 10_000, write5m: 5000 }, { seconds: 10 }),
      ],
    });
    expect(bySource(result)['tool:Bash']).toEqual([100, 0.0005]);
  });

  it('puts a log with no sources under other, output and all', async () => {
    const records = [assistant('t', { write5m: 20_000, output: 1000 }, { sessionId: 'telemetry' })];
    const result = await auditOf({
      'a.jsonl': [user('prompt', 'x'.repeat(2200)), ...oneCall('s', 10_000)],
      'otel.jsonl': [otelBatch(asOtelEvents(records))],
    });
    expect(bySource(result)).toEqual({ other: [30_000, 0.165], prompts: [1000, 0.005] });
    expect(result.unsourcedUsd).toBeCloseTo(0.12, 9);
  });
});
