import { describe, expect, it } from 'vitest';
import { CLAUDE_CODE } from '../../../src/clients/claude-code/profile.js';
import { mergeConfigs } from '../../../src/core/config/config.js';
import { billFor, configure, idleAsRecorded } from '../../../src/core/config/configure.js';
import { usdAt } from '../../../src/core/costs/curve.js';
import { evaluate, workableAmong } from '../../../src/core/costs/evaluate.js';
import { isExtrapolated, largestContext } from '../../../src/core/costs/reach.js';
import { roundWindows, sweepOf } from '../../../src/core/costs/sweep.js';
import { coarse, isLarge, typicalWindow, windowGrid } from '../../../src/core/costs/windows.js';
import { Costs } from '../../../src/core/plan/choice/costs.js';
import { PLAIN_PROFILE } from '../../../src/core/replay/profile.js';
import { replay } from '../../../src/core/replay/replay.js';
import { withRediscovery, withWindow } from '../../../src/core/replay/rules.js';
import { WINDOWS } from '../../support/tables.js';
import {
  basisOf,
  LOG,
  NO_REDISCOVERY,
  OPUS,
  PRICES,
  personFrom,
  SONNET,
  sessions,
  thread,
  traceFrom,
  workFrom,
} from '../../support/work.js';

const billUnder = (work, config) => evaluate(work, config).bills[0];
const usdUnder = (work, config) => Number(billUnder(work, config).usd.toFixed(9));

