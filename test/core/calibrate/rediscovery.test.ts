import { randomLcg } from 'd3-random';
import { describe, expect, it } from 'vitest';
import { lostCallsBetween } from '../../../src/core/calibrate/pace.js';
import { pooled, posteriorAt } from '../../../src/core/calibrate/posterior.js';
import { measureRediscovery, PRIOR } from '../../../src/core/calibrate/rediscovery.js';
import { rereadFinder } from '../../../src/core/calibrate/rereads.js';
import { stretchesOf } from '../../../src/core/calibrate/stretches.js';
import { UNBILLED } from '../../../src/core/trace/trace.js';
import { recordedWorkload } from '../../../src/core/workload/from-trace.js';
import { adviceFor, personFrom, sessions, thread, traceFrom, workFrom } from '../../support/work.js';

const SHARES = [0.15, 0.5, 0.875];
const TOKENS = { median: 14_000, shape: 2.5 };
const CALLS = { median: 2.5, shape: 1.5 };

describe('the posterior', () => {
  const prior = { median: 10, shape: 2 };

  it('is the prior with no evidence, or with evidence that says nothing', () => {
    expect(posteriorAt([0.2, 0.5, 0.8], prior, undefined).map(Math.round)).toEqual([5, 10, 20]);
    for (const [i, value] of posteriorAt([0.2, 0.5, 0.8], prior, { mean: 0, error: 1e6 }).entries())
      expect(value).toBeCloseTo([5, 10, 20][i], 1);
  });

  it('follows sharp evidence, with its spread', () => {
    const [low, middle, high] = posteriorAt([0.1587, 0.5, 0.8413], prior, { mean: 20, error: 0.5 });
    expect([low, middle, high].map((value) => Math.round(2 * value) / 2)).toEqual([19.5, 20, 20.5]);
  });

  it('stays above zero on evidence far below it', () => {
    const [value] = posteriorAt([0.5], prior, { mean: -1000, error: 1 });
    expect([value > 0, value < 1]).toEqual([true, true]);
  });

  it('pools estimates by their precision', () => {
    const { mean, error } = pooled([
      { mean: 10, error: 3 },
      { mean: 35, error: 4 },
    ]);
    expect([mean, error, pooled([])]).toEqual([expect.closeTo(19, 9), expect.closeTo(2.4, 9), undefined]);
  });
});

