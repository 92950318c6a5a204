import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CLAUDE_CODE } from '../../../src/clients/claude-code/profile.js';
import { PROFILE_NAMES, profileNamed } from '../../../src/clients/index.js';
import { calibrateWork } from '../../../src/core/calibrate/work.js';
import { configure } from '../../../src/core/config/configure.js';
import { Engine } from '../../../src/core/replay/engine/engine.js';
import { WindowReplay } from '../../../src/core/replay/engine/many-windows.js';
import { asRecorded } from '../../../src/core/replay/policies/as-recorded.js';
import { POLICY_KINDS } from '../../../src/core/replay/policies/index.js';
import { CLIENT_WARMING } from '../../../src/core/replay/policies/keep-warm.js';
import { summarise } from '../../../src/core/replay/policies/summarise.js';
import { prepare, replaySessions, replay as replayWork } from '../../../src/core/replay/replay.js';
import { withWindow } from '../../../src/core/replay/rules.js';
import { recordedWorkload } from '../../../src/core/workload/from-trace.js';
import { audit, PriceList, replay, sweep } from '../../../src/index.js';
import { assistant, boundary, OPUS, session, traceOf } from '../../support/logs.js';

const NONE = { rediscovery: { tokens: 0, calls: 0 } };
const sum = (parts) => Object.values(parts).reduce((a, b) => a + b);
const expectSame = (a, b) => expect(Math.abs(a - b)).toBeLessThanOrEqual(1e-9 * Math.max(1, Math.abs(b)));

/** Sessions with expiries, misses, partial hits, drops, model switches, tiers and both kinds of compaction. */
const steps = fc.array(
  fc.record({
    growth: fc.nat(30_000),
    gap: fc.constantFrom(5, 5, 5, 400, 4000),
    event: fc.constantFrom(
      ...Array(12).fill('none'),
      'miss',
      'partial',
      'rewind',
      'thinned',
      'switch',
      'auto',
      'manual',
    ),
  }),
  { minLength: 5, maxLength: 60 },
);
const histories = fc.array(fc.tuple(steps, fc.boolean()), { minLength: 1, maxLength: 3 }).map((sessions) =>
  sessions.map(([own, long], s) => {
    let [context, cached, seconds, model] = [20_000, 0, 0, OPUS];
    return own.flatMap(({ growth, gap, event }, i) => {
      const more = { seconds, sessionId: `s${s}` };
      const records = [
        assistant(
          `${s}-${i}`,
          { input: 3, read: cached, [long ? 'write1h' : 'write5m']: context - cached - 3, output: growth % 900 },
          { ...more, model, stop: growth % 5 === 0 ? 'end_turn' : 'tool_use' },
        ),
      ];
      seconds += gap;
      cached =
        gap > (long ? 3600 : 300) || ['miss', 'switch', 'thinned'].includes(event)
          ? 5000
          : context - 3 - (event === 'partial' ? 3000 : 0);
      context = Math.min(
        900_000,
        ['rewind', 'thinned'].includes(event) ? Math.max(20_000, context - growth) : context + growth,
      );
      if (event === 'switch') model = model === OPUS ? 'claude-haiku-5-5' : OPUS;
      if (event === 'auto' || event === 'manual') {
        records.push(boundary(`${s}-${i}`, context, { ...more, seconds, trigger: event }));
        [context, cached] = [26_000 + growth, 9000];
      }
      cached = Math.min(cached, context - 3);
      return records;
    });
  }),
);
const filesOf = (sessions, prefix = '') =>
  Object.fromEntries(sessions.map((records, i) => [`${prefix}${i}.jsonl`, records]));
const holds = (check) =>
  fc.assert(
    fc.asyncProperty(histories, async (sessions) => {
      await check(await traceOf(filesOf(sessions)), sessions);
    }),
    { numRuns: 40 },
  );
