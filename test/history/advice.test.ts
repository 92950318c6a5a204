import { spawnSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import { planOf } from '../../src/core/plan/recommendation.js';
import { advise } from '../../src/history/recommend.js';
import { audit, recommend, runScenario } from '../../src/index.js';
import { recommendReport } from '../../src/report/plan/report.js';
import { savingText } from '../../src/report/plan/sentences.js';
import { writeTerminal } from '../../src/report/writers/terminal.js';
import { assistant, history, session, traceOf } from '../support/logs.js';
import { CLI, sandbox } from '../support/sandbox.js';
import { HAIKU, LOG, OPUS, PRICES, SONNET, sessions, settingsOf, thread, traceFrom } from '../support/work.js';

function adviceFor(threads, { settings, ...options } = {}) {
  const machine = settings && { of: () => settingsOf(settings) };
  return advise(traceFrom(threads), { prices: PRICES, billing: 'api', ...options }, machine).map(
    (one) => one.recommendation,
  );
}
const screenOf = (recommendations, options) =>
  writeTerminal(recommendReport({ recommendations, rollouts: [] }, { applying: 'plainly', words: [], ...options }), {
    colour: false,
  });
/** The report as one line, since sentences wrap. */
const textOf = (recommendations, options) => screenOf(recommendations, options).replace(/\s+/g, ' ');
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
});

const CODEX = { ...LOG, name: 'codex', client: 'codex' };
const CLOSED = { version: '2.1.358' };
const daily = (days, more) => sessions(days, (i) => ({ calls: 100, info: CLOSED, ...more?.(i) }));
/** What one of those sessions costs on Opus: it writes 218k, reads 99 contexts that average 118k, and gives 10k. */
const DAILY_USD = 4.36 + 11.682 + 0.5;

describe('the period', () => {
  it.each([
    ['is the last 30 days', daily(40), '2026-11-11', 30],
    ['is all of a shorter history', daily(10), '2026-11-01', 10],
    ['grows until it holds 2,000 calls', daily(60, () => ({ calls: 50 })), '2026-11-21', 40],
    ['stops growing at 90 days', daily(100, () => ({ calls: 10 })), '2026-11-11', 90],
    ['starts on a day with work', [...daily(8), ...daily(24, (i) => ({ day: 14 + i }))], '2026-11-15', 24],
  ])('%s', (_, threads, from, days) => {
    const [{ period, monthlyShare }] = adviceFor(threads, { levers: [] });
    expect([period.from, period.days, monthlyShare]).toEqual([from, days, 30 / days]);
  });

  it.each([
    ['an old log', { day: -400, session: 50 }],
    ['a log from the future', { day: 400, session: 50 }],
    ["an old subagent's file", { day: -40, session: 50, kind: 'subagent', calls: 40 }],
  ])('is not moved by %s', (_, stray) => {
    const [[alone], [beside]] = [[], [thread({ calls: 2, ...stray })]].map((more) => adviceFor([...usual(), ...more]));
    expect([beside.period, beside.beforeUsd]).toEqual([alone.period, alone.beforeUsd]);
  });

  it('is billed as it was paid, subagents with no parent included', () => {
    const orphans = daily(40, (i) => ({ kind: 'subagent', session: 100 + i }));
    const [{ paidUsd, beforeUsd }] = adviceFor([...daily(40), ...orphans], { levers: [] });
    expect([paidUsd, beforeUsd]).toEqual([expect.closeTo(60 * DAILY_USD, 6), expect.closeTo(60 * DAILY_USD, 6)]);
  });

  it('is shared by all clients, and one with no work in it gets a plan only when it is named', () => {
    const threads = () => [...daily(9, (i) => ({ log: CODEX, model: 'gpt-5.5', ttl: 0, day: i - 60 })), ...daily(25)];
    expect(adviceFor(threads()).map(({ profile }) => profile)).toEqual(['claude-code']);
    expect(adviceFor(threads(), { profile: 'codex' })).toMatchObject([{ profile: 'codex', period: { days: 9 } }]);
  });

  it('is all that --since and --until leave, and matches the audit and a scenario with no keys', () => {
    const box = sandbox({ ...history(40, { calls: 130, window: 200_000 }), 'same.yaml': 'version: 1\n' });
    for (const [dates, days] of [
      ['', 30],
      ['--since 2026-12-03', 38],
    ]) {
      const [{ period, paidUsd, beforeUsd }] = box.json(dates).recommendations;
      const { recorded, estimated } = box.json(`audit --since ${period.from} --until ${period.to}`);
      const [scenario] = box.json(`run same.yaml ${dates} --on`).scenarios;
      expect([period.days, scenario.period]).toEqual([days, period]);
      expect(paidUsd).toBeCloseTo(recorded.usd + estimated.usd, 9);
      expect(scenario.variants[0].usd).toBeCloseTo(beforeUsd, 9);
    }
  });

  it('gives a gate its month, and leaves its cost whole', () => {
    const scenario = 'version: 1\nworkload: { traces: [home] }\n';
    const box = sandbox({ ...history(40, { calls: 100 }), 'gate.yaml': scenario });
    const [{ usd, usdPerMonth }] = box.json('run gate.yaml').scenarios[0].variants;
    expect([usdPerMonth, usd]).toEqual([
      expect.closeTo(box.json('').recommendations[0].beforeUsd, 9),
      expect.closeTo(usdPerMonth / 0.75, 9),
    ]);
  });
});

