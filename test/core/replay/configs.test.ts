import { describe, expect, it } from 'vitest';
import { recommend, runScenario, sweep } from '../../../src/index.js';
import { expectTokens, RATES } from '../../support/bills.js';
import { assistant, at, boundary, rollout, session, traceOf } from '../../support/logs.js';
import { answered, asked, exported, longSession } from '../../support/opencode-sessions.js';
import { sandbox } from '../../support/sandbox.js';

const BASE = {
  version: 1,
  prices: RATES,
  cache: { sharedPrefix: 0 },
  compaction: { summary: '2k', instruction: '1k', cachedPrefix: '4k', duration: 60, rediscovery: 'none' },
};

async function bill(files, variant = {}, base = BASE) {
  const on = await traceOf(Array.isArray(files) ? { 's.jsonl': files } : files);
  return (await runScenario({ ...base, variants: [variant] }, { on })).variants[0];
}

/** Calls as their second, and the thousands that they read and wrote. Each has 1k of output. */
const calls = (rows, { writes = 'write1h', name = 's', ...more } = {}) =>
  rows.map(([seconds, read, written]) =>
    assistant(`${name}${seconds}`, { read: read * 1000, [writes]: written * 1000, output: 1000 }, { seconds, ...more }),
  );

describe("Claude Code's idle compaction", () => {
  // Contexts of 20k, 240k and 250k.
  const BEFORE = [
    [0, 0, 20],
    [10, 20, 220],
    [20, 240, 10],
  ];
  const LATER = [...BEFORE, [7220, 0, 260]];
  const exitAfter = (seconds) => ({
    type: 'cost-state',
    sessionId: 's',
    startTime: Date.parse(at(0)),
    totalDuration: (20 + seconds) * 1000,
  });
  const NO_IDLE = { policy: { idle: false } };

  it('is simulated in a pause, while the cache is warm', async () => {
    // The request reads 240 and sends 10 + 1. The landing, 20 + 2.55 + 10, is all written, since the cache expires afterwards.
    const result = await bill(calls(LATER));
    expectTokens(result, { input: 11, read: 260 + 240, write1h: 250 + 32.55, output: 4 + 2 });
    expect(result).toMatchObject({ compactions: 1, waitSeconds: 0 });
    expectTokens(await bill(calls(LATER), NO_IDLE), { read: 260, write1h: 250 + 260, output: 4 });
  });

  it.each([
    ['a headless run', calls(LATER, { entrypoint: 'sdk-cli' }), {}],
    ['a five-minute cache', calls(LATER), { cache: { ttl: '5m' } }],
    ['no window', calls(LATER), { policy: { window: 'none' } }],
    [
      'a context under 200k',
      calls([
        [0, 0, 20],
        [10, 20, 179],
        [7210, 0, 199],
      ]),
      {},
    ],
    ['a pause under 54.5 minutes', [...calls([...BEFORE, [3290, 250, 10]]), exitAfter(3300)], {}],
  ])('leaves alone %s', async (_, records, variant) => expect((await bill(records, variant)).compactions).toBe(0));

  it('is taken out of a history, and the expiry that it avoided comes back', async () => {
    const records = [
      ...calls(BEFORE),
      boundary('idle', 250_000, { seconds: 3350, trigger: 'manual' }),
      { type: 'system', tag: 'compacted_while_away', sessionId: 's' },
      // The summary request renewed the cache, so the person came back to a prefix that was still there.
      ...calls([[5020, 4, 18.55]]),
    ];
    const without = await bill(records, NO_IDLE);
    expectTokens(without, { read: 260, write1h: 250 + 250, output: 4 });
    expect([without.compactions, without.byCause.expiry]).toEqual([0, 5]);
    expectTokens(await bill(records), { input: 11, read: 260 + 240 + 4, write1h: 250 + 18.55, output: 6 });
  });

  it.each([
    ['never closed', calls(BEFORE)],
    ['closed an hour later', [...calls(BEFORE), exitAfter(3600)]],
  ])('follows the last call of a session that was %s', async (_, records) =>
    expectTokens(await bill(records), { input: 11, read: 260 + 240, write1h: 250, output: 3 + 2 }),
  );

  it.each([
    ['closed ten minutes later', [...calls(BEFORE), exitAfter(600)]],
    ['logged by a version that marks no exit', calls(BEFORE, { version: '2.1.300' })],
  ])('does not follow one that was %s', async (_, records) =>
    expectTokens(await bill(records), { read: 260, write1h: 250, output: 3 }),
  );
});