describe('a config', () => {
  /** Contexts of 20k and 22k, ten minutes apart, with 100 tokens of output each. */
  const pair = (more) => thread({ calls: 2, gap: 600, ...more });

  it.each([
    [{}, 0.44 + 0.02 + 0.01],
    [{ ttl: '5m' }, 0.25 + 0.0056 + 0.205 + 0.01],
    [{ ttl: 'none' }, 0.42 + 0.01],
    [{ subagentTtl: 'none' }, 0.47],
    [{ model: SONNET }, 0.235],
    [{ subagentModel: SONNET }, 0.47],
    [{ fast: true }, 0.94],
    [{ context: { instructionTokens: 1000 } }, 0.47 + 0.021],
  ])('%j bills a main thread by hand', (config, usd) => {
    expect(usdUnder(workFrom([pair()]), config)).toBeCloseTo(usd, 9);
  });

  it.each([
    [{ ttl: 'none' }, 0.47],
    [{ subagentTtl: 'none' }, 0.43],
    [{ subagentModel: SONNET }, 0.235],
    [{ fast: true }, 0.47],
  ])('%j bills a subagent by hand', (config, usd) => {
    expect(usdUnder(workFrom([pair({ kind: 'subagent' })]), config)).toBeCloseTo(usd, 9);
  });

  it('moves a subagent that chooses its own model only by force', () => {
    const work = workFrom([pair({ kind: 'subagent', info: { agentType: 'Explore' } })]);
    expect(usdUnder(work, { subagentModel: SONNET })).toBe(0.47);
    expect(usdUnder(work, { subagentModel: SONNET, forcesSubagentModel: true })).toBe(0.235);
  });

  it("makes fast the threads that the client's setting reaches", () => {
    const headless = [pair({ info: { headless: true } })];
    const profile = { ...CLAUDE_CODE, fastReaches: 'every thread' };
    expect(usdUnder(workFrom(headless), { fast: true })).toBe(0.47);
    expect(usdUnder(workFrom(headless, { profile }), { fast: true })).toBe(0.94);
  });

  it('merges with another: values are replaced, changes to the context add up, and policies combine', () => {
    const [first, second] = [{ name: 'first' }, { name: 'second' }];
    const base = { ttl: '1h', idle: 'off', context: { skillTokens: 5 }, policies: [first] };
    expect(mergeConfigs(base, { ttl: '5m', context: { skillTokens: -2, toolTokens: 1 }, policies: [second] })).toEqual({
      ttl: '5m',
      idle: 'off',
      context: { instructionTokens: 0, skillTokens: 3, toolTokens: 1, withoutParts: [] },
      policies: [first, second],
    });
  });

  it.each([
    [OPUS, 'cacheWrite1h'],
    ['acme-coder', 'cacheWrite1h'],
    ['gpt-5.6-sol', 'cacheWrite5m'],
    ['gpt-5.5', 'input'],
  ])("bills an hour's cache on %s as %s, by name or in seconds", (model, written) => {
    for (const ttl of ['1h', 3600])
      expect(billUnder(workFrom([pair({ model, ttl: 300 })]), { ttl }).tokens[written]).toBe(22_000);
  });

  it('can compact at a bare trigger', () => {
    const work = workFrom([thread()], { rediscovery: NO_REDISCOVERY });
    expect(billUnder(work, { trigger: 167_000 })).toEqual(billUnder(work, { window: 200_000 }));
    expect(billFor(work, { trigger: 167_000 }).compactions).toBe(4);
  });

  it('refuses an unknown TTL, and any TTL for logs with no times', () => {
    expect(() => configure(workFrom([pair()]), { ttl: '2h' })).toThrow('The TTL 2h is not known');
    const untimed = pair();
    for (const call of untimed.calls) call.time = 0;
    expect(() => configure(workFrom([untimed]), { ttl: '5m' })).toThrow('Changing the TTL needs');
  });

  const away = (more) => thread({ calls: 102, gap: (step) => (step === 100 ? 7200 : 10), ...more });

  it.each([
    [{}, 1],
    [{ idle: 300_000 }, 0],
    [{ idle: 'off' }, 0],
    [{ ttl: '5m' }, 0],
    [{ window: 'none' }, 0],
  ])('%j compacts a 220k session in a pause %i times', (config, compactions) => {
    expect(billUnder(workFrom([away()]), config).compactions).toBe(compactions);
  });

  it('has idle compaction as it was set only where the logs show one', () => {
    const compactionsAsSet = (...threads) => billFor(workFrom(threads), idleAsRecorded(traceFrom(threads))).compactions;
    const compacting = (compaction) => thread({ day: 1, calls: 45, window: 100_000, compaction });
    expect(compactionsAsSet(away(), compacting({}))).toBe(0);
    expect(compactionsAsSet(away(), compacting({ idle: true }))).toBe(1);
  });

  it('has a client that warms its cache do so', () => {
    const warming = { idleSeconds: 3600, runSeconds: 3600, idleChance: 1, leastSavingUsd: 0 };
    const work = workFrom([pair({ ttl: 300 })], { profile: { ...PLAIN_PROFILE, warming } });
    expect(billUnder(work, {}).byCause.sideCalls).toBeCloseTo(2 * 0.02005, 9);
    expect(configure(workFrom([pair()]), { idle: 'off' }).rules.policies).toEqual([]);
  });

  it.each([
    [undefined, 1],
    ['auto', 1],
    [200_000, 4],
    ['none', 0],
  ])('with the window %s compacts %i times', (window, compactions) => {
    const work = workFrom([thread()], { rediscovery: NO_REDISCOVERY });
    expect(billUnder(work, { window }).compactions).toBe(compactions);
  });
});

describe('a table of costs', () => {
  const windows = [150_000, 200_000, 400_000];
  const threads = () => [...sessions(2), thread({ session: 7, kind: 'side', calls: 1 })];

  it('holds what each session costs when replayed alone, at each window and level', () => {
    const work = workFrom(threads());
    const { usd, sessions: rows } = evaluate(work, { idle: 'off' }, { windows });
    expect(rows).toEqual([1, 2, 8]);
    for (const level of ['low', 'likely', 'high']) {
      const rules = withRediscovery(configure(work, { idle: 'off' }).rules, work.calibration.range[level]);
      const expected = threads().flatMap((one) =>
        windows.map((window) => replay(workFrom([one]).workload, withWindow(rules, window)).usd),
      );
      for (const [i, own] of expected.entries()) expect(usd[level][i]).toBeCloseTo(own, 9);
    }
  });

  it('takes windows in any order', () => {
    const [rising, mixed] = [windows, [400_000, 150_000, 200_000, 150_000]].map((some) =>
      evaluate(workFrom(threads()), {}, { windows: some, asOne: true }),
    );
    for (const [i, place] of [2, 0, 1, 0].entries()) {
      expect(mixed.bills[i].usd).toBeCloseTo(rising.bills[place].usd, 9);
      expect(mixed.usd.high[i]).toBeCloseTo(rising.usd.high[place], 9);
    }
  });

  it('can be one row, with a price on compactions', () => {
    const work = workFrom(threads());
    const { usd, bills } = evaluate(work, {}, { windows, asOne: true, counterUsd: { compactions: 100 } });
    expect(usd.likely).toHaveLength(3);
    for (const [i, bill] of bills.entries()) expect(usd.likely[i]).toBeCloseTo(bill.usd + 100 * bill.compactions, 9);
  });

  it('prices a window with no room under heavy re-discovery as the smallest that has some', () => {
    const { usd } = evaluate(workFrom([thread({ prefix: 50_000 })]), {}, { windows: [110_000, 130_000, 140_000] });
    expect(usd.high[0]).toBeCloseTo(usd.high[1], 9);
    expect(usd.high[1]).toBeGreaterThan(usd.high[2]);
    expect(usd.low[0]).toBeGreaterThan(usd.low[1]);
  });
});

