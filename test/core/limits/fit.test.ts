import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { subscriptionOf } from '../../../src/core/limits/subscription.js';
import { select } from '../../../src/core/trace/select.js';
import { profileOf } from '../../../src/history/choose-client.js';
import { audit } from '../../../src/index.js';
import { PriceList } from '../../../src/pricing/price-list.js';
import { assistant, at, traceOf } from '../../support/logs.js';
import { epochAt, meteredHistory } from '../../support/meters.js';

const prices = new PriceList();
const fitOf = (trace) => subscriptionOf(trace, { profile: profileOf(trace), prices });
const historyOf = (seed, options) => traceOf(meteredHistory(seed, options).files);
const fiveHoursOf = (trace) => audit(trace, { by: 'limit' }).meters[0];

function expectNear(found, truth, share) {
  expect(found).toBeGreaterThan(truth * (1 - share));
  expect(found).toBeLessThan(truth * (1 + share));
}

function forAnyWeight(check) {
  const weights = fc.constantFrom(0.01, 0.03, 0.1);
  return fc.assert(fc.asyncProperty(fc.nat(), weights, check), {
    numRuns: Number(process.env.FUZZ_RUNS ?? 4),
    endOnFailure: true,
  });
}

/** Changes the five-hour meter in a share of the readings. */
const sometimes = (share, change) => (limits, random) =>
  random() < share ? { ...limits, primary: { ...limits.primary, ...change(limits.primary, random) } } : limits;

describe('the weight of a read', () => {
  it('is found, with the size of both meters', () =>
    forAnyWeight(async (seed, readWeight) => {
      const { files, loggedPoints } = meteredHistory(seed, { rulesOn: () => ({ readWeight, size: 40_000 }) });
      const trace = await traceOf(files);
      const fit = fitOf(trace);
      expectNear(fit.readWeight, readWeight, 0.2);
      // A weekly point is 400k new tokens, which cost $2.
      expectNear(fit.weightings[2].weekPercentPerUsd, 1 / 2, 0.1);
      const { loggedPercent, check } = fiveHoursOf(trace);
      expectNear(loggedPercent, loggedPoints, 0.05);
      expect(Math.abs(check.errorPercent)).toBeLessThan(8);
    }));

  it.each([
    ['fall', sometimes(0.1, ({ used_percent: now }, random) => ({ used_percent: Math.floor(now * random()) }))],
    ['arrive late', sometimes(0.2, ({ used_percent: now }) => ({ used_percent: Math.max(0, now - 1) }))],
    ['lack a reset time', sometimes(0.15, () => ({ resets_at: undefined }))],
    [
      'wander in their reset time',
      sometimes(1, ({ resets_at: reset }, random) => ({ resets_at: reset + 30 * random() })),
    ],
    ['are nonsense', sometimes(0.1, (_, random) => ({ used_percent: [-5, 'x', null][Math.floor(3 * random())] }))],
  ])('is right or not given when readings %s', (_, spoil) =>
    forAnyWeight(async (seed, readWeight) => {
      const fit = fitOf(await historyOf(seed, { rulesOn: () => ({ readWeight }), spoil }));
      // Fewer good readings leave a wider interval, which has to hold the truth, give or take a fifth.
      const [low, high] = fit.interval ?? [0, 1];
      expect([low < 1.2 * readWeight, high > 0.8 * readWeight], `${low} to ${high}`).toEqual([true, true]);
      if (readWeight === 0.1) expect(fit.measured).toBe(true);
    }),
  );

  it.each([
    ['another machine draws on the meter', (day) => ({ elsewhere: day % 3 === 0 ? 0.2 : 0 })],
    ['the plan changes by name', (day) => (day < 8 ? { plan: 'go', size: 20_000 } : {})],
    ['the plan grows without a word', (day) => (day < 8 ? { size: 30_000 } : {})],
    ['the plan shrinks without a word', (day) => (day < 8 ? { size: 120_000 } : {})],
    ['the weight changes', (day) => (day < 8 ? { readWeight: 0.3 } : {})],
  ])('is the current one when %s', (_, changeOn) =>
    forAnyWeight(async (seed, readWeight) => {
      const fit = fitOf(await historyOf(seed, { days: 20, rulesOn: (day) => ({ readWeight, ...changeOn(day) }) }));
      expectNear(fit.readWeight, readWeight, 0.35);
    }),
  );

  it('is right when most steps saw use elsewhere', async () => {
    const rulesOn = (day) => ({ readWeight: 0.01, elsewhere: day % 3 === 0 ? 0.2 : 0 });
    expectNear(fitOf(await historyOf(13, { days: 20, rulesOn })).readWeight, 0.01, 0.35);
  });

  it('is the same with every file there twice', async () => {
    const { files } = meteredHistory(1, { rulesOn: () => ({ readWeight: 0.03 }) });
    const copies = Object.fromEntries(Object.entries(files).map(([name, lines]) => [`copy/${name}`, lines]));
    expect(fitOf(await traceOf({ ...files, ...copies })).weightings).toEqual(fitOf(await traceOf(files)).weightings);
  });

  it('keeps apart two accounts that work at the same time', async () => {
    const rulesOn = () => ({ readWeight: 0.03 });
    const [one, other] = [meteredHistory(1, { rulesOn }), meteredHistory(2, { rulesOn, name: 'u', offset: 605 })];
    const trace = await traceOf({ ...one.files, ...other.files });
    expectNear(fitOf(trace).readWeight, 0.03, 0.15);
    expectNear(fiveHoursOf(trace).loggedPercent, one.loggedPoints + other.loggedPoints, 0.05);
  });

  it.each([
    ['too few steps', { days: 1 }],
    ['no reset times', { spoil: ({ primary }) => ({ primary: { ...primary, resets_at: null } }) }],
  ])('is the prior with %s', async (_, options) => {
    const fit = fitOf(await historyOf(1, { rulesOn: () => ({ readWeight: 0.03 }), ...options }));
    expect(fit).toMatchObject({
      hasReadings: true,
      measured: false,
      readWeight: undefined,
      weightings: [{ chance: 1 }],
    });
  });

  it('follows the dates asked for, and not the project', async () => {
    const trace = await historyOf(1, { rulesOn: (day) => ({ readWeight: day < 8 ? 0.1 : 0.01 }) });
    expectNear(fitOf(select(trace, { untilSeconds: epochAt(8 * 86_400) })).readWeight, 0.1, 0.2);
    expectNear(fitOf(trace).readWeight, 0.01, 0.3);
    expect(fitOf(select(trace, { project: 'odd' })).weightings).toEqual(fitOf(trace).weightings);
  });
});

