import { sum } from 'd3-array';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { TRANSCRIPT } from '../../../src/clients/claude-code/logs/kinds.js';
import { TraceBuilder } from '../../../src/core/trace/builder.js';
import { addInput, newCall, newThread } from '../../../src/core/trace/draft.js';
import { assemble } from '../../../src/core/trace/merge/assemble.js';
import { select } from '../../../src/core/trace/select.js';
import { THREAD_KINDS } from '../../../src/core/trace/trace.js';
import { audit } from '../../../src/history/analyse.js';
import { assistant, boundary, OPUS, rollout, traceOf } from '../../support/logs.js';

const START = Date.UTC(2026, 11, 1) / 1000;
/** Dollars a million tokens. The second model has no price. */
const RATES = { [OPUS]: { input: 4, cacheRead: 0.2, cacheWrite5m: 5, cacheWrite1h: 8, output: 20 }, acme: {} };
const count = (max) => fc.oneof(fc.constant(0), fc.nat(max));

const anyCall = fc.record({
  model: fc.constantFrom(OPUS, OPUS, OPUS, 'acme'),
  tokens: fc.record({
    input: count(3000),
    cacheRead: count(150_000),
    cacheWrite5m: count(20_000),
    cacheWrite1h: count(20_000),
    output: fc.integer({ min: 1, max: 5000 }),
  }),
  gap: fc.constantFrom(1, 30, 400, 5000, 90_000),
  webSearches: count(2),
  compacts: fc.constantFrom(false, false, false, true),
  inputs: fc.array(
    fc.tuple(fc.constantFrom('prompts', 'tool:Read', 'mcp:a', 'hooks', 'summaries', 'other'), fc.nat(60_000)),
    { maxLength: 3 },
  ),
});
const anyThread = fc.record({
  kind: fc.constantFrom('main', 'main', ...THREAD_KINDS),
  session: fc.integer({ min: 1, max: 4 }),
  project: fc.constantFrom(undefined, '/a', '/b'),
  person: fc.constantFrom(undefined, 'p', 'q'),
  loaded: fc.constantFrom(undefined, { system: 9000, 'tools:a': 4000 }),
  calls: fc.array(anyCall, { minLength: 1, maxLength: 12 }),
});

/** A history, and its bill from a time on, worked out apart from the audit. */
function historyOf(threads, sinceSeconds) {
  const builder = new TraceBuilder();
  let [id, usd] = [0, 0];
  for (const { kind, session, calls, ...details } of threads) {
    const info = { ...newThread(kind, TRANSCRIPT, session), ...details };
    let time = START;
    const made = calls.map(({ model, tokens, gap, webSearches, compacts, inputs }, position) => {
      time += gap;
      for (const [source, characters] of inputs) addInput(info, position, source, characters);
      if (compacts && position > 0 && ['main', 'subagent'].includes(kind))
        info.compactions.push({ id: ++id, position, time, manual: false });
      if (time >= sinceSeconds)
        usd += webSearches * 0.01 + sum(Object.entries(RATES[model]), ([key, rate]) => (tokens[key] * rate) / 1e6);
      return { ...newCall(model, tokens, time, ++id), webSearches };
    });
    builder.addThread(info, made);
  }
  return { trace: select(assemble(builder), { sinceSeconds }), usd };
}

it('gives the bill in every breakdown, and no negative part', () => {
  const since = fc.constantFrom(0, START + 300, START + 86_400);
  fc.assert(
    fc.property(fc.array(anyThread, { minLength: 1, maxLength: 6 }), since, (threads, sinceSeconds) => {
      const { trace, usd } = historyOf(threads, sinceSeconds);
      fc.pre(trace.threads.length > 0);
      const result = audit(trace, { by: 'source' });
      const parts = { recorded: [result.recorded.usd], byCause: Object.values(result.byCause) };
      for (const key of ['bySource', 'byDay', 'byProject', 'bySession', 'byPerson', 'byModel', 'byThread'])
        parts[key] = result[key].map((row) => row.usd);
      for (const [key, own] of Object.entries(parts)) {
        expect(
          own.reduce((total, part) => total + part, 0),
          key,
        ).toBeCloseTo(usd, 7);
        expect(Math.min(...own), key).toBeGreaterThan(-1e-9);
      }
      expect(sum(result.conclusions, (one) => one.usd)).toBeLessThanOrEqual(usd + result.estimated.usd + 1e-9);
    }),
    { numRuns: 200 },
  );
});

describe('conclusions', () => {
  const conclusionsOf = async (files) =>
    audit(await traceOf(files)).conclusions.map(({ what, usd, levers }) => [what, Number(usd.toFixed(6)), levers]);

  it('are the three dearest parts that a lever changes, largest first', async () => {
    const files = {
      's.jsonl': [
        assistant(1, { write5m: 20_000 }),
        assistant(2, { read: 20_000, write5m: 100_000 }, { seconds: 10 }),
        assistant(3, { read: 120_000, write5m: 1000 }, { seconds: 20 }),
        assistant(4, { write5m: 122_000 }, { seconds: 1000 }),
      ],
      's/subagents/agent-a.jsonl': [assistant(5, { write5m: 10_000 }, { isSidechain: true, agentId: 'a' })],
    };
    // The fixed context comes fourth: 20k read twice is $0.008.
    expect(await conclusionsOf(files)).toEqual([
      ['pauses', 0.605, ['ttl', 'idle']], // 121k written again at $5
      ['subagents', 0.05, ['subagent-model', 'subagent-ttl']],
      ['conversation', 0.02, ['window']], // 100k read once at $0.20
    ]);
  });

  it('count a landing and the summary that was not logged as compactions', async () => {
    const trace = await traceOf({
      's.jsonl': [
        assistant(1, { write5m: 100_000 }),
        boundary('a', 100_000, { seconds: 70 }),
        assistant(2, { write5m: 30_000 }, { seconds: 80 }),
      ],
    });
    const { conclusions, estimated } = audit(trace);
    expect(estimated.summaryUsd).toBeGreaterThan(0);
    expect(conclusions).toEqual([
      { what: 'compactions', usd: expect.closeTo(0.15 + estimated.summaryUsd, 9), levers: ['window'] },
    ]);
  });

  it('name only levers that the client has', async () => {
    const calls = [
      { seconds: 1, input: 10_000 },
      { seconds: 2, input: 50_000, cached: 10_000 },
      { seconds: 3, input: 51_000, cached: 50_000 },
    ];
    const found = await conclusionsOf({ 'rollout-a.jsonl': rollout('a', calls) });
    expect(found.map(([what, , levers]) => [what, levers])).toEqual([
      ['conversation', ['window']],
      ['fixed context', ['instructions']],
    ]);
  });
});