const workOf = (trace) => calibrateWork(trace, { profile: CLAUDE_CODE, prices: new PriceList() });

/** An observer makes the engine take every step singly. */
function expectSingleSteps(fast, work, rules) {
  const { workload, ledger } = prepare(work, rules);
  const tally = ledger.newTally();
  for (const thread of workload.threads) new Engine(workload, rules, ledger).replay(thread, tally, () => {});
  const slow = ledger.bill(tally);
  for (const cause of Object.keys(slow.byCause)) expectSame(fast.byCause[cause], slow.byCause[cause]);
  // A bill rounds its tokens, and half a token can go either way.
  for (const name of Object.keys(slow.tokens))
    expect(Math.abs(fast.tokens[name] - slow.tokens[name])).toBeLessThanOrEqual(1);
  for (const count of ['calls', 'callsAbove200k', 'compactions', 'edits', 'thrashes', 'overflows', 'waitSeconds'])
    expectSame(fast[count], slow[count]);
}

const windows = [100_000, 130_000, 200_000, 350_000, 1e6];

describe('for any history', () => {
  it('itemised costs add up to the total', () =>
    holds((trace) => {
      const { recorded, byCause, byModel, byThread } = audit(trace);
      for (const total of [sum(byCause), ...[byModel, byThread].map((rows) => sum(rows.map(({ usd }) => usd)))])
        expectSame(total, recorded.usd);
      for (const row of sweep(trace, { windows }).windows) {
        expectSame(sum(row.byCause), row.usd);
        expect(Math.min(...Object.values(row.byCause), ...Object.values(byCause))).toBeGreaterThan(-1e-9);
      }
    }));

  it.each(PROFILE_NAMES)('no class of tokens is ever negative under %s', (name) =>
    fc.assert(
      fc.asyncProperty(
        histories,
        fc.subarray(POLICY_KINDS),
        fc.constantFrom(0, 0.5, 1),
        fc.constantFrom(undefined, '5m', '1h', 'none'),
        async (sessions, kinds, summaryHitShare, ttl) => {
          const choices = { profile: profileNamed(name), prices: new PriceList() };
          const { workload, rules } = configure(calibrateWork(await traceOf(filesOf(sessions)), choices), { ttl });
          const around = { profile: rules.profile, cacheSeconds: 300 };
          const usual = (option) => (typeof option.usual === 'function' ? option.usual(around) : option.usual);
          const policies = kinds.map(({ options, create }) =>
            create(Object.fromEntries(Object.entries(options).map(([key, option]) => [key, usual(option)]))),
          );
          const assumptions = { ...rules.assumptions, summaryHitShare };
          for (const window of windows) {
            const sized = withWindow({ ...rules, assumptions, policies: [...policies, ...rules.policies] }, window);
            expect(Math.min(...replaySessions(workload, sized, () => {}).total)).toBeGreaterThan(-1e-6);
          }
        },
      ),
      { numRuns: Number(process.env.FUZZ_RUNS ?? 12) },
    ),
  );

  it('dollars scale with prices', () =>
    holds((trace) => {
      const prices = new PriceList({ discount: 0.75 });
      const [full, cheap] = [undefined, prices].map((own) => sweep(trace, { windows, prices: own }).windows);
      for (const [i, row] of full.entries()) expectSame(cheap[i].usd * 4, row.usd);
      expectSame(audit(trace, { prices }).recorded.usd * 4, audit(trace).recorded.usd);
    }));

  it('a window that is never reached changes nothing', () =>
    holds((trace) => {
      const kept = replay(trace, NONE);
      if (kept.overflows === 0)
        expect(replay(trace, { ...NONE, policies: [summarise({ trigger: 1e6 })] })).toEqual(kept);
    }));

  it('file order and duplicated files do not matter', () =>
    holds(async (trace, sessions) => {
      const partial = sessions.map((records) => records.slice(0, 3));
      const other = await traceOf({
        ...filesOf(sessions.toReversed()),
        ...filesOf(sessions, 'copy'),
        ...filesOf(partial, 'a'),
      });
      expect(sweep(other, { windows })).toEqual(sweep(trace, { windows }));
      expect(audit(other).recorded).toEqual(audit(trace).recorded);
    }));

  it('replaying the recorded compactions gives the recorded dollars', () =>
    holds((trace) => {
      const bill = replayWork(recordedWorkload(trace), {
        ...configure(workOf(trace), { window: 'none' }).rules,
        policies: [asRecorded('omit')],
      });
      expectSame(bill.usd, audit(trace).recorded.usd);
    }));

  it('the hot loop and the sharing between windows bill what single steps do', () =>
    holds((trace) => {
      for (const ttl of [undefined, '5m']) {
        const { workload, rules } = configure(workOf(trace), { ttl });
        for (const row of sweep(trace, { windows, ttl }).windows)
          expectSingleSteps(row, workload, withWindow(rules, row.window));
      }
    }));
});

