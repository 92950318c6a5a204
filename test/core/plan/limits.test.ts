import { describe, expect, it } from 'vitest';
import { PeriodBills } from '../../../src/core/plan/bills.js';
import { billingOf, LimitBills } from '../../../src/core/plan/limits.js';
import { recommendReport } from '../../../src/report/plan/report.js';
import { rangeText } from '../../../src/report/plan/sentences.js';
import { writeTerminal } from '../../../src/report/writers/terminal.js';
import { adviceFor, personFrom, sessions, thread } from '../../support/work.js';

const AS_LOGGED = { billing: undefined };
const long = (more) => sessions(9, { window: 400_000, ...more });
const textOf = (advice) =>
  writeTerminal(recommendReport({ recommendations: [advice], rollouts: [] }, { applying: 'plainly' }), {}).replace(
    /\s+/g,
    ' ',
  );

describe("a subscriber's use", () => {
  // Ten days, each with 22k written for an hour, 20k read and 200 of output.
  const dollars = () => new PeriodBills([personFrom(sessions(10, { calls: 2 }))]);
  const weightings = [
    { chance: 0.5, readWeight: 0.01, weekPercentPerUsd: 10 },
    { chance: 0.5, weekPercentPerUsd: 5 },
  ];

  it("is the mean over the weights of its share of today's", () => {
    const saving = new LimitBills(dollars(), { weightings, measured: false }).savingOf({ ttl: '5m' });
    // Writes cost $0.275 in place of $0.44 at API prices, and count the same under the other weight.
    const atApiPrices = (100 * 0.165) / 0.47;
    expect(saving).toMatchObject({
      savingPercent: expect.closeTo(atApiPrices / 2, 9),
      range: [0, expect.closeTo(atApiPrices, 9)],
      readWeight: expect.closeTo(0.055, 9),
    });
    const before = 7 * (0.5 * 10 * (0.22 + 0.002 + 0.01) + 0.5 * 5 * 0.47);
    expect(saving.weekPercent).toEqual({
      before: expect.closeTo(before, 9),
      after: expect.closeTo(before * (1 - atApiPrices / 200), 9),
    });
  });
});

describe("a subscriber's plan", () => {
  it('has a larger window than the one that is best in dollars, and says what it saves as a range', () => {
    const [inLimits, inDollars] = [AS_LOGGED, {}].map((more) =>
      adviceFor(personFrom(long()), { levers: ['window'], ...more }),
    );
    expect([inLimits.billing, inLimits.window > inDollars.window, inDollars.limits]).toEqual(['plan', true, undefined]);
    expect(inLimits.limits.savingPercent).toBeCloseTo(inLimits.changes[0].limitsPercent, 9);
    expect(textOf(inLimits)).toMatch(/you use (between )?[\d.]+% .*less of your usage limits.* At API prices/);
    // Where the sessions disagree more than the weights do, the screen must not hide that.
    const limits = { ...inLimits.limits, range: [2, 20], interval: [-10, 15] };
    expect(textOf({ ...inLimits, limits })).toContain('between 10% more and 20% less');
  });

  it('makes no change that is expected to use more, though it would save dollars', () => {
    const profile = (person) => ({ ...person.work.profile, limitPrior: [{ chance: 1, readWeight: 0.001 }] });
    const person = personFrom(long(), { profile: profile(personFrom(long())), current: 400_000 });
    const advice = adviceFor(person, { levers: ['window'], ...AS_LOGGED });
    const inDollars = adviceFor(person, { levers: ['window'] });
    const usedAt = (window) => advice.evidence.curve.find((row) => row.window === window).limitsChangePercent;
    expect([usedAt(inDollars.window) > 0, usedAt(advice.window) <= 0]).toEqual([true, true]);
  });

  it('changes a TTL only if that saves at API prices and loses under no weight', () => {
    // One pause in 60 calls is too few to pay for the hour's dearer writes, but limits may not charge more for those.
    const person = personFrom(long({ gap: (step) => (step === 20 ? 600 : 10) }));
    expect(adviceFor(person, { levers: ['ttl'] }).changed).toEqual({ ttl: '5m' });
    expect(adviceFor(person, { levers: ['ttl'], ...AS_LOGGED }).changed).toEqual({});
    const short = personFrom(long({ ttl: 300, gap: (step) => (step === 20 ? 600 : 10) }));
    expect(adviceFor(short, { levers: ['ttl'], billing: 'plan' }).changed).toEqual({});
    const waiting = personFrom(long({ ttl: 300, gap: (step) => (step % 8 ? 10 : 900) }));
    expect(adviceFor(waiting, { levers: ['ttl'], billing: 'plan' }).changed).toEqual({ ttl: '1h' });
  });

  it('is in dollars with --billing api', () => {
    expect(billingOf(personFrom([thread()]), 'api', 1)).toEqual({ billing: 'api' });
  });

  it('says so when its range takes in a loss', () => {
    expect([rangeText([-1, 7]), rangeText([2, 13])]).toEqual(['between 1% more and 7% less', '2% to 13% less']);
  });
});