describe('a team', () => {
  const of = (person, first, days, more) =>
    daily(days, (i) => ({ day: first + i, session: 100 * person.length + i, info: { ...CLOSED, person }, ...more }));
  const team = () => [...of('stays', 0, 60), ...of('left', 0, 25), ...of('joined', 59, 1, { calls: 9 })];

  it('shares one period, in which a leaver costs nothing and a new hire counts', () => {
    const [advice] = adviceFor(team());
    expect(advice.evidence.people.each.map(({ person }) => person)).toEqual(['stays', 'joined']);
    expect(advice.beforeUsd).toBeCloseTo(30 * DAILY_USD + (0.72 + 0.216 + 0.045), 6);
    expect(textOf([advice])).toContain('The logs of left end before these days, and are left out');
  });

  it('costs in a scenario with no keys what it does in the plan, each from their window', async () => {
    const on = traceFrom([...of('a', 0, 5, { window: 150_000 }), ...of('bb', 0, 5, { window: 200_000 })]);
    const { variants } = await runScenario({ version: 1 }, { on });
    expect(variants[0].usd).toBeCloseTo(recommend(on)[0].beforeUsd, 9);
  });

  it('is not made of one person and work that names nobody', () => {
    const [advice] = adviceFor([...of('a', 0, 5), ...daily(5, (i) => ({ day: 5 + i }))]);
    expect([advice.evidence.people, advice.period.days]).toEqual([undefined, 10]);
  });
});