describe('measuring re-discovery', () => {
  const usual = { calls: 25, growth: 25_000, edits: 0, turns: 0, rereadCalls: 0, rereadTokens: 0, rereadOutput: 0 };
  const some = (count, own) => Array.from({ length: count }, (_, i) => ({ ...usual, weight: 1, ...own?.(i) }));
  const measure = (stretches, seesFiles = false) =>
    measureRediscovery({ after: [], far: [], clear: [], next: [], meanCycleCalls: 75, ...stretches }, seesFiles, 100);
  const levelsOf = (range, key) => [range.low[key], range.likely[key], range.high[key]];
  const near = (values) => values.map((value) => expect.closeTo(value, 6));
  const unmeasured = { ...PRIOR, samples: 0, output: 100 };
  const faster = some(3, () => ({ growth: 65_000 }));

  it('starts from distributions that agree with the three levels of the prior', () => {
    const [tokens, calls] = [posteriorAt(SHARES, TOKENS), posteriorAt(SHARES, CALLS).map((other) => other + 0.5)];
    for (const [i, level] of Object.values(PRIOR).entries()) {
      expect(Math.abs(tokens[i] / level.tokens - 1)).toBeLessThan(0.1);
      expect(Math.abs(calls[i] - level.calls)).toBeLessThan(0.5);
    }
  });

  it('takes growth as the excess over the placebo, with the usual spread as one more sample', () => {
    const range = measure({ after: faster, far: some(4) });
    const evidence = { mean: 40_000, error: 12_000 / Math.sqrt(4 * 3) };
    expect(levelsOf(range, 'tokens')).toEqual(posteriorAt(SHARES, TOKENS, evidence));
    expect(levelsOf(range, 'calls')).toEqual(near(posteriorAt(SHARES, CALLS).map((calls) => calls + 0.5)));
    expect([range.samples, range.output]).toEqual([3, 100]);
  });

  it('is as unsure as the compactions differ, and counts a cut-off stretch in part', () => {
    const after = [
      { ...usual, weight: 1, growth: 75_000 },
      { ...usual, weight: 0.4, calls: 10, growth: 2000 },
    ];
    const variance = (20_000 ** 2 + 20_000 ** 2 + 12_000 ** 2) / 2.4;
    const evidence = { mean: 30_000, error: Math.sqrt(variance / 1.4) };
    expect(levelsOf(measure({ after, far: some(4) }), 'tokens')).toEqual(posteriorAt(SHARES, TOKENS, evidence));
  });

  it('is no surer than the placebo is steady', () => {
    const far = some(4, (i) => ({ growth: i % 2 ? 45_000 : 5000 }));
    const evidence = { mean: 40_000, error: 20_000 * Math.sqrt(1 / 3 + 1 / 4) };
    expect(levelsOf(measure({ after: faster, far }), 'tokens')).toEqual(posteriorAt(SHARES, TOKENS, evidence));
  });

  it('finds next to none where work after a compaction is as fast as the placebo', () => {
    const { likely } = measure({ after: some(400, () => ({ growth: 65_000 })), far: faster });
    expect(likely.tokens).toBeLessThan(1500);
    expect(likely.calls).toBeCloseTo(0.5 + 2.5 * 0.05, 9);
  });

  it('expects fewer lost calls where it finds few tokens', () => {
    const { likely } = measure({ after: some(3), far: some(3) });
    expect(likely.calls).toBeCloseTo(0.5 + (2.5 * likely.tokens) / 14_000, 9);
  });

  it('measures nothing with no compaction, no placebo, or cycles too short for one', () => {
    expect(measure({ far: some(4) }, true)).toEqual(unmeasured);
    expect(measure({ after: faster, clear: some(4) })).toEqual(unmeasured);
    expect(measure({ after: faster, far: some(4), meanCycleCalls: 74 })).toEqual(unmeasured);
    const rereading = some(3, (i) => ({ rereadCalls: i }));
    expect(measure({ after: rereading, clear: some(1, () => ({ calls: 9 })) }, true)).toEqual(unmeasured);
    expect(measure({ after: rereading, clear: some(1, () => ({ calls: 10 })) }, true).samples).toBe(3);
  });

  it('needs no placebo to see that nothing was read again', () => {
    const evidence = { mean: 0, error: 12_000 / Math.sqrt(12) };
    expect(levelsOf(measure({ after: some(3) }, true), 'tokens')).toEqual(posteriorAt(SHARES, TOKENS, evidence));
  });

  it('counts files read again beyond the placebo, and takes the larger sign of tokens', () => {
    const after = some(3, () => ({ rereadCalls: 5, rereadTokens: 50_000, rereadOutput: 1500 }));
    const far = some(4, () => ({ rereadCalls: 1, rereadTokens: 10_000 }));
    const range = measure({ after, far, clear: some(9) }, true);
    const rereadCalls = (3 * 4 + 0.5) / 4;
    expect(range.likely.tokens).toBe(measure({ after: faster, far: some(4) }).likely.tokens);
    expect(range.likely.calls).toBeCloseTo(rereadCalls + 2.5, 9);
    expect(range.output).toBeCloseTo((rereadCalls * 300 + 2.5 * 100) / (rereadCalls + 2.5), 9);
    expect(measure({ after: faster, far }, true).likely.calls).toBeCloseTo(0.5 / 4 + 2.5, 9);
  });

  it('is no surer of lost calls than the rate of edits is steady', () => {
    const far = some(4, (i) => ({ edits: i % 2 ? 10 : 0 }));
    const evidence = { mean: 20 - 0.5, error: 25 * Math.sqrt(1 / 3 + 1 / 4) };
    const { likely } = measure({ after: some(3, () => ({ edits: 1 })), far, meanCycleCalls: 0 });
    expect(likely.calls).toBeCloseTo(posteriorAt([0.5], CALLS, evidence)[0] + 0.5, 9);
  });

  it.each(['edits', 'turns'])('takes the shortfall in %s, over their usual rate, as lost calls', (sign) => {
    const stretches = (each) => ({
      after: some(3, () => ({ [sign]: 1 })),
      far: some(2, () => ({ [sign]: each })),
      meanCycleCalls: 0,
    });
    const expected = posteriorAt(SHARES, CALLS, { mean: 20 - 0.5, error: 17 / Math.sqrt(12) });
    expect(levelsOf(measure(stretches(5)), 'calls')).toEqual(near(expected.map((calls) => calls + 0.5)));
    expect(measure(stretches(4))).toEqual(unmeasured);
  });
});