describe('the hot loop bills what single steps do', () => {
  const WARMING = { runSeconds: 3600, idleSeconds: 1800, idleChance: 0.5, leastSavingUsd: 0.01 };
  const VALUES = {
    tokens: fc.constantFrom(0, 2000, 15_000, 60_000, 150_000),
    count: fc.integer({ min: 1, max: 5 }),
    seconds: fc.constantFrom(4, 200, 270, 3240),
    share: fc.constantFrom(0.2, 0.5, 1),
    size: fc.constantFrom({ tokens: 50_000 }, { share: 0.6, window: 200_000 }),
    model: fc.constantFrom(undefined, 'claude-sonnet-5-6'),
  };
  const policyOf = ({ options, create }) =>
    fc.record(Object.fromEntries(Object.entries(options).map(([name, { unit }]) => [name, VALUES[unit]]))).map(create);
  const settings = fc.record({
    ttl: fc.constantFrom(undefined, '5m', '1h', 'none'),
    missRate: fc.constantFrom(0, 0, 0.1),
    window: fc.constantFrom(...windows),
  });

  it.each([
    ...POLICY_KINDS.map((kind) => [kind.key, fc.tuple(policyOf(kind))]),
    ['the recorded compactions', fc.constant([asRecorded('estimate')])],
    ["a client's own warming", fc.constant([CLIENT_WARMING])],
    ['several at once', fc.subarray(POLICY_KINDS).chain((kinds) => fc.tuple(...kinds.map(policyOf)))],
  ])('under %s', (_, policyLists) =>
    fc.assert(
      fc.asyncProperty(
        histories,
        fc.array(fc.tuple(policyLists, settings), { minLength: 8 }),
        async (sessions, runs) => {
          const work = workOf(await traceOf(filesOf(sessions)));
          for (const [policies, { ttl, missRate, window }] of runs) {
            const { workload, rules } = configure(work, { ttl });
            const own = {
              ...rules,
              profile: { ...rules.profile, warming: WARMING },
              cache: { ...rules.cache, missRate },
              policies: [...policies, ...rules.policies],
            };
            const sized = withWindow(own, window);
            expectSingleSteps(replayWork(workload, sized), workload, sized);
            // Windows share the start of a thread, and that must not change a bill either.
            const shared = new WindowReplay(workload, own, windows);
            shared.add(shared.workload.threads, [], new Float64Array(windows.length), 0);
            expectSingleSteps(shared.bills()[windows.indexOf(window)], workload, sized);
          }
        },
      ),
      { numRuns: Number(process.env.FUZZ_RUNS ?? 12), endOnFailure: true },
    ),
  );
});

