import { describe, expect, it } from 'vitest';
import { choose } from '../../src/core/plan/choice/choose.js';
import { audit, recommend } from '../../src/index.js';
import { assistant, history, session, traceOf } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const adviceFor = async (files, options) => recommend(await traceOf(files), options)[0];

describe('choosing a window', () => {
  const windows = Array.from({ length: 30 }, (_, i) => 100 + 10 * i);
  const bowl = (centre) => windows.map((window) => centre / window + window / centre);
  const thrashes = windows.map(() => false);

  it('hedges between the ends of the re-discovery range, and ignores a lucky dip', () => {
    const likely = bowl(180).with(12, 1.97);
    expect(choose(windows, { low: bowl(150), likely, high: bowl(270), thrashes })).toMatchObject({
      best: 200,
      cheapest: 220,
    });
  });

  it('never picks a window that thrashes', () => {
    const curve = bowl(100);
    expect(
      choose(windows, { low: curve, likely: curve, high: curve, thrashes: windows.map((window) => window < 150) }).best,
    ).toBe(150);
  });
});

describe('recommend', () => {
  it('gives a window with a repeatable interval and a backtest', async () => {
    const files = history(12, { window: 400_000 });
    const advice = await adviceFor(files);
    expect(advice).toMatchObject({ action: 'set', confidence: 'firm', current: 400_000, ttl: '5m', currentTtl: '1h' });
    const { interval, backtest, before, after } = advice.evidence;
    expect(advice.savingPercent).toBeCloseTo(100 * (1 - after.usd / before.usd), 9);
    expect(advice.savingUsdPerMonth).toBeCloseTo(((before.usd - after.usd) * 30) / 12, 9);
    expect([interval[0] > 0, interval[0] <= advice.savingPercent, interval[1] >= advice.savingPercent]).toEqual([
      true,
      true,
      true,
    ]);
    expect([advice.range[0] <= advice.window, advice.window <= advice.range[1], advice.window < 300_000]).toEqual([
      true,
      true,
      true,
    ]);
    expect(backtest.laterUsd.chosen).toBeLessThan(backtest.laterUsd.current);
    expect(await adviceFor(files)).toEqual(advice);
  });

  it('says keep once the advice is taken', async () => {
    const options = { ttl: 300, window: 400_000 };
    const { window } = await adviceFor(history(12, options));
    expect(await adviceFor(history(12, options), { current: window })).toMatchObject({
      action: 'keep',
      window,
      current: window,
      savingPercent: 0,
    });
  });

  it('advises the 1h cache to someone who pauses', async () => {
    expect(await adviceFor(history(9, { ttl: 300, gap: (step) => (step % 8 ? 10 : 900) }))).toMatchObject({
      action: 'set',
      ttl: '1h',
      currentTtl: '5m',
    });
  });

  it('is provisional, with no interval, below eight sessions', async () => {
    const advice = await adviceFor(history(7));
    expect([advice.action, advice.confidence, advice.evidence.interval]).toEqual(['set', 'provisional', undefined]);
  });

  it.each([
    ['too little history', history(1, { calls: 20 })],
    ['never large enough', history(9, { calls: 20 })],
    ['unpriced', history(9, { model: 'acme-1' })],
  ])('gives no number when the cause is: %s', async (obstacle, files) => {
    const advice = await adviceFor(files);
    expect(advice).toMatchObject({
      action: 'keep',
      confidence: 'none',
      obstacle,
      window: advice.current,
      savingPercent: 0,
    });
  });

  it('is for the models of the last seven active days, sharing out the dollars', async () => {
    const days = Array.from({ length: 20 }, (_, day) => [
      `${day}.jsonl`,
      session(`s${day}`, {
        day,
        model: day < 13 ? 'claude-fable-5-1' : day < 18 ? 'claude-opus-5-6' : 'claude-opus-5-5',
      }),
    ]);
    const rows = recommend(await traceOf(Object.fromEntries(days)));
    expect(rows.map(({ model, share }) => [model, Math.round(share * 7)])).toEqual([
      ['claude-opus-5-6', 5],
      ['claude-opus-5-5', 2],
    ]);
  });
});

