import { describe, expect, it } from 'vitest';
import { audit } from '../../../src/history/analyse.js';
import { assistant, boundary, traceOf } from '../../support/logs.js';
import { oneCall, toolResult, toolUse } from '../../support/turns.js';

describe('one session', () => {
  it('has each jump, expiry, miss and compaction, with its cost', async () => {
    const missed = { diagnostics: { cache_miss_reason: { type: 'tools_changed' } } };
    const records = [
      assistant(1, { write5m: 20_000 }, { content: [toolUse('a', 'Read')], stop: 'tool_use' }),
      toolResult('a', 45_000),
      assistant(2, { read: 20_000, write5m: 15_000 }, { seconds: 10 }),
      assistant(3, { write5m: 36_000 }, { seconds: 1000 }),
      assistant(4, { write5m: 37_000 }, { seconds: 1010, message: missed }),
      boundary('a', 37_000, { seconds: 1080, trigger: 'manual' }),
      assistant(5, { write5m: 22_000 }, { seconds: 1090 }),
    ];
    const trace = await traceOf({ 's.jsonl': records, 't.jsonl': oneCall('t', 900_000) }, { sources: true });
    const { course, recorded, compactions } = audit(trace, { session: 's' });
    const usd = (value) => expect.closeTo(value, 9);
    // A write costs $5 a million tokens, and the jump's 15k are written three times.
    expect(course.events).toMatchObject([
      { kind: 'jump', call: 2, tokens: 15_000, source: 'tool:Read', usd: usd(0.225) },
      { kind: 'expiry', call: 3, tokens: 35_000, gapSeconds: 990, usd: usd(0.175) },
      { kind: 'miss', call: 4, tokens: 36_000, reason: 'tools_changed', usd: usd(0.18) },
      { kind: 'compaction', call: 5, tokens: 15_000, reason: 'manual', usd: compactions[0].usd },
    ]);
    expect(course.points.map(({ contextTokens }) => contextTokens)).toEqual([20_000, 35_000, 36_000, 37_000, 22_000]);
    expect(course.points[1].sources).toEqual([
      { source: 'other', tokens: 20_000 },
      { source: 'tool:Read', tokens: 15_000 },
    ]);
    expect(course.points[4].sources).toEqual([
      { source: 'other', tokens: 20_000 },
      { source: 'summaries', tokens: 2000 },
    ]);
    expect(recorded.usd).toEqual(usd(0.654));
  });

  const sizes = { 'ab12-x': 1000, 'ab34-y': 2000, ab3: 3000, 'ff00-z': 4000 };
  const files = Object.fromEntries(Object.entries(sizes).map(([id, size]) => [`${id}.jsonl`, oneCall(id, size)]));

  it.each([
    ['ab1', 'ab12-x'],
    [' FF00-Z ', 'ff00-z'],
    ['ab3', 'ab3'],
  ])('is found by "%s"', async (session, id) => {
    const { course, recorded } = audit(await traceOf(files), { session });
    expect([course.session, recorded.tokens.cacheWrite5m]).toEqual([id, sizes[id]]);
  });

  it('lists the nearest for an id that is unknown or ambiguous', async () => {
    const trace = await traceOf(files);
    expect(() => audit(trace, { session: 'ff01', names: true })).toThrow(/"ff01"\. The nearest are ff00-z, /);
    expect(() => audit(trace, { session: 'ab', names: true })).toThrow(/^3 sessions start with "ab": (ab\S+ ){3}Give/);
  });

  it.each(['ff01', 'ab'])('lists no ids for "%s" where names are hidden', async (session) => {
    const trace = await traceOf(files);
    expect(() => audit(trace, { session })).toThrow(/^(?!.*(ab12|ff00)).*--names/);
  });
});