describe('stretches', () => {
  const stretchesIn = (...threads) => {
    const trace = traceFrom(threads);
    return stretchesOf(recordedWorkload(trace), trace.calls);
  };
  const counts = ({ after, far, clear }) => [after.length, far.length, clear.length];
  /** It compacts after 147 calls, and then every 141. */
  const long = (more) => thread({ window: 200_000, growth: 1000, ...more });

  it('follow each compaction, and the placebo is at least 50 calls from it', () => {
    const found = stretchesIn(long({ calls: 299, edits: (step) => step % 5 === 0, endsTurn: (step) => step === 171 }));
    const quiet = { rereadCalls: 0, rereadTokens: 0, rereadOutput: 0 };
    expect(found.after).toEqual([
      { calls: 25, growth: 25_000, edits: 5, turns: 1, weight: 1, ...quiet },
      { calls: 10, growth: 10_000, edits: 2, turns: 0, weight: 0.4, ...quiet },
    ]);
    expect(found.far.map(({ calls }) => calls)).toEqual([25, 25, 25, 25, 25, 25]);
    expect(found.clear.map(({ calls }) => calls)).toEqual([25, 25, 12, 25, 16]);
    expect([found.next, found.meanCycleCalls]).toEqual([[found.clear[3]], 144]);
  });

  it('count in full when the next compaction cuts them short', () => {
    const { after } = stretchesIn(thread({ calls: 25, window: 100_000, growth: 5000 }));
    expect(after.map(({ calls, weight }) => [calls, weight])).toEqual([
      [8, 1],
      [6, 0.24],
    ]);
  });

  it('leave out compactions made by hand or in a pause, or with no calls after', () => {
    expect(stretchesIn(long({ compaction: { manual: true } })).after).toEqual([]);
    expect(stretchesIn(long({ compaction: { idle: true } })).after).toEqual([]);
    expect(stretchesIn(long({ calls: 148 })).after).toEqual([]);
  });

  it('leave out calls that are billed in another thread', () => {
    const copy = long();
    for (const call of copy.calls) call.flags |= UNBILLED;
    expect(counts(stretchesIn(copy))).toEqual([0, 0, 0]);
  });

  it('come from subagents only where no main thread compacts', () => {
    const [main, subagent] = [long({ calls: 299 }), long({ kind: 'subagent', calls: 160 })];
    expect(counts(stretchesIn(main, subagent))).toEqual([2, 6, 5]);
    expect(counts(stretchesIn(long({ calls: 140 }), subagent))).toEqual([1, 3, 3]);
    expect(counts(stretchesIn(main, long({ day: 1, calls: 100 })))).toEqual([2, 7, 8]);
  });

  it('count no drop as growth, and no jump beyond one round', () => {
    const growth = (step) => ({ 150: -500, 171: 90_000 })[step] ?? 1000;
    expect(stretchesIn(long({ calls: 180, growth })).after[0].growth).toBe(23_000 + 60_000);
  });

  it('see the files that were read before the compaction', () => {
    const { after } = stretchesIn(long({ calls: 180, file: (step) => ({ 3: 7, 150: 7, 151: 8 })[step] }));
    expect(after[0]).toMatchObject({ rereadCalls: 1, rereadTokens: 1000, rereadOutput: 100 });
  });

  it('are measured for files read again wherever any thread logs its reads', () => {
    const samplesWith = (file) =>
      workFrom([thread({ calls: 70, window: 120_000, file }), thread({ day: 1, calls: 9 })]).calibration.samples;
    expect([samplesWith((step) => step).rediscovery, samplesWith(undefined).rediscovery]).toEqual([2, 0]);
  });
});