describe('a main thread with two subagents', () => {
  const subagent = (name, type) =>
    calls(
      [
        [1, 0, 10],
        [2, 10, 2],
      ],
      { name, writes: 'write5m', isSidechain: true, agentId: name, attributionAgent: type },
    );
  const FILES = {
    's.jsonl': calls([
      [0, 5, 15],
      [10, 20, 10],
      [20, 30, 10],
    ]),
    's/subagents/agent-a.jsonl': subagent('a', 'general-purpose'),
    's/subagents/agent-b.jsonl': subagent('b', 'Explore'),
  };
  const RECORDED = { read: 55 + 20, write5m: 24, write1h: 35, output: 7 };

  it('costs what was recorded', async () => expectTokens(await bill(FILES), RECORDED));

  it("moves to the subagents' model, Explore apart", async () => {
    const listed = { version: 1 };
    const [before, after] = [await bill(FILES, {}, listed), await bill(FILES, { subagentModel: 'sonnet' }, listed)];
    // One subagent reads 10, writes 12 and outputs 2, at $0.10, $2.50 and $10 less.
    expect(before.usd - after.usd).toBeCloseTo((10 * 0.1 + 12 * 2.5 + 2 * 10) / 1000, 9);
  });

  it('sends every context whole with caching off', async () =>
    expectTokens(await bill(FILES, { cache: { ttl: 'none', sharedPrefix: '5k' } }), { input: 90 + 44, output: 7 }));

  it("changes the subagents' cache alone", async () =>
    expectTokens(await bill(FILES, { cache: { subagentTtl: '1h' } }), { ...RECORDED, write5m: 0, write1h: 59 }));

  it.each([
    // The main thread writes it once and reads it twice, and a subagent does each once.
    ['instructions, which Explore does not get', 'instructionTokens', { read: 2 + 1, write5m: 1, write1h: 1 }],
    ['skills, which every thread gets', 'skillTokens', { read: 2 + 2, write5m: 2, write1h: 1 }],
    ['tools, which another session had cached', 'toolTokens', { read: 3 + 2, write5m: 2, write1h: 0 }],
  ])('pays for 1k of %s', async (_, key, added) => {
    for (const sign of [1, -1]) {
      const changed = Object.entries(added).map(([name, count]) => [name, RECORDED[name] + sign * count]);
      expectTokens(await bill(FILES, { context: { [key]: sign * 1000 } }), {
        ...RECORDED,
        ...Object.fromEntries(changed),
      });
    }
  });
});

it('gives each Codex session the trigger of its own context window', async () => {
  const growing = [0, 1, 2, 3].map((i) => ({ seconds: 10 + i * 10, input: 20_000 + i * 80_000, cached: 0 }));
  const under = (name, day, usable) =>
    JSON.parse(JSON.stringify(rollout(name, growing, { day })).replaceAll('258400', usable));
  // The last call holds 260k, which is past 90% of 272k and well within 90% of 1M.
  const [usual, large] = [under('a', 0, 258_400), under('b', 1, 950_000)];
  const compactions = async (files) => (await bill(files)).compactions;
  expect(await compactions({ 'a.jsonl': usual })).toBe(1);
  expect(await compactions({ 'b.jsonl': large })).toBe(0);
  expect(await compactions({ 'a.jsonl': usual, 'b.jsonl': large })).toBe(1);
});

describe('a model that is newer than the prices', () => {
  const filesOn = (model) =>
    Object.fromEntries([0, 1, 2, 3].map((day) => [`${day}.jsonl`, session(`s${day}`, { model, day: 3 * day })]));
  const [NEW, KNOWN] = ['claude-opus-9', 'claude-opus-5-6'];

  it("gets the window and percentages of its family's newest, and no dollars", async () => {
    const [newer, known] = [await traceOf(filesOn(NEW)), await traceOf(filesOn(KNOWN))];
    const [[plan], [expected]] = [recommend(newer), recommend(known)];
    expect([plan.window, plan.pricedLike]).toEqual([expected.window, KNOWN]);
    expect(plan.savingPercent).toBeCloseTo(expected.savingPercent, 6);
    expect(JSON.stringify(plan)).not.toMatch(/usd\w*":-?(?!0[,}])\d/i);
    const percents = (trace) => sweep(trace).windows.map(({ changePercent }) => changePercent);
    expect(percents(newer)).toEqual(percents(known));
  });

  it.each(['', 'sweep'])('is labelled so by compactsim %s', (command) => {
    const { stdout } = sandbox(filesOn(NEW)).run(`${command} .`);
    expect(stdout).toMatch(/\d%/);
    expect(stdout).toContain(KNOWN);
    expect(stdout).not.toMatch(/\$\d/);
  });
});

it("never lets OpenCode's summary request read the cache, even where an older client's did", async () => {
  const on = await traceOf({
    'old.json': JSON.stringify(
      exported('ses_old', [
        answered(1, { write: 90_000, output: 1000 }),
        asked(30, [{ type: 'compaction', auto: true }]),
        answered(31, { read: 90_000, write: 1500, output: 1000 }, { summary: true }),
        answered(40, { read: 8000, write: 2000, output: 100 }),
      ]),
    ),
    'long.json': JSON.stringify(longSession()),
  });
  const { calibration, windows } = sweep(on, { windows: [100_000] });
  expect(calibration.assumptions.summaryHitShare).toBe(0);
  expect(windows[0].compactions).toBeGreaterThan(0);
  expect(Math.min(...Object.values(windows[0].tokens), ...Object.values(windows[0].byCause))).toBe(0);
});