describe('the windows on offer', () => {
  const inThousands = (windows) => windows.map((window) => window / 1000);

  it("run from the client's least to the model's limit, in steps that widen", () => {
    expect(inThousands(windowGrid(CLAUDE_CODE, 135_000))).toEqual([100, 110, 120, 130, 135]);
    expect(inThousands(windowGrid(CLAUDE_CODE, 2e6)).slice(19, 32)).toEqual([
      290, 300, 320, 340, 360, 380, 400, 420, 440, 460, 480, 500, 550,
    ]);
    expect(inThousands(windowGrid(CLAUDE_CODE, 2e6)).slice(-2)).toEqual([950, 1000]);
    expect(inThousands(windowGrid(CLAUDE_CODE, 120_000))).toEqual([100, 110, 120]);
  });

  it('are fewer for a large history, and for a sweep', () => {
    expect(inThousands(coarse(windowGrid(CLAUDE_CODE, 190_000), [125_000, 155_000]))).toEqual([
      100, 120, 130, 140, 150, 160, 180, 190,
    ]);
    expect(inThousands(roundWindows(windowGrid(CLAUDE_CODE, 190_000)))).toEqual([100, 120, 150, 180, 190]);
    const withCalls = (calls) => ({ workload: { threads: [{ start: 5000, end: 5000 + calls }] } });
    expect([isLarge(withCalls(9999)), isLarge(withCalls(10_000))]).toEqual([false, true]);
  });

  const leastFor = (threads, choices) => workableAmong(WINDOWS, [{ work: workFrom(threads, choices), config: {} }])[0];

  it('leave room above the landing of the long threads', () => {
    // 70k, a 5.5k summary, 14k of re-discovery and the 33k reserve are 122.5k, and then a step of room.
    expect(leastFor([thread({ prefix: 70_000 })])).toBe(140_000);
    const short = sessions(6, (i) => ({ calls: 5, prefix: 100_000, day: i + 3 }));
    expect(leastFor([...sessions(3, { prefix: 70_000 }), ...short])).toBe(140_000);
  });

  it("allow for a client's tail and its cap on the trigger", () => {
    const threads = [thread({ prefix: 70_000 })];
    expect(leastFor(threads, { profile: { ...CLAUDE_CODE, tail: { tokens: 20_000 } } })).toBe(160_000);
    const triggerCap = { share: 0.5, outputTokens: 20_000 };
    expect(leastFor(threads, { profile: { ...CLAUDE_CODE, triggerCap } })).toBe(210_000);
  });

  it('suit everyone in a team, and always hold the largest', () => {
    const works = [20_000, 110_000].map((prefix) => ({ work: workFrom([thread({ prefix })]), config: {} }));
    expect(workableAmong(WINDOWS, works)[0]).toBe(180_000);
    expect(workableAmong([100_000, 120_000], works)).toEqual([120_000]);
  });
});