describe('files read again', () => {
  const steps = { growth: [0, 0, 0, 0, 0, 4000, 90_000, -500, 0, 7], output: [0, 0, 0, 0, 100, 30, 5, 0, 0, 0] };
  const find = (reads, tools = [1, 1, 1, 1, 2, 0, 1, 1, 1, 1]) =>
    rereadFinder(steps, tools, { start: 2, end: 9, reads });

  it("share a call's growth among its tool uses, and count once", () => {
    const reads = [0, 1, 0, 2, 1, 3, 2, 1, 2, 9, 3, 2, 3, 1, 3, 9, 4, 3];
    expect(find(reads)(4, 9)).toEqual({ files: 3, calls: 2.5, tokens: 2000 + 60_000, output: 50 + 30 + 5 });
  });

  it("end with the stretch, and before a thread's last call", () => {
    const reads = [0, 1, 0, 2, 3, 1, 6, 2];
    expect([find(reads)(4, 5).files, find(reads)(4, 6).files, find(reads)(6, 20).files]).toEqual([0, 1, 0]);
  });
});

describe('planted lost calls', () => {
  it.each([
    ['in cycles too short to have a stretch far from any', 25, 140_000],
    ['past the first 25 calls', 40, 200_000],
  ])('that look like ordinary ones are found %s, with their tokens', (_, lost, window) => {
    const random = randomLcg(0.3);
    const work = { window, growth: 1500, lost, endsTurn: () => random() < 0.2 };
    const { likely } = workFrom(sessions(10, { calls: 900, ...work })).calibration.range;
    expect(Math.abs(likely.calls - lost)).toBeLessThan(3);
    expect(Math.abs(likely.tokens / (1500 * lost) - 1)).toBeLessThan(0.35);
  });

  it('show in the turns before and after a change of window, unless the model changed too', () => {
    const before = { model: 'a', calls: 10_000, turns: 1000, compactions: 20 };
    const after = { model: 'a', calls: 7500, turns: 500, compactions: 110 };
    const error = (10 * Math.sqrt(2 * 0.003 + 0.15 ** 2)) / 0.2;
    expect(lostCallsBetween(before, after)).toEqual({ mean: expect.closeTo(25, 9), error: expect.closeTo(error, 9) });
    expect(lostCallsBetween(before, { ...after, model: 'b' })).toBeUndefined();
  });

  it('are found, and move the window up', () => {
    const found = [0, 5, 20].map((lost) => {
      const random = randomLcg(0.3);
      const work = { window: 200_000, growth: 1000, lost, edits: () => random() < 0.5, endsTurn: () => random() < 0.3 };
      const { window, evidence } = adviceFor(personFrom(sessions(10, { calls: 900, ...work })), { levers: ['window'] });
      expect(Math.abs(evidence.calibration.range.likely.calls - lost)).toBeLessThan(1.5);
      return window;
    });
    expect([found[0] < found[1], found[1] < found[2]]).toEqual([true, true]);
  });
});