describe('the headline', () => {
  it('leaves work on the model that did it, unless --model moves it', () => {
    const threads = [
      ...sessions(2, { calls: 60, model: SONNET }),
      ...sessions(2, { calls: 60, model: HAIKU, kind: 'subagent' }),
    ];
    // Each thread would cost $7.662 on Opus.
    expect(textOf(adviceFor(threads, { billing: 'api' }))).toMatch(/2 Nov 2026 costs \$9\.19\. With/);
    expect(textOf(adviceFor(threads, { billing: 'api', model: OPUS }))).toContain(
      'costs $16.86. With this plan it costs $14.58, which is 14% less. You paid $9.19, on the models that really did the work.',
    );
  });

  const changing = () =>
    daily(20, (day) => ({ calls: 200, window: 400_000, model: day < 12 ? SONNET : day < 19 ? OPUS : HAIKU }));

  it('is for the model with the most spend, and has a row for each other with 15%', () => {
    const [first, second, ...others] = adviceFor(changing(), { billing: 'api' });
    expect([first.model, second.model, others]).toEqual([OPUS, SONNET, []]);
    expect(first.changes.map(({ lever, model }) => model ?? lever)).toEqual([OPUS, SONNET, 'ttl']);
    expect([second.changes, second.window]).toEqual([[first.changes[1]], first.changes[1].to]);
    expect(second.beforeUsd / first.beforeUsd).toBeCloseTo(6 / 13.1, 6);
    expect([planOf(first), planOf(second)]).toEqual([{ window: first.window, ttl: '5m' }, { window: second.window }]);
  });

  it('moves work to the model in the settings only from a model that is no longer used', () => {
    const [plain] = adviceFor(changing());
    const advice = adviceFor(changing(), { settings: { model: OPUS } });
    expect(advice.map(({ model }) => model)).toEqual([OPUS]);
    expect(advice[0].beforeUsd / plain.beforeUsd).toBeCloseTo(19.1 / 13.1, 2);
    expect(textOf(advice)).toContain('You no longer use Sonnet 5.6, so that work is priced on Opus 5.6.');
    expect(adviceFor(daily(9), { settings: { model: OPUS } })[0].leftModels).toEqual([]);
  });

  it('chooses one window on all the work where the client has one for all models', () => {
    const threads = daily(9, (i) => ({ log: CODEX, ttl: 0, model: i % 2 ? 'gpt-5.5' : 'gpt-5.4' }));
    expect(adviceFor(threads)).toMatchObject([{ action: 'set', changes: [{ lever: 'window', model: undefined }] }]);
  });

  it('is for the client with most of the spend, however little the other saves or calls', () => {
    const small = daily(30, (i) => ({
      calls: 99,
      growth: 10,
      prefix: 900,
      session: i - 40,
      model: 'gpt-5.5',
      ttl: 0,
      log: CODEX,
    }));
    const advice = adviceFor([...small, ...usual()]);
    expect(advice.map(({ profile }) => profile)).toEqual(['claude-code', 'codex']);
    expect(screenOf(advice)).toMatch(/^Codex: Keep 244.8k\n {2}It costs \$[\d.]+ in these days\.$/m);
  });

  it('gives --current to the main client', () => {
    const threads = [
      ...daily(9, (i) => ({ log: CODEX, ttl: 0, model: 'gpt-5.5', session: 20 + i })),
      thread({ calls: 60 }),
    ];
    expect(adviceFor(threads, { current: 80_000 }).map(({ current }) => current)).toEqual([80_000, 400_000]);
  });

  it('does not say keep of a window that it was not asked about', () => {
    const text = textOf(adviceFor(usual(), { levers: ['instructions'] }), { isExplained: true });
    expect(text).toMatch(/^Nothing to apply .* saves \d+% more than 400k in this period. The window was not among/);
  });

  it('offers a window that saves nothing as a cap, which --apply does not write', () => {
    const box = sandbox(history(9, { calls: 20, ttl: 300 }));
    expect(box.run('').stdout).toMatch(/^Keep 400k.*Optional, and no dearer so far: \/autocompact \d+k/s);
    expect(box.run('--apply').stderr).toContain('Nothing to change');
  });
});

