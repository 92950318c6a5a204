import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { PROJECT, sandbox } from '../support/sandbox.js';

const built = (name) => import(pathToFileURL(join(PROJECT, 'dist', name)).href);
const [main, core] = [await built('index.js'), await built('core.js')];

const model = 'acme-coder';
// Reads cost $0.40, and writes $5 for five minutes or $8 for an hour.
const models = { [model]: { input: 4, output: 20, limit: 1e6, batch: 0.5 } };
const rowsOf = (length, growth = 3000, start = 0) =>
  Array.from({ length }, (_, i) => ({
    session: 'a',
    model,
    time: new Date(Date.UTC(2026, 11, 1, 0, i)),
    cacheRead: i === 0 ? 0 : start + i * growth,
    cacheWrite5m: i === 0 ? start + growth : growth,
    output: 500,
  }));
const halve = {
  name: 'halve',
  thresholds: () => ({ tokens: 150_000 }),
  edit: ({ tokens }) => ({ tokens: tokens / 2, unchangedTokens: 3000, rediscoveryShare: 0 }),
};

describe.each([
  ['compactsim', main],
  ['compactsim/core', core],
])('%s', (_, api) => {
  const prices = api.pricesFromRates(models);
  const trace = api.traceFromRows(rowsOf(120));
  const choices = { profile: 'anthropic-api', prices };
  const usdOf = (bills) => bills.map(({ usd }) => Number(usd.toFixed(8)));

  it("takes a profile by name, as either entry's object, or as a changed copy", () => {
    const usd = (profile) => api.sweep(trace, { prices, profile, windows: [100_000] }).windows[0].usd;
    for (const { profiles } of [main, core]) expect(usd(profiles['anthropic-api'])).toBe(usd('anthropic-api'));
    const reserving = { ...api.profiles['anthropic-api'], name: 'mine', reserveTokens: 20_000 };
    expect(usd(reserving)).toBe(api.sweep(trace, { ...choices, windows: [80_000] }).windows[0].usd);
  });

  it('replays and sweeps under a TTL', () => {
    // 21.42M read, 360k written and 60k output.
    expect(api.replay(trace, choices).usd).toBeCloseTo(8.568 + 1.8 + 1.2, 9);
    expect(api.replay(trace, { ...choices, ttl: '1h' }).usd).toBeCloseTo(8.568 + 2.88 + 1.2, 9);
    expect(api.sweep(trace, { ...choices, ttl: '1h', windows: [1e6] }).windows[0].usd).toBeCloseTo(12.648, 9);
  });

  it('sweeps with policies', () => {
    const windows = [1e6, 100_000, 200_000];
    const swept = usdOf(api.sweep(trace, { ...choices, windows, policies: [halve] }).windows);
    const each = windows.map((window) =>
      api.replay(trace, { ...choices, policies: [halve, api.summarise({ window })] }),
    );
    expect(swept).toEqual(usdOf(each));
    expect(swept[0]).toBeLessThan(11);
  });

  it('evaluates windows in any order', () => {
    const work = api.calibrateWork(trace, choices);
    const windows = [300_000, 60_000, 1e6, 100_000, 60_000];
    const each = windows.map((window) => api.replay(trace, { ...choices, policies: [api.summarise({ window })] }));
    const { bills, usd } = api.evaluate(work, {}, { windows });
    expect(usdOf(bills)).toEqual(usdOf(each));
    expect(Array.from(usd.likely, (one) => Number(one.toFixed(8)))).toEqual(usdOf(each));
  });

  const work = () => api.calibrateWork(trace, choices);
  const usage = { input_tokens: 1, output_tokens: 1 };
  const row = (more) => api.traceFromRows([{ session: 'a', model, ...more }]);
  it.each([
    [/options\.window is not known\. Did you mean "windows"/, () => api.sweep(trace, { ...choices, window: 1e5 })],
    [/windows\[0\] is "200k"/, () => api.sweep(trace, { ...choices, windows: ['200k'] })],
    [/windows is 100000, and must be a list/, () => api.sweep(trace, { ...choices, windows: 1e5 })],
    [/Did you mean "codex"/, () => api.sweep(trace, { prices, profile: 'codx' })],
    [/profile is an object/, () => api.sweep(trace, { prices, profile: { name: 'mine' } })],
    [/prices is an object/, () => api.sweep(trace, { ...choices, prices: models })],
    [/other has no price/, () => api.sweep(trace, { ...choices, model: 'other' })],
    [/trace is an object/, () => api.sweep(Promise.resolve(trace), choices)],
    [/options is null/, () => api.replay(trace, null)],
    [/options\.windows is not known/, () => api.replay(trace, { ...choices, windows: [1e5] })],
    [/ttl is "2h"/, () => api.replay(trace, { ...choices, ttl: '2h' })],
    [
      /policies\[0\] is an object/,
      () => api.replay(trace, { ...choices, policies: [{ ...halve, thresholds: undefined }] }),
    ],
    [/rediscovery\.calls is missing/, () => api.calibrateWork(trace, { ...choices, rediscovery: { tokens: 1 } })],
    [/options\.ttl is not known/, () => api.calibrateWork(trace, { ...choices, ttl: '1h' })],
    [/work is an object/, () => api.evaluate(trace)],
    [/config\.window is NaN/, () => api.evaluate(work(), { window: Number.NaN })],
    [/config\.idle does nothing/, () => api.evaluate(work(), { idle: 1e5 })],
    [/windows\[0\] is "auto"/, () => api.evaluate(work(), {}, { windows: ['auto'] })],
    [/either a window or a trigger/, () => api.summarise({ window: 1e5, trigger: 1e5 })],
    [/Did you mean "cacheRead"/, () => api.pricesFromRates({ [model]: { ...models[model], cache_read: 1 } })],
    [/Did you mean "pauseSeconds"/, () => api.shouldCompact({ model, usage, prices, pauseSecs: 1 })],
    [/usage is missing/, () => api.shouldCompact({ model, prices })],
    [/rows is an object/, () => api.traceFromRows({})],
    [/rows\[0\]\.input is not known/, () => row({ usage, input: 1 })],
    [/no count of input or output/, () => row({ usage: { output_tokens: 1 } })],
    [/whole numbers/, () => row({ usage: { ...usage, input_tokens: -1 } })],
    [/not known: usage\.cache_thing/, () => row({ usage: { ...usage, cache_thing: 5 } })],
    [/Add inputIncludesCache/, () => row({ usage: { inputTokens: 9, outputTokens: 1, cachedInputTokens: 5 } })],
  ])('refuses what it cannot honour: %s', (message, call) => {
    expect(call).toThrow(message);
    for (const { InputError } of [main, core]) expect(call).toThrow(InputError);
  });

  it.each([
    // 1k input, 100k read, 10k written for an hour and 2k output.
    [
      0.164,
      {
        input_tokens: 1000,
        cache_read_input_tokens: 1e5,
        cache_creation_input_tokens: 1e4,
        cache_creation: { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: 1e4 },
        output_tokens: 2000,
        server_tool_use: null,
      },
    ],
    // 1k input, 100k read and 2k output, in OpenAI's two shapes.
    [
      0.084,
      {
        input_tokens: 101_000,
        input_tokens_details: { cached_tokens: 1e5 },
        output_tokens: 2000,
        output_tokens_details: { reasoning_tokens: 900 },
      },
    ],
    [0.084, { prompt_tokens: 101_000, prompt_tokens_details: { cached_tokens: 1e5 }, completion_tokens: 2000 }],
    [0.022, { input_tokens: 1000, output_tokens: 2000, service_tier: 'batch' }],
    // A compaction by the API, of 100k input and 3k output, is billed on top.
    [
      0.504,
      {
        input_tokens: 1000,
        output_tokens: 2000,
        iterations: [
          { type: 'compaction', input_tokens: 1e5, output_tokens: 3000 },
          { type: 'message', input_tokens: 1000, output_tokens: 2000 },
        ],
      },
    ],
  ])('bills a usage object $%d, as it does in a file', async (usd, usage) => {
    const call = { session: 'a', model, time: new Date(Date.UTC(2026, 11, 1)), usage };
    const file = await main.readTraces([sandbox({ 'a.jsonl': `${JSON.stringify(call)}\n` }).path('a.jsonl')]);
    for (const one of [api.traceFromRows([call]), file])
      expect(main.audit(one, { prices }).recorded.usd).toBeCloseTo(usd, 9);
  });

  describe('shouldCompact', () => {
    const known = { model, prices, prefixTokens: 10_000, rediscovery: { tokens: 0, calls: 0 } };
    const usageAt = (tokens) => ({ input_tokens: 0, cache_read_input_tokens: tokens, output_tokens: 1000 });
    const at = (tokens, more) => api.shouldCompact({ ...known, usage: usageAt(tokens), ...more });
    const near = (usd) => expect.closeTo(usd, 9);
    // The summary reads 200k, sends 1,200 more and writes 3,900.
    const summaryUsd = 0.08 + 0.0048 + 0.078;

    it('compacts a large context, unless the conversation ends first', () => {
      // Kept: 200k read and 1k written. Compacted: 10k read and 3,900 written. Each later call reads 187,100 less.
      expect(at(200_000)).toEqual({
        compact: true,
        paybackCalls: Math.ceil(0.1013 / 0.07484),
        contextTokens: 201_000,
        keepUsd: near(0.085),
        compactUsd: near(summaryUsd + 0.004 + 0.0195),
      });
      expect([2, 3].map((callsLeft) => at(200_000, { callsLeft }).compact)).toEqual([false, true]);
    });

    it('pays back at once before a pause that outlasts the cache', () => {
      // Kept: 201k written. Compacted: 13,900 written.
      expect(at(200_000, { pauseSeconds: 600, callsLeft: 1 })).toMatchObject({
        compact: true,
        paybackCalls: 0,
        keepUsd: near(1.005),
        compactUsd: near(summaryUsd + 0.0695),
      });
      expect(at(200_000, { pauseSeconds: 600, ttl: '1h' })).toMatchObject({ paybackCalls: 2, keepUsd: near(0.088) });
    });

    it('keeps a small context', () => {
      // $0.1013 over 17,100 fewer reads is 15 calls, and the context grows back in 12.
      expect(at(30_000)).toMatchObject({ compact: false, paybackCalls: 15 });
      expect(at(11_000)).toMatchObject({ compact: false, paybackCalls: undefined });
    });

    it('bills all as input for an agent that does not cache', () => {
      const decision = at(0, { usage: { input_tokens: 200_000, output_tokens: 1000 } });
      expect(decision).toMatchObject({ keepUsd: near(0.804), compactUsd: near(0.8048 + 0.078 + 0.0556) });
    });

    it("compacts near the model's limit, whatever it costs", () =>
      expect([850_000, 950_000].map((tokens) => at(tokens, { callsLeft: 1 }).compact)).toEqual([false, true]));

    it.each([1000, 3000, 8000])('is within 2%% of the best window for steady growth of %d', (growthTokens) => {
      const rediscovery = { tokens: 14_000, calls: 3 };
      const steady = api.calibrateWork(api.traceFromRows(rowsOf(2000, growthTokens, 10_000)), {
        ...choices,
        rediscovery,
      });
      const windows = Array.from({ length: 60 }, (_, i) => 45_000 + 5000 * i);
      const first = windows.findIndex((tokens) => at(tokens, { growthTokens, rediscovery }).compact);
      const usd = usdOf(api.evaluate(steady, {}, { windows }).bills);
      expect(usd[first] / Math.min(...usd)).toBeLessThan(1.02);
    });
  });
});