describe('the typical window', () => {
  const choices = { profile: PLAIN_PROFILE, rediscovery: NO_REDISCOVERY };
  // A summary reads 120k, sends 1,650 and gives 3,900. Its landing of 23.9k writes all but 17k, in place of 1,450.
  const compactionUsd = 0.12 + 0.0165 + 0.195 + (6900 - 1450) * 20e-6;
  const roomFor = (usd) => 1.4 * Math.sqrt((2 * 1450 * usd) / 1.2e-6);

  it('is the landing and 1.4 √(2gK / r)', () => {
    expect(typicalWindow(workFrom([thread()], choices))).toBeCloseTo(23_900 + roomFor(compactionUsd), 3);
  });

  it('counts the price put on a compaction and its wait', () => {
    const window = typicalWindow(workFrom([thread()], choices), {}, { compactions: 1, waitSeconds: 0.01 });
    expect(window).toBeCloseTo(23_900 + roomFor(compactionUsd + 1 + 1.02), 3);
  });

  it("adds the client's reserve, or what its cap takes", () => {
    const under = (more) => typicalWindow(workFrom([thread()], { ...choices, profile: { ...PLAIN_PROFILE, ...more } }));
    expect(under({ reserveTokens: 33_000 })).toBeCloseTo(under({}) + 33_000, 3);
    expect(under({ triggerCap: { share: 0.5, outputTokens: 1000 } })).toBeCloseTo(2 * under({}) + 1000, 3);
  });

  it('follows the fixed context of the latest main threads', () => {
    const of = (threads) => typicalWindow(workFrom(threads, choices));
    const old = sessions(4, { prefix: 20_000 });
    const latest = [30_000, 50_000, 40_000].map((prefix, i) => thread({ prefix, day: 9, session: 20 + i }));
    const subagent = thread({ kind: 'subagent', day: 9, calls: 2000, growth: 100, prefix: 5000, ttl: 300 });
    expect(of([...old, ...latest, subagent])).toBe(of([thread({ prefix: 40_000 })]));
    expect(of([thread({ kind: 'subagent' })])).toBe(of([thread()]));
  });

  it('takes its cache from the longest thread, or from the config', () => {
    const work = workFrom([thread({ calls: 5, ttl: 300 }), thread({ day: 1 })], choices);
    expect(typicalWindow(work)).toBeCloseTo(23_900 + roomFor(compactionUsd), 3);
    expect(typicalWindow(work, { ttl: 'none' })).toBeLessThan(0.8 * typicalWindow(work));
  });

  it('is the largest where a token costs nothing to carry', () => {
    expect(typicalWindow(workFrom([thread({ model: 'acme-1' })], choices))).toBe(1e6);
  });
});

describe("one person's costs", () => {
  const pausing = () => personFrom(sessions(2, { window: 400_000, gap: (step) => (step % 70 === 69 ? 7200 : 10) }));
  const fresh = (person = pausing()) => new Costs(basisOf(person), WINDOWS);

  it('shares a table between configs that differ in a lever that does nothing', () => {
    const costs = fresh();
    expect(costs.table({ ttl: '5m', idle: 100_000 })).toBe(costs.table({ ttl: '5m' }));
    expect(costs.under({ idle: 100_000 })).toMatchObject({ ttl: '1h', subagentTtl: '5m', idle: 100_000 });
  });

  it('leaves out a lever that the logs cannot judge', () => {
    const costs = fresh(personFrom([thread({ model: 'gpt-5.5', ttl: 0 })], { model: 'gpt-5.5' }));
    expect(costs.under({ ttl: '5m', idle: 100_000 })).toMatchObject({ ttl: undefined, idle: 100_000 });
  });

  it("scores each config against its own typical window, with the client's pull", () => {
    const costs = fresh();
    for (const changes of [{}, { ttl: '5m' }]) {
      const typical = typicalWindow(costs.basis.work, changes);
      const penaltyAt = (window) => usdAt(costs.score(changes), window) / usdAt(costs.curve(changes), window) - 1;
      expect(penaltyAt(400_000)).toBeCloseTo(0.2 * Math.log(400_000 / typical) ** 2, 9);
      expect(penaltyAt(100_000)).toBeCloseTo(Math.log(100_000 / typical) ** 2, 9);
    }
  });
});