describe('the first screen', () => {
  const pausing = (step) => (step % 23 === 22 ? 7200 : step % 7 === 6 ? 600 : 10);
  const loaded = { 'skill:a': 9000, 'mcp:b': 9000, instructions: 9000 };
  const busy = () => [
    ...usual((i) => ({
      gap: i % 2 ? pausing : (step) => Math.min(600, pausing(step)),
      prefix: 60_000,
      info: { ...CLOSED, loaded },
    })),
    ...sessions(9, { kind: 'subagent', calls: 40, ttl: 300, gap: 600 }),
  ];
  const linesOf = (...args) =>
    screenOf(...args)
      .trimEnd()
      .split('\n');

  it('fits 24 lines of 80 columns with no jargon, and drops options from the last', () => {
    const advice = adviceFor(busy(), { billing: 'api' });
    const lines = linesOf(advice);
    expect([lines.length, lines.filter((line) => line.length > 80)]).toEqual([24, []]);
    expect(lines.join()).not.toMatch(/thrash|expiry|extrapolated|landing|lever|floor|placebo/i);
    const isShown = (screen) => advice[0].options.map(({ text }) => screen.includes(text));
    expect(isShown(lines.join())).toEqual([true, false, false, false, false]);
    expect(isShown(screenOf(advice, { isExplained: true }))).not.toContain(false);
  });

  it('still fits beside three other clients', () => {
    const others = ['codex', 'pi', 'opencode'].flatMap((client, n) =>
      daily(3, (i) => ({ log: { ...LOG, client }, session: 20 + 10 * n + i })),
    );
    const lines = linesOf(adviceFor([...busy(), ...others], { billing: 'api' }));
    expect([lines.length <= 24, lines.filter((line) => /^(Codex|pi|OpenCode):/.test(line)).length]).toEqual([true, 3]);
  });

  it('has rows that add up as they are shown', () => {
    const screen = screenOf(adviceFor(busy(), { billing: 'api' }));
    const dollars = (pattern) => [...screen.matchAll(pattern)].map(([, text]) => Number(text.replaceAll(',', '')));
    const [before, after] = dollars(/(?:2026|it) costs \$(\d[\d,]*\d)/g);
    const rows = dollars(/\d[km] +\$([\d,]+)/g);
    expect([rows.length, rows.reduce((a, b) => a + b)]).toEqual([3, before - after]);
  });

  it('says so when the interval takes in a loss', () => {
    expect(savingText(5.6, [-1, 10])).toBe('5.6% less, and could be between 1% more and 10% less');
    expect(savingText(13, [11, 15])).toBe('13% less (11% to 15%)');
  });

  it.runIf(process.platform !== 'win32')('prints commands that work as they stand, however long', () => {
    const folder = `my logs/${'long-name-'.repeat(9)}`;
    for (const name of [folder, folder.replace(' ', '-')]) {
      const box = sandbox({ [`${name}/a.jsonl`]: session('a', { window: 400_000, calls: 900 }) });
      const { stdout } = box.run([name, '--billing', 'api', '--format', 'table']);
      const [, command] = /To make these changes:\s+(.*?)\nTo take/s.exec(stdout);
      const script = `compactsim() { '${process.execPath}' '${CLI}' "$@"; }\n${command}`;
      expect(spawnSync('sh', ['-c', script], { cwd: box.dir, env: box.env }).status).toBe(0);
      expect(JSON.parse(box.read('home/.claude/settings.json')).promptCacheTtl).toBe('5m');
    }
  });

  it('keeps names and outside paths out of a command in a pipe', () => {
    const box = sandbox(history(3, { window: 400_000 }));
    expect(box.run('--project /work/app').stdout).toContain('add --apply --scope user to the command that gave this');
    expect(box.run('--project /work/app --names').stdout).toContain('compactsim --project /work/app --apply');
  });

  it('is marked in a sweep, which says why its cheapest row can differ', () => {
    const box = sandbox(history(3, { calls: 20 }));
    expect(box.run('sweep').stdout).toMatch(/400k .* advised, now.*The advice can differ from the cheapest row/s);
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

  it('names a project that overrides it, and keeps that project at its window', () => {
    const box = sandbox({ ...history(3), 'other/.claude/settings.json': '{"autoCompactWindow":900000}' });
    const [before] = box.json('--levers window').recommendations;
    box.write('home/.claude/projects/other/x.jsonl', session('x', { cwd: box.path('other') }));
    expect(box.json('').recommendations[0].overridingProjects).toEqual(['project 1']);
    const [after] = box.json('--names --levers window').recommendations;
    expect(after.overridingProjects).toEqual([box.path('other')]);
    expect(after.savingUsd).toBeCloseTo(before.savingUsd, 1);
    expect(after.paidUsd - before.paidUsd).toBeCloseTo(box.json('audit --project other').recorded.usd, 9);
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
});