describe('from one setting to another', () => {
  // Before 2.1.358, no session counts as left open, so none is compacted after its last call.
  const work = {
    version: '2.1.300',
    growth: (step) => 500 + ((step * 7919) % 4000),
    gap: (step) => (step % 37 === 0 ? 900 : 10),
  };
  const spent = async (options) => {
    const { recorded, estimated } = audit(await traceOf({ 'a.jsonl': session('s', { ...work, ...options }) }));
    return { usd: recorded.usd + estimated.usd, compactions: recorded.compactions };
  };

  it.each([
    [120_000, 3600],
    [300_000, 300],
    [1e6, 3600],
  ])('predicts a run at %i with a %i s cache', async (window, ttl) => {
    const trace = await traceOf({ 'a.jsonl': session('s', { ...work, window: 200_000 }) });
    const [predicted] = sweep(trace, { ...NONE, windows: [window], ttl: ttl > 300 ? '1h' : '5m' }).windows;
    const actual = await spent({ window, ttl });
    expect(predicted.compactions).toBe(actual.compactions);
    // With no expiry on record, the replay assumes that each leaves a small shared prefix. Here none does.
    expect(Math.abs(predicted.usd / actual.usd - 1)).toBeLessThan(ttl > 300 ? 0.01 : 0.015);
  });

  it('measures files read again, and takes them out before replaying', async () => {
    const trace = await traceOf({ 'a.jsonl': session('s', { ...work, calls: 900, window: 150_000, rereads: 15 }) });
    const { likely } = sweep(trace, { windows: [300_000] }).calibration.range;
    expect(likely.tokens / 30_000).toBeCloseTo(1, 1);
    // With no edits or turns to count other lost calls by, the prior's 2.5 stand beside the 15 that are seen.
    expect(likely.calls / 17.5).toBeCloseTo(1, 1);
    const [predicted] = sweep(trace, { windows: [300_000], rediscovery: { tokens: likely.tokens, calls: 15 } }).windows;
    const actual = await spent({ calls: 900, window: 300_000, rereads: 15 });
    expect(Math.abs(predicted.usd / actual.usd - 1)).toBeLessThan(0.03);
  });

  it('finds next to no re-discovery where there is none', async () => {
    const { calibration } = sweep(await traceOf({ 'a.jsonl': session('s', { ...work, calls: 900, window: 150_000 }) }));
    expect(calibration.range.likely.tokens).toBeLessThan(1000);
    expect(calibration.range.high.tokens).toBeLessThan(2000);
    expect(calibration.range.high.calls).toBeLessThan(1);
  });

  it('keeps a manual compaction at any window', async () => {
    const records = session('s', { calls: 100, window: 200_000 }).map((one) =>
      one.compactMetadata ? { ...one, compactMetadata: { ...one.compactMetadata, trigger: 'manual' } } : one,
    );
    expect(sweep(await traceOf({ 'a.jsonl': records }), { windows: [1e6] }).windows[0].compactions).toBe(1);
  });

  it('bills a copied start once, and lets a fork inherit its compacted context', async () => {
    const parent = session('s', { calls: 150 });
    const fork = [
      ...parent.slice(0, 140),
      assistant('fork', { read: 298_000, write1h: 2000 }, { seconds: 1400, sessionId: 'f' }),
    ];
    const [alone, both] = await Promise.all(
      [{}, { 'f.jsonl': fork }].map(
        async (more) =>
          sweep(await traceOf({ 's.jsonl': parent, ...more }), { ...NONE, windows: [200_000] }).windows[0],
      ),
    );
    expect([both.calls - alone.calls, both.compactions - alone.compactions]).toEqual([1, 0]);
    expect(both.tokens.cacheRead - alone.tokens.cacheRead).toBeLessThan(167_000);
  });

  it('rescales tokens across the change of tokenizer', async () => {
    const trace = await traceOf({ 'a.jsonl': session('s', { calls: 20, model: 'claude-opus-4-6' }) });
    expect(replay(trace, { model: OPUS }).tokens.cacheRead / replay(trace).tokens.cacheRead).toBeCloseTo(1.35, 5);
  });
});
