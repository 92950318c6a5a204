import { sum } from 'd3-array';
import { describe, expect, it } from 'vitest';
import { CLAUDE_CODE } from '../../../src/clients/claude-code/profile.js';
import { testReplay } from '../../../src/core/plan/replay-test.js';
import { scalePrice } from '../../../src/pricing/model-price.js';
import {
  adviceFor,
  HAIKU,
  NO_REDISCOVERY,
  OPUS,
  PRICES,
  personFrom,
  SONNET,
  sessions,
  thread,
} from '../../support/work.js';

const baselineOf = (threads, more) => adviceFor(personFrom(threads, more), { levers: [] });

describe('the config in force', () => {
  const configOf = (threads, more) => {
    const { ttl, subagentTtl, idle } = personFrom(threads, more).config;
    return { ttl, subagentTtl, idle };
  };
  const short = (more) => [thread({ calls: 9, ...more })];

  it("comes from the settings, else the logs, else the client's defaults", () => {
    expect(configOf(short({ ttl: 300 }))).toEqual({ ttl: '5m', subagentTtl: '5m', idle: 200_000 });
    expect(configOf([...short(), ...short({ kind: 'subagent' })])).toMatchObject({ ttl: '1h', subagentTtl: '1h' });
    const config = { ttl: '5m', subagentTtl: '1h', idle: 100_000 };
    expect(configOf(short(), { config })).toEqual(config);
    expect(configOf(short(), { config: { window: 'none' } }).idle).toBe('off');
  });

  it('has no TTL that the logs or the client cannot judge, unless caching is off', () => {
    const untimed = short();
    for (const call of untimed[0].calls) call.time = 0;
    const profile = { ...CLAUDE_CODE, settable: [], idle: undefined };
    expect(configOf(untimed)).toEqual({ idle: 200_000 });
    expect(configOf(short({ ttl: 0 }))).toEqual({ idle: 200_000 });
    expect(configOf(short(), { model: 'gpt-5.5' })).toEqual({ idle: 200_000 });
    expect(configOf(short(), { profile })).toEqual({});
    const config = { ttl: 'none', subagentTtl: 'none' };
    expect(configOf(short(), { profile, config })).toEqual(config);
  });

  it("takes the model's limit from the settings", () => {
    const person = personFrom(short(), { config: { limitTokens: 200_000 } });
    expect([person.models[0].limitTokens, person.config.window]).toEqual([200_000, 200_000]);
  });

  it('keeps as much of the newest context as the settings ask for', () => {
    const { work } = personFrom(short(), { config: { tailTokens: 100_000 } });
    expect(work.calibration.assumptions.tail.tokens).toBe(100_000);
  });

  it('sets the window for one model only where the client does', () => {
    const threads = () => [...short(), thread({ kind: 'subagent', model: HAIKU, calls: 150 })];
    const compactions = (hasWindowPerModel) =>
      baselineOf(threads(), { current: 200_000, profile: { ...CLAUDE_CODE, hasWindowPerModel } }).evidence.before
        .compactions;
    expect([compactions(true), compactions(false)]).toEqual([0, 2]);
  });
});

