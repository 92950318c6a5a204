import { describe, expect, it } from 'vitest';
import { curveOf, percentSaved, smoothed, usdAt } from '../../../src/core/costs/curve.js';
import { backtest, laterSessions } from '../../../src/core/plan/choice/backtest.js';
import { chooseWindow, lowest, scored } from '../../../src/core/plan/choice/choose.js';
import { sumOfCurves } from '../../../src/core/plan/choice/costs.js';
import { rangeAround } from '../../../src/core/plan/evidence.js';
import { differingSessions, savingInterval } from '../../../src/core/plan/interval.js';
import { bowl, curve, table, WINDOWS } from '../../support/tables.js';

describe('a curve', () => {
  const byLevel = { low: 1, likely: 10, high: 100 };
  const two = table([(window, level) => byLevel[level] * window, (window, level) => 2 * byLevel[level] * window], {
    windows: [1, 2],
    thrashes: (window) => window === 1,
  });

  it('is the cost expected over the levels of re-discovery', () => {
    const { usd, thrashes } = curveOf(two);
    expect(usd[0]).toBeCloseTo(3 * (0.3 + 4.5 + 25), 9);
    expect(usd[1]).toBeCloseTo(6 * (0.3 + 4.5 + 25), 9);
    expect(thrashes).toEqual([true, false]);
  });

  it('can be of one level and of some sessions', () => {
    expect(curveOf(two, { level: 'high', sessions: new Set([2]) }).usd).toEqual([200, 400]);
  });

  it("adds up over people, and thrashes where anyone's does", () => {
    const windows = [1, 2];
    const both = [curve((w) => w, { windows, thrashes: (w) => w === 1 }), curve((w) => 10 * w, { windows })];
    expect(sumOfCurves(both)).toEqual({ windows, usd: [11, 22], thrashes: [true, false] });
  });

  it('gives savings as a percentage, and none for rounding or for no bill', () => {
    expect([percentSaved(200, 150), percentSaved(200, 250)]).toEqual([25, -25]);
    expect([percentSaved(0.1 + 0.2, 0.3), percentSaved(0, 5)]).toEqual([0, 0]);
  });
});

describe('smoothing', () => {
  it('sees through a lucky dip', () => {
    const lucky = curve((window) => bowl(180_000)(window) - (window === 250_000 ? 0.12 : 0));
    expect([lowest(lucky, WINDOWS), lowest(smoothed(lucky), WINDOWS)]).toEqual([250_000, 180_000]);
  });

  it('leaves a slope as it is, even at the ends', () => {
    const line = curve(Math.log);
    for (const [i, usd] of smoothed(line).usd.entries()) expect(usd).toBeCloseTo(line.usd[i], 9);
  });

  it('weighs neighbours by a kernel of 8%, out to three times that', () => {
    const windows = [-0.25, -0.16, 0, 0.16, 0.25].map(Math.exp);
    const weights = windows.map(
      (_, at) =>
        smoothed({ windows, usd: windows.map((__, i) => Number(i === at)), thrashes: windows.map(() => false) }).usd[2],
    );
    const side = Math.exp(-2) / (1 + 2 * Math.exp(-2));
    for (const [i, weight] of [0, side, 1 - 2 * side, side, 0].entries()) expect(weights[i]).toBeCloseTo(weight, 9);
  });

  it('keeps a window that thrashes apart from the rest', () => {
    const { usd } = smoothed(curve((w) => (w === 150_000 ? 1000 : 1), { thrashes: (w) => w === 150_000 }));
    expect(usd.map((one) => Number(one.toFixed(9)))).toEqual(WINDOWS.map((w) => (w === 150_000 ? 1000 : 1)));
  });

  it('leaves a lone or endless window alone', () => {
    expect(smoothed(curve((_, i) => i + 1, { windows: [100, 200, Infinity] })).usd).toEqual([1, 2, 3]);
  });
});

describe('the choice', () => {
  const flat = curve(() => 100);

  it('charges a fifth of the squared log distance from the typical window', () => {
    const scores = scored(flat, { window: 200_000 });
    expect(usdAt(scores, 200_000)).toBe(100);
    for (const window of [100_000, 400_000]) expect(usdAt(scores, window)).toBeCloseTo(109.609, 3);
  });

  it('can pull harder from below', () => {
    const scores = scored(flat, { window: 200_000, pullUp: 1 });
    expect(usdAt(scores, 100_000)).toBeCloseTo(148.045, 3);
    expect(usdAt(scores, 400_000)).toBeCloseTo(109.609, 3);
  });

  it("takes all windows above the model's limit as one", () => {
    const scores = scored(flat, { window: 300_000, largest: 200_000 });
    expect([usdAt(scores, 200_000), usdAt(scores, 400_000)]).toEqual([100, 100]);
    expect(usdAt(scores, 100_000)).toBeCloseTo(109.609, 3);
  });

  it('names the typical window where the history cannot tell windows apart', () => {
    expect(chooseWindow(scored(flat, { window: 200_000 }), WINDOWS, 400_000)).toBe(200_000);
  });

  it('lands between the history and the typical window', () => {
    expect(chooseWindow(scored(curve(bowl(150_000)), { window: 300_000 }), WINDOWS)).toBe(180_000);
  });

  it.each([
    [100.19, 400_000],
    [100.21, 100_000],
  ])('keeps a current window that scores %f against 100 only within 0.2%%', (current, chosen) => {
    const scores = curve((window) => (window === 400_000 ? current : 100));
    expect(chooseWindow(scores, WINDOWS, 400_000)).toBe(chosen);
  });

  it('neither picks nor keeps a window that thrashes, unless all do', () => {
    const scores = curve(bowl(100_000), { thrashes: (window) => window < 150_000 });
    expect(chooseWindow(scores, WINDOWS, 100_000)).toBe(150_000);
    expect(lowest(scores, [100_000, 110_000, 120_000])).toBe(120_000);
  });

  it('picks only among the candidates', () => {
    expect(lowest(curve(bowl(200_000)), [100_000, 300_000])).toBe(300_000);
  });

  it('gives the run of windows within 3% of one', () => {
    const near = ({ windows, usd, thrashes }) =>
      rangeAround(
        windows.map((window, i) => ({ window, changePercent: 100 * usd[i] - 100, thrashes: thrashes[i] })),
        200_000,
      );
    expect(near(curve(bowl(200_000)))).toEqual([160_000, 250_000]);
    expect(near(flat)).toEqual([100_000, 400_000]);
    expect(near(curve(bowl(200_000), { thrashes: (w) => w < 190_000 }))).toEqual([190_000, 250_000]);
  });
});