describe('the weekly limit', () => {
  it('is ten five-hour limits, however much was used between the sessions', () =>
    forAnyWeight(async (seed, readWeight) => {
      const trace = await historyOf(seed, { rulesOn: () => ({ readWeight, overnight: 7 }) });
      const [fiveHours, week] = audit(trace, { by: 'limit' }).meters;
      expectNear(week.fullUsd, 10 * fiveHours.fullUsd, 0.15);
    }));

  it('is given as no share where its size could be half or twice as large', async () => {
    const rulesOn = (day) => ({ readWeight: 0.1, size: [20_000, 300_000, 60_000, 150_000][day] });
    const trace = await historyOf(1, { days: 4, rulesOn });
    const { fullUsd, fullUsdInterval } = audit(trace, { by: 'limit' }).meters[1];
    expect(fullUsdInterval[1]).toBeGreaterThan(1.5 * fullUsd);
    expect(fitOf(trace).weightings).toEqual([{ chance: 1 }]);
  });
});

it("fits Claude Code's stream-json, whose writes count as new tokens", async () => {
  let [units, context] = [0, 0];
  const records = Array.from({ length: 600 }, (_, i) => {
    const [day, step] = [Math.floor(i / 100), i % 100];
    if (step === 0) [units, context] = [0, 0];
    const write1h = 1000 + 1500 * (Math.floor(i / 10) % 3);
    const { message } = assistant(i, { read: context, write1h, output: 200 });
    [units, context] = [units + write1h + 0.02 * context + 5 * 200, context + write1h];
    const window = { utilization: Math.floor(units / 20_000) / 100, resetsAt: epochAt(day * 86_400 + 18_000) };
    return [
      { type: 'assistant', session_id: `s${day}`, message, timestamp: at(day * 86_400 + 20 * step) },
      { type: 'rate_limit_event', session_id: `s${day}`, rate_limit_info: { unifiedWindows: { five_hour: window } } },
    ];
  });
  expectNear(fitOf(await traceOf({ 'run.jsonl': records.flat() })).readWeight, 0.02, 0.15);
});

it('fails its check when the meter changes after the earlier readings', async () => {
  const trace = await historyOf(1, { rulesOn: (day) => ({ readWeight: 0.1, size: day < 9 ? 60_000 : 120_000 }) });
  const { check } = fiveHoursOf(trace);
  expect(check.errorPercent).toBeGreaterThan(50);
  expect(check.tooHighSteps).toBeGreaterThan(check.steps / 2);
});