describe('the setting in force', () => {
  const currentOf = (files, args = '', env = {}) => {
    const [{ current, currentSource }] = sandbox(files).json(args, { env }).recommendations;
    return [current, currentSource.source];
  };
  const settings = (values) => ({
    ...history(3, { calls: 120, window: 200_000 }),
    'home/.claude/settings.json': JSON.stringify(values),
  });

  it('comes from the flag, the settings, the compactions or the default, in that order', () => {
    expect(currentOf(settings({ autoCompactWindow: 300_000 }), '--current 0.5M')).toEqual([500_000, 'given']);
    expect(currentOf(settings({ autoCompactWindow: 300_000 }))).toEqual([300_000, 'settings']);
    expect(currentOf(settings({}))).toEqual([200_000, 'compactions']);
    expect(currentOf(history(3, { calls: 100 }))).toEqual([400_000, 'default']);
    expect(currentOf(history(3, { calls: 250 }))).toEqual([1e6, 'exceeded']);
  });

  it("follows the client's precedence", () => {
    const files = settings({
      autoCompactWindow: 300_000,
      modelSettings: { 'claude-opus-5-5': { autoCompactWindow: 250_000 } },
    });
    expect(currentOf(files)[0]).toBe(250_000);
    expect(currentOf({ ...files, 'managed/managed-settings.json': '{"autoCompactWindow":600000}' })[0]).toBe(600_000);
    expect(currentOf(files, '', { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '150k' })[0]).toBe(150_000);
  });

  it("does not apply this machine's settings to a named history", () => {
    expect(currentOf(settings({ autoCompactWindow: 300_000 }), 'home')).toEqual([200_000, 'compactions']);
  });

  it('says when the client would ignore a value', () => {
    expect(sandbox(settings({ autoCompactWindow: '300k' })).run('').stderr).toMatch(
      /silently ignores autoCompactWindow: "300k"/,
    );
  });

  it('names a project that overrides it, and leaves it out of the saving', () => {
    const box = sandbox({ ...history(3), 'other/.claude/settings.json': '{"autoCompactWindow":900000}' });
    const before = box.json('').recommendations[0].evidence.before.usd;
    box.write('home/.claude/projects/other/x.jsonl', session('x', { cwd: box.path('other') }));
    expect(box.json('').recommendations[0].overridingProjects).toEqual(['project 1']);
    expect(box.json('--names').recommendations[0]).toMatchObject({
      overridingProjects: [box.path('other')],
      evidence: { before: { usd: before } },
    });
  });
});

describe('audit', () => {
  it('splits the bill by cause, with the reason for each miss', async () => {
    const diagnostics = { cache_miss_reason: { type: 'tools_changed' } };
    const { byCause, missReasons } = audit(
      await traceOf({
        'a.jsonl': [
          assistant('first', { write5m: 100_000, output: 1000 }),
          assistant('hit', { read: 100_000, write5m: 10_000 }, { seconds: 10 }),
          assistant('expired', { write5m: 120_000 }, { seconds: 1000 }),
          assistant('missed', { read: 20_000, write5m: 110_000 }, { seconds: 1010, message: { diagnostics } }),
        ],
      }),
    );
    const expected = { reads: 0.024, newTokens: 0.65, output: 0.02, expiry: 0.55, otherMisses: 0.5 };
    for (const [cause, usd] of Object.entries(expected)) expect(byCause[cause]).toBeCloseTo(usd, 9);
    expect(missReasons).toMatchObject([{ reason: 'tools_changed', calls: 1 }]);
  });

  it('shows a trigger that differs from the settings, by client version', () => {
    const box = sandbox({
      ...history(2, { window: 150_000 }),
      'home/.claude/settings.json': '{"autoCompactWindow":300000}',
    });
    expect(box.json('audit').drift).toMatchObject([
      { version: '2.1.358', window: 150_000, trigger: 117_000, configured: 300_000, drifted: true },
    ]);
  });

  it('shows a window that is set and never fires', () => {
    const box = sandbox({ ...history(2), 'home/.claude/settings.json': '{"autoCompactWindow":150000}' });
    expect(box.json('audit').ignoredWindows).toEqual([{ model: 'claude-opus-5-5', window: 150_000 }]);
  });

  it.each([
    [200_000, 200_000],
    [1e6, undefined],
  ])('compares the work since a change to %i with the old setting', async (window, newWindow) => {
    const later = (own) => ({
      'c.jsonl': session('c', { day: 2, window: own }),
      'd.jsonl': session('d', { day: 3, window: own }),
    });
    const spent = async (own) => {
      const { recorded, estimated } = audit(await traceOf(later(own)));
      return recorded.usd + estimated.usd;
    };
    const trace = await traceOf({ ...history(2, { window: 400_000 }), ...later(window) });
    const [change] = audit(trace, { rediscovery: { tokens: 0, calls: 0 } }).beforeAndAfter;
    expect([change.oldWindow, change.newWindow]).toEqual([400_000, newWindow]);
    expect(change.actualUsd).toBeCloseTo(await spent(window), 6);
    expect(Math.abs(change.oldSettingUsd / (await spent(400_000)) - 1)).toBeLessThan(0.01);
  });
});