describe('the interval', () => {
  const atAll = (usd) => ({ low: usd, likely: usd, high: usd });
  const hundreds = (count) => Array(count).fill(100);
  /** Savings of 0% and 20% in turn: a mean of 10 and a deviation of 10. */
  const mixed = (count) => hundreds(count).map((usd, i) => (i % 2 ? usd - 20 : usd - 1e-3));

  it('comes from resampling sessions, and matches the standard error of their mean', () => {
    const [low, high] = savingInterval(atAll(hundreds(100)), atAll(mixed(100)));
    expect(Math.abs(low - 8)).toBeLessThan(0.25);
    expect(Math.abs(high - 12)).toBeLessThan(0.25);
  });

  it("is widened for few sessions, as Student's is", () => {
    // Resamples of four reach 0% and 20%, and t is 3.06 where z is 1.96.
    const [low, high] = savingInterval(atAll(hundreds(4)), atAll(mixed(4)));
    expect(low).toBeCloseTo(10 - 18.05, 1);
    expect(high).toBeCloseTo(10 + 18.05, 1);
  });

  it('never passes 100%', () => {
    expect(savingInterval(atAll(hundreds(3)), atAll([1, 1, 99]))[1]).toBe(100);
  });

  it('spans the levels of re-discovery', () => {
    const after = { low: Array(400).fill(80), likely: Array(400).fill(90), high: Array(400).fill(95) };
    const endsOf = (usd) => savingInterval(atAll(hundreds(400)), usd).map(Math.round);
    expect(endsOf(after)).toEqual([5, 20]);
    expect(endsOf({ ...after, low: after.likely, likely: after.low })).toEqual([5, 20]);
  });

  it('is the same each time', () => {
    const once = () => savingInterval(atAll(hundreds(20)), atAll(hundreds(20).map((_, i) => i * 5)));
    expect(once()).toEqual(once());
  });

  it('is not given where fewer than three sessions differ', () => {
    const [before, after] = [atAll(hundreds(9)), atAll([50, 60, ...hundreds(7)])];
    expect([differingSessions(before, after), savingInterval(before, after)]).toEqual([2, undefined]);
  });
});

describe('the backtest', () => {
  const rule = { score: (one) => one, candidates: WINDOWS, current: 400_000 };
  const changing = table([bowl(150_000), (window) => 100 * bowl(300_000)(window)]);

  it('chooses on the earlier sessions alone, and pays on the later alone', () => {
    const result = backtest(changing, new Set([2]), rule);
    expect(result.window).toBe(150_000);
    expect(result.savingPercent).toBeCloseTo(-20, 9);
    expect(result.fixedSavingPercent).toBeCloseTo(-4, 9);
  });

  it('runs the rule that ships, with its smoothing, penalty and keep', () => {
    const lucky = table([(w) => bowl(180_000)(w) - (w === 250_000 ? 0.12 : 0), bowl(300_000)]);
    expect(backtest(lucky, new Set([2]), rule).window).toBe(180_000);
    const score = (one) => scored(one, { window: 300_000 });
    expect(backtest(changing, new Set([2]), { ...rule, score }).window).toBe(180_000);
    expect(backtest(lucky, new Set([2]), { ...rule, current: 190_000 })).toMatchObject({
      window: 190_000,
      savingPercent: 0,
    });
  });

  it('is not run with no later sessions', () => {
    expect(backtest(changing, new Set(), rule)).toBeUndefined();
  });

  const later = (calls, days = calls.map((_, i) => i)) => [
    ...laterSessions({
      workload: { threads: calls.map((count, session) => ({ session, start: 1000, end: 1000 + count })) },
      startDays: days && new Map(days.entries()),
    }),
  ];

  it('splits by date at half of the calls', () => {
    expect(later([10, 10, 10, 10])).toEqual([3, 2]);
    expect(later([10, 10, 10, 40])).toEqual([3]);
    expect(later([10, 10, 10, 10], [9, 1, 8, 2])).toEqual([0, 2]);
    expect(later([10, 10, 10, 10], null)).toHaveLength(2);
  });

  it('leaves a session to choose on, and needs four', () => {
    expect(later([900, 10, 10, 10])).toEqual([3, 2, 1]);
    expect(later([10, 10, 10])).toEqual([]);
  });
});
