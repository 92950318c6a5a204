import { describe, expect, it } from 'vitest';
import { adviceInputs } from '../../src/history/advice-inputs.js';
import { advise } from '../../src/history/recommend.js';
import { audit, recommend } from '../../src/index.js';
import { recommendReport } from '../../src/report/plan/report.js';
import { writeTerminal } from '../../src/report/writers/terminal.js';
import { assistant, history, session, traceOf } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';
import { HAIKU, LOG, OPUS, PRICES, SONNET, sessions, thread, traceFrom } from '../support/work.js';

function adviceFor(threads, { settings, ...options } = {}) {
  const trace = traceFrom(threads);
  const inputs = adviceInputs(trace, { prices: PRICES, ...options }, settings);
  return advise(trace, inputs).map(({ recommendation }) => recommendation);
}
const screenOf = (recommendations) =>
  writeTerminal(recommendReport({ recommendations, rollouts: [] }, { applying: 'plainly' }), { colour: false });
/** The report as one line, since sentences wrap. */
const textOf = (recommendations) => screenOf(recommendations).replace(/\s+/g, ' ');
const settingsOf = (config) => ({
  of: () => ({
    namedModel: config.model,
    configFor: () => config,
    differsIn: () => false,
    instructionTokens: () => undefined,
  }),
});
const usual = (more) => sessions(9, (i) => ({ window: 400_000, ...more?.(i) }));