describe('the two entries', () => {
  const trace = main.traceFromRows(rowsOf(120));
  const prices = new main.PriceList({ models });

  it('share one InputError, and the main one has all that core has', () => {
    expect(main.InputError).toBe(core.InputError);
    expect(Object.keys(main)).toEqual(expect.arrayContaining(Object.keys(core)));
  });

  it("recommend takes core's profile", () =>
    expect(main.recommend(trace, { prices, profile: core.profiles['gemini-cli'] })[0].profile).toBe('gemini-cli'));

  it.each([
    [/options\.policies is not known/, () => main.recommend(trace, { policies: [halve] })],
    [/options\.policies is not known/, () => main.audit(trace, { policies: [halve] })],
    [/current is "200k"/, () => main.recommend(trace, { current: '200k' })],
    [/billing is "max"/, () => main.recommend(trace, { billing: 'max' })],
    [/changed profile/, () => main.recommend(trace, { profile: { ...core.profiles.codex, reserveTokens: 1 } })],
    [/by is "week"/, () => main.audit(trace, { by: 'week' })],
    [/Did you mean "discount"/, () => new main.PriceList({ discont: 0.2 })],
    [/paths is "logs", and must be a list/, () => main.readTraces('logs')],
    [/options\.since is not known/, () => main.readTraces(['logs'], { since: '2027' })],
    [/options\.set is "a=1"/, () => main.runScenario('cache-ttl', { set: 'a=1' })],
    [/takes no options/, () => main.demoTrace({ seed: 1 })],
    [/options\.prices is missing/, () => core.sweep(trace, { profile: 'codex' })],
    [/options\.profile is missing/, () => core.replay(trace)],
    [
      /no TTL to choose/,
      () => main.shouldCompact({ model: 'gpt-5.5', ttl: '1h', usage: { input_tokens: 1, output_tokens: 1 } }),
    ],
  ])('refuse what they cannot honour: %s', (message, call) => expect((async () => call())()).rejects.toThrow(message));
});