describe('the baseline', () => {
  const short = (more) => sessions(2, { calls: 60, ...more });
  const reasonsOf = (threads, more) => {
    const { differences, paidUsd, beforeUsd } = baselineOf(threads, more);
    if (differences.length > 0)
      expect(Math.abs(sum(differences, ({ percent }) => percent) - 100 * (beforeUsd / paidUsd - 1))).toBeLessThan(1.5);
    return differences.map(({ reason, percent }) => [reason, Math.round(percent)]);
  };
  const pricesAfter = (factor) => ({
    ...PRICES,
    priceOf: (billing, seconds) => scalePrice(PRICES.priceOf(billing), seconds === undefined ? factor : 1),
  });

  it('is what was paid, where nothing has changed since', () => {
    const { paidUsd, beforeUsd, differences } = baselineOf([thread({ calls: 60 })]);
    // It writes 138k, reads 59 contexts that average 78k, and gives 6k of output.
    expect(paidUsd).toBeCloseTo(2.76 + 4.602 + 0.3, 9);
    expect(beforeUsd).toBeCloseTo(paidUsd, 9);
    expect(differences).toEqual([]);
  });

  it('counts output that the logs leave out, in what was paid too', () => {
    const one = thread({ calls: 60 });
    one.calls[3].unloggedOutput = 20_000;
    const { paidUsd, beforeUsd } = baselineOf([one]);
    expect([paidUsd, beforeUsd]).toEqual([expect.closeTo(8.662, 9), expect.closeTo(8.662, 9)]);
  });

  it("leaves calls on another family than their session's where they were", () => {
    const threads = [...short({ model: SONNET }), ...short({ kind: 'subagent', model: HAIKU })];
    const { paidUsd, beforeUsd } = baselineOf(threads, { model: SONNET });
    expect(beforeUsd).toBeCloseTo(paidUsd, 9);
  });

  it('names each reason that it differs by more than 5%, largest first', () => {
    expect(reasonsOf(short(), { prices: pricesAfter(0.96) })).toEqual([]);
    expect(reasonsOf(short(), { prices: pricesAfter(0.94) })).toEqual([['prices', -6]]);
    expect(reasonsOf(short(), { model: SONNET })).toEqual([['model', -50]]);
    expect(reasonsOf(short(), { config: { ttl: '5m' } })).toEqual([['cache', -14]]);
    expect(reasonsOf(short(), { prices: pricesAfter(0.9), model: SONNET, config: { fast: true } })).toEqual([
      ['model', -45],
      ['settings', 45],
      ['prices', -10],
    ]);
    expect(reasonsOf(short(), { prices: pricesAfter(0.99), model: SONNET })).toEqual([['model', -50]]);
  });

  it('prices the other reasons with the recorded compactions in place', () => {
    const more = { model: SONNET, current: 200_000, rediscovery: NO_REDISCOVERY };
    expect(reasonsOf([thread({ window: 200_000 })], more)).toEqual([['model', -50]]);
  });

  it("has today's window and idle compaction, which the work may have run without", () => {
    const long = [thread({ calls: 400, gap: (step) => (step % 60 === 59 ? 7200 : 10) })];
    const reasons = reasonsOf(long, { current: 400_000 });
    expect(reasons.map(([reason, percent]) => [reason, percent < -5])).toEqual([
      ['window', true],
      ['idle', true],
    ]);
    const profile = { ...CLAUDE_CODE, idle: undefined };
    expect(reasonsOf(long, { current: 400_000, profile })).toEqual([reasons[0]]);
  });
});

describe('the test at its own window', () => {
  const testOf = (threads, more) => testReplay(personFrom(threads, { rediscovery: NO_REDISCOVERY, ...more }));

  it('simulates the compactions again, and matches a history that follows the model', () => {
    expect(testOf(sessions(2, { window: 200_000 }))).toEqual({ window: 200_000, sessions: 2, errorPercent: 0 });
    expect(testOf(sessions(2, { window: 400_000 }))).toEqual({ window: 'auto', sessions: 2, errorPercent: 0 });
  });

  it('can fail', () => {
    const { errorPercent } = testOf(sessions(2, { window: 200_000 }), { rediscovery: { tokens: 0, calls: 100 } });
    expect(errorPercent).toBeGreaterThan(10);
  });

  it('takes the latest window, and leaves out sessions that ran under another', () => {
    const threads = [
      ...sessions(2, { window: 150_000 }),
      thread({ day: 2, calls: 120 }),
      thread({ day: 3, calls: 9 }),
      thread({ day: 4, window: 200_000 }),
    ];
    expect(testOf(threads)).toEqual({ window: 200_000, sessions: 2, errorPercent: 0 });
  });

  it("allows for each model's own limit", () => {
    const threads = [thread({ window: 200_000, model: 'claude-opus-4-6' }), thread({ day: 1, window: 400_000 })];
    expect(testOf(threads)).toMatchObject({ window: 'auto', sessions: 2 });
  });

  it('is on the recorded model, whatever the advice is for', () => {
    expect(testOf([thread({ window: 200_000, model: 'claude-opus-4-6' })], { model: OPUS }).errorPercent).toBe(0);
  });

  it('is not given where it would match by construction, or has no bill', () => {
    const last = thread({ calls: 74 });
    last.info.compactions.push({ id: 0, position: 74, time: last.calls[73].time, manual: false, preTokens: 168_000 });
    expect(testOf([thread({ calls: 60 })])).toBeUndefined();
    expect(testOf([thread({ window: 200_000, compaction: { manual: true } })])).toBeUndefined();
    expect(
      testOf([last, thread({ day: 1, calls: 50, window: 100_000, compaction: { manual: true } })]),
    ).toBeUndefined();
    expect(testOf([thread({ window: 200_000, model: 'acme-1' })])).toBeUndefined();
  });
});
