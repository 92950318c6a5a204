import { range, sum } from 'd3-array';
import { describe, expect, it } from 'vitest';
import { panelOf } from '../../../src/core/plan/choice/panel.js';
import { advise } from '../../../src/history/recommend.js';
import { PRICES, thread, traceFrom } from '../../support/work.js';

describe("a team's panel", () => {
  it('is everyone, as they are, up to 50 people', () => {
    expect([...panelOf([5, 0, 1])]).toEqual(range(3).map((position) => [position, 1]));
  });

  it('gives each seat an equal part of the bill', () => {
    // One person has half of the bill, and so 25 seats. Each other seat stands for four people.
    const panel = panelOf([100, ...range(100).map(() => 1)]);
    expect(panel.size).toBe(26);
    expect(panel.get(0)).toBe(1);
    expect([...panel.values()].slice(1)).toEqual(range(25).map(() => 4));
  });

  it('leaves the bill to everyone, and each person the plan that they would get alone', () => {
    const threads = range(60).map((i) =>
      thread({ session: i + 1, calls: 100 + 5 * i, window: 400_000, info: { person: `p${i}` } }),
    );
    const adviceFor = (some, detail) =>
      advise(traceFrom(some), { prices: PRICES, billing: 'api', detail })[0].recommendation;
    const [team, alone] = [adviceFor(threads, 'full'), threads.map((one) => adviceFor([one], 'screen'))];
    expect(team.action).toBe('set');
    expect(team.beforeUsd).toBeCloseTo(
      sum(alone, (one) => one.beforeUsd),
      6,
    );
    expect(team.evidence.people.each.map(({ window }) => window)).toEqual(alone.map(({ window }) => window).reverse());
    expect(adviceFor(threads, 'screen').changes).toEqual(team.changes);
  });
});