describe('recommend', () => {
  it('gives the same plan from logs each time, with an interval and a backtest', async () => {
    const adviceFrom = async () => recommend(await traceOf(history(12, { window: 400_000 })), { billing: 'api' });
    const [advice] = await adviceFrom();
    expect(advice).toMatchObject({ action: 'set', confidence: 'firm', current: 400_000, ttl: '5m', currentTtl: '1h' });
    const { savingPercent, beforeUsd, afterUsd, evidence } = advice;
    expect(advice.savingUsdPerMonth).toBeCloseTo(((beforeUsd - afterUsd) * 30) / 12, 9);
    expect([0, ...evidence.interval, savingPercent].sort((a, b) => a - b)).toEqual([
      0,
      evidence.interval[0],
      savingPercent,
      evidence.interval[1],
    ]);
    expect(evidence.backtest.savingPercent).toBeGreaterThan(0);
    expect(await adviceFrom()).toEqual([advice]);
  });

  it.each([
    ['too little history', [thread({ calls: 20 })]],
    ['unpriced', sessions(3, { model: 'acme-1' })],
  ])('gives no number when the cause is: %s', (obstacle, threads) => {
    const [advice] = adviceFor(threads);
    expect(advice).toMatchObject({ action: 'keep', confidence: 'none', obstacle, window: advice.current });
    expect(textOf([advice])).toMatch(/^No recommendation [^$%]*(No price for|$)/);
  });

  it('gives percentages and no dollars for a model that is newer than the prices', () => {
    const prices = { ...PRICES, standInFor: (model) => (model === 'claude-next-9' ? OPUS : undefined) };
    const advice = adviceFor(
      usual(() => ({ model: 'claude-next-9' })),
      { prices },
    );
    expect(advice[0].savingPercent).toBeCloseTo(adviceFor(usual())[0].savingPercent, 9);
    expect(JSON.stringify(advice)).not.toMatch(/usd"/i);
    expect(screenOf(advice)).not.toContain('$');
  });

  it('names the nearest lever to one that is mistyped', () => {
    expect(() => adviceFor(usual(), { levers: ['windw'] })).toThrow(/no lever "windw".*window/);
  });

  it('says how many of a team are left out', () => {
    const team = ['a', 'b', 'c'].map((person, day) => thread({ day, calls: day ? 200 : 9, info: { person } }));
    expect(textOf(adviceFor(team))).toContain('too few calls that can be priced: 1 person');
  });
});

describe('the headline', () => {
  it('is against what was paid, with calls on a small model left there', () => {
    const threads = [
      ...sessions(2, { calls: 60, model: SONNET }),
      ...sessions(2, { calls: 60, model: HAIKU, kind: 'subagent' }),
    ];
    // Each thread would cost $7.662 on Opus.
    expect(textOf(adviceFor(threads))).toContain(
      'This work cost $9.19. Today, with nothing changed, it would cost $9.19.',
    );
    expect(textOf(adviceFor(threads, { model: OPUS }))).toContain(`cost $16.86: +83% from running it on ${OPUS}.`);
  });

  it.each([
    ['an old log', { day: -400, session: 50 }],
    ['a log from the future', { day: 400, session: 50 }],
    ["an old subagent's file", { day: -400, session: 50, kind: 'subagent', calls: 40 }],
  ])('keeps its dollars a month beside %s', (_, stray) => {
    const [[alone], [beside]] = [[], [thread({ calls: 2, ...stray })]].map((more) => adviceFor([...usual(), ...more]));
    expect(beside.savingUsdPerMonth / alone.savingUsdPerMonth).toBeCloseTo(1, 1);
    expect(beside.beforeUsd * beside.monthlyShare).toBeCloseTo(alone.beforeUsd * alone.monthlyShare, 6);
    expect(textOf([beside])).toContain('From 2026-11-01 to 2026-11-09');
  });

  it('explains a cheaper row than the advice, whether it says keep or not', () => {
    const threads = () =>
      sessions(4, (i) => ({ window: 400_000, calls: i < 3 ? 900 : 400, prefix: i < 3 ? 5000 : 35_000 }));
    const [advice] = adviceFor(threads(), { levers: ['window'] });
    const [kept] = adviceFor(threads(), { levers: ['window'], current: advice.window });
    expect(advice.range[1]).toBeGreaterThanOrEqual(advice.window);
    expect(kept.action).toBe('keep');
    for (const one of [advice, kept])
      expect(textOf([one])).toMatch(/\dk is [\d.]+% cheaper on these logs, but \d+k is the safer bet/);
  });

  it('does not say keep of a window that it was not asked about', () => {
    const text = textOf(adviceFor(usual(), { levers: ['instructions'] }));
    expect(text).toMatch(/^Nothing to apply .* would save \d+%, but the window was not among the levers/);
  });

  it('calls a window that saves nothing a cap', () => {
    expect(textOf(adviceFor(sessions(9, { calls: 20 })))).toMatch(/the same .* It is a cap for longer sessions/);
  });

  it('is for the client with most of the spend, however little the other saves or calls', () => {
    const log = { ...LOG, name: 'codex', client: 'codex' };
    const small = sessions(30, (i) => ({
      calls: 99,
      growth: 10,
      prefix: 900,
      session: i - 40,
      model: 'gpt-5.5',
      ttl: 0,
      log,
    }));
    expect(adviceFor([...small, ...usual()]).map(({ profile }) => profile)).toEqual(['claude-code', 'codex']);
  });

  const changing = () =>
    sessions(20, (day) => ({ calls: 150, model: day < 13 ? 'claude-fable-5-1' : day < 18 ? OPUS : 'claude-opus-5-5' }));

  it('is for the models of the last seven active days', () => {
    expect(adviceFor(changing()).map(({ model, share }) => [model, Math.round(share * 7)])).toEqual([
      [OPUS, 5],
      ['claude-opus-5-5', 2],
    ]);
  });

  it('is for the model that the settings name, used or not', () => {
    const advice = adviceFor(changing(), { settings: settingsOf({ model: SONNET }) });
    expect(advice.map(({ model }) => model)).toEqual([SONNET, OPUS, 'claude-opus-5-5']);
    expect(textOf(advice)).toContain(`Your settings name ${SONNET}`);
  });

  it("prices a second model against the TTL in force, not the first one's advice", () => {
    const [first, second] = adviceFor(changing(), { billing: 'api' });
    expect([first.ttl, second.ttl, second.changes.map(({ lever }) => lever)]).toEqual(['5m', '1h', ['window']]);
    expect(second.beforeUsd).toBeCloseTo(first.beforeUsd, 9);
  });

  it('offers a subscriber no 5m cache, and says at once what the plan does to their limits', () => {
    const screen = screenOf(adviceFor(usual()));
    expect(screen).not.toContain('5m cache');
    expect(screen.slice(0, screen.indexOf('Your call'))).toMatch(/On a subscription this uses about \d+% (more|less)/);
    expect(textOf(adviceFor(usual(), { billing: 'api' }))).toMatch(/^(?!.*subscription).*5m cache now 1h/);
  });
});

describe('the first screen', () => {
  const pausing = (step) => (step % 23 === 22 ? 7200 : step % 7 === 6 ? 600 : 10);
  const advice = () =>
    adviceFor([
      ...usual(() => ({ gap: pausing, info: { loaded: { 'skill:a': 9000, 'mcp:b': 9000, instructions: 9000 } } })),
      ...sessions(9, { kind: 'subagent', calls: 40, ttl: 300, gap: 600 }),
    ]);

  it('holds the plan, every option and the windows in 80 columns and 30 lines, with no jargon', () => {
    const screen = screenOf(advice());
    const lines = screen.split('\n');
    expect(Math.max(...lines.map((line) => line.length))).toBeLessThanOrEqual(80);
    expect(lines.slice(0, 30).join('\n')).toMatch(/Each 1k tokens off CLAUDE.md.* advised.* your window/s);
    expect(screen).not.toMatch(/thrash|expiry|extrapolated/i);
  });

  it('explains the mark on a window that the logs never reach', () => {
    expect(textOf(adviceFor(sessions(9, { calls: 100 })))).toMatch(/beyond your logs.*"Beyond your logs" marks/);
  });

  it('has rows that add up as they are shown', () => {
    const screen = screenOf(advice());
    const dollars = (pattern) => [...screen.matchAll(pattern)].map(([, text]) => Number(text.replaceAll(',', '')));
    const [[before], [after]] = [/\$([\d,]+) →/g, /→ \$([\d,]+)/g].map(dollars);
    const rows = dollars(/ now \w+ +\$([\d,]+)/g);
    expect([rows.length, rows.reduce((a, b) => a + b)]).toEqual([3, before - after]);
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
    const before = box.json('').recommendations[0].beforeUsd;
    box.write('home/.claude/projects/other/x.jsonl', session('x', { cwd: box.path('other') }));
    expect(box.json('').recommendations[0].overridingProjects).toEqual(['project 1']);
    expect(box.json('--names').recommendations[0]).toMatchObject({
      overridingProjects: [box.path('other')],
      beforeUsd: before,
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