describe('the reach of a history', () => {
  it("is its largest context, in the new model's tokens", () => {
    const side = thread({ kind: 'side', calls: 1, prefix: 900_000 });
    const trace = traceFrom(thread({ calls: 41, model: 'claude-opus-4-6' }), side);
    expect([largestContext(trace), largestContext(trace, OPUS)]).toEqual([100_000, 135_000]);
  });

  it('takes in a context that set off a compaction', () => {
    const trace = traceFrom(thread({ calls: 9, window: 100_000, growth: 20_000, model: 'claude-opus-4-6' }));
    expect([largestContext(trace), largestContext(trace, OPUS)]).toEqual([85_000, 114_750]);
  });

  it('ends a little past that, and further for a client that fires early', () => {
    expect([138_000, 139_000].map((window) => isExtrapolated(window, CLAUDE_CODE, 100_000))).toEqual([false, true]);
    const early = { ...PLAIN_PROFILE, mostEarlyShare: 0.07 };
    expect([111_000, 113_000].map((window) => isExtrapolated(window, early, 100_000))).toEqual([false, true]);
  });
});

describe('a sweep', () => {
  const threads = () => sessions(2, { calls: 150, gap: (step) => (step % 9 ? 10 : 600) });
  const sweep = (more, own = threads()) => sweepOf(traceFrom(own), { profile: CLAUDE_CODE, prices: PRICES, ...more });

  it('prices the windows in the order given, against the cheapest', () => {
    const { windows, timelines, profile } = sweep({ windows: [300_000, 'auto', 150_000], config: { ttl: '5m' } });
    const expected = [300_000, 400_000, 150_000].map((window) => billUnder(workFrom(threads()), { window, ttl: '5m' }));
    expect(windows.map(({ window, extrapolated }) => [window, extrapolated])).toEqual([
      [300_000, false],
      [400_000, true],
      [150_000, false],
    ]);
    for (const [i, { usd }] of expected.entries()) {
      expect(windows[i].usd).toBeCloseTo(usd, 9);
      expect(windows[i].changePercent).toBeCloseTo(100 * (usd / expected[2].usd - 1), 9);
    }
    expect(Math.max(...timelines[1].points.map(({ tokens }) => tokens))).toBeLessThan(117_000);
    expect(profile).toBe('claude-code');
  });

  it('takes round windows by default, and can take only the default or none', () => {
    expect(sweep().windows.map(({ window }) => window / 1000)).toEqual([
      100, 120, 150, 180, 200, 250, 300, 400, 500, 700, 1000,
    ]);
    expect(sweep({ windows: ['auto'] }).windows).toMatchObject([{ window: 400_000, changePercent: 0 }]);
    expect(sweep({ windows: [] })).toMatchObject({ windows: [], timelines: [] });
  });

  it('does not call a window that thrashes the cheapest', () => {
    const free = { ...CLAUDE_CODE, typical: { ...CLAUDE_CODE.typical, summaryOutput: 0 } };
    const own = [thread({ prefix: 70_000, calls: 60 })];
    const { windows } = sweep({ windows: [100_000, 1e6], profile: free }, own);
    expect([windows[0].thrashes, windows[1].changePercent]).toEqual([1, 0]);
  });

  it('gives a model that is newer than the prices percentages and no dollars', () => {
    const prices = { ...PRICES, standInFor: (model) => (model === 'claude-next-9' ? OPUS : undefined) };
    const options = { windows: [150_000, 300_000], config: { ttl: '5m' } };
    const own = sessions(2, { calls: 150, gap: (step) => (step % 9 ? 10 : 600), model: 'claude-next-9' });
    const { windows, pricedLike } = sweep({ ...options, prices }, own);
    expect([pricedLike, windows[1].usd]).toEqual([OPUS, 0]);
    expect(windows[1].changePercent).toBeCloseTo(sweep(options).windows[1].changePercent, 9);
    expect(sweep(options, own).windows[1].changePercent).toBeUndefined();
  });

  it('refuses a window that the client would, and logs with only totals', () => {
    expect(() => sweep({ windows: [50_000] })).toThrow('out of range');
    expect(() => sweep({}, [thread({ prefix: 0, growth: 0, log: LOG })])).toThrow('record no input tokens');
  });
});
