import { describe, expect, it } from 'vitest';
import { runScenario } from '../../../src/index.js';
import { expectTokens, RATES } from '../../support/bills.js';

const BASE = {
  version: 1,
  prices: RATES,
  // Contexts of 10k, 20k, 30k and 40k. Each step adds the last 1k of output and a 9k tool result.
  workload: { calls: 4, start: '10k', growth: '10k', output: '1k', gap: 10, turn: 100 },
  cache: { ttl: '5m' },
  compaction: { summary: '2k', instruction: '1k', cachedPrefix: '4k', duration: 60, rediscovery: 'none' },
  profile: 'anthropic-api',
};

async function bill(variant) {
  return (await runScenario({ ...BASE, variants: [variant] })).variants[0];
}

async function expectBill(variant, thousands, more = {}) {
  const result = await bill(variant);
  expectTokens(result, thousands);
  expect(result).toMatchObject(more);
  return result;
}

const REDISCOVERY = { rediscovery: { tokens: '6k', calls: 2 } };

describe('the cache', () => {
  it('reads the last context and writes the growth', () =>
    expectBill({ policy: 'keep' }, { read: 10 + 20 + 30, write5m: 40, output: 4 }));

  it('rewrites everything after the TTL, but not at it', async () => {
    await expectBill({ workload: { gap: 301 } }, { write5m: 100, output: 4 }, { byCause: { expiry: 0.75 } });
    await expectBill({ workload: { gap: 300 } }, { read: 60, write5m: 40, output: 4 });
    await expectBill({ workload: { gap: 301 }, cache: { ttl: '1h' } }, { read: 60, write1h: 40, output: 4 });
  });

  it('charges a miss rate as its expected cost, less the shared prefix', () =>
    // A tenth of (10 − 5) + (20 − 5) + (30 − 5) moves from reads to writes.
    expectBill({ cache: { missRate: '10%', sharedPrefix: '5k' } }, { read: 55.5, write5m: 44.5, output: 4 }));

  it('fades with the gap and bills writes as input', () =>
    expectBill({ cache: { ttl: 'fading' }, workload: { gap: '2 min' } }, { read: 48, input: 52, output: 4 }));

  it('can be off', () => expectBill({ cache: { ttl: 'none' } }, { input: 100, output: 4 }));

  it('gives $44.6875 and $5.8555 for ten-minute gaps', async () => {
    const own = {
      prices: { input: 5, output: 25, cacheRead: '0.1x', cacheWrite5m: '1.25x', cacheWrite1h: '2x' },
      workload: { calls: 100, start: '20k', growth: '1k', output: 500, gap: '10 min' },
      profile: 'claude-code',
      compaction: null,
    };
    expect((await bill({ ...own, policy: { window: '1M' } })).usd).toBeCloseTo(44.6875, 9);
    expect((await bill({ ...own, policy: { window: 'best' }, cache: { ttl: '1h' } })).usd).toBeCloseTo(5.8555, 9);
  });
});

describe('keep everything', () => {
  it('is infeasible past the limit', async () => {
    expect(await bill({ policy: 'keep', prices: { limit: '40k' } })).toMatchObject({ feasible: true });
    expect(await bill({ policy: 'keep', prices: { limit: 39_999 } })).toMatchObject({
      feasible: false,
      problem: 'overflows',
    });
  });
});

describe('summarise', () => {
  // Calls 1 to 3 read 30 and write 30. Call 4 would hold 40k, so it compacts first.
  const policy = { trigger: '40k' };

  it('pays a warm request, and rewrites all but the cached prefix', () =>
    // The request reads 30 and sends 10 + 1. The landing is 10 + 2, of which 4 is cached.
    expectBill(
      { policy },
      { input: 11, read: 30 + 30 + 4, write5m: 30 + 8, output: 4 + 2 },
      { compactions: 1, waitSeconds: 60 },
    ));

  it('pays a 5m write for a cold request, even with the 1h cache', () =>
    expectBill(
      { policy, workload: { gap: '2 h' }, cache: { ttl: '1h' } },
      { write5m: 41, read: 4, write1h: 60 + 8, output: 6 },
    ));

  it('adds re-discovery calls, whose tokens stay', () =>
    // Two more calls read 12 and 15, and write 6. A fifth call reads 18.
    expectBill(
      { policy, compaction: REDISCOVERY, workload: { calls: 5 } },
      { input: 11, read: 64 + 27 + 18, write5m: 38 + 6 + 10, output: 7 + 2 },
    ));

  it('keeps a tail out of the summary', () =>
    // Half of the 30k conversation stays: the request holds 25, and the landing 27.
    expectBill({ policy, compaction: { keep: '50%' } }, { input: 1, read: 30 + 25 + 4, write5m: 30 + 23, output: 6 }));

  it('bills a cheaper summary model for the whole history, uncached', async () => {
    const { byCause } = await bill({ policy, compaction: { model: 'claude-haiku-4-5' } });
    expect(byCause.summaries).toBeCloseTo(0.041 + 0.01, 9);
  });

  it("fires 33k below Claude Code's window, and keeps the last round whole", async () => {
    const own = { profile: 'claude-code', workload: { start: '37k' } };
    // Contexts of 37, 47 and 57; 67 fires. The request reads 47 and sends 10 + 1. The landing is 37 + 2.55 + 10.
    await expectBill(
      { ...own, policy: { window: '100k' } },
      { input: 11, read: 84 + 47 + 4, write5m: 57 + 45.55, output: 6 },
      { trigger: 67_000 },
    );
    expect((await bill({ ...own, policy: { window: 100_001 } })).compactions).toBe(0);
  });

  it('is marked when it thrashes', async () => {
    expect(await bill({ policy: { trigger: '15k' }, workload: { calls: 9 } })).toMatchObject({
      feasible: false,
      problem: 'thrashes',
    });
  });

  it('itemises a penalty and the wait', async () => {
    const { usd, byCause } = await bill({
      policy,
      costs: { perCompaction: 1, tokensPerCompaction: '100k', perHourWaiting: 30 },
    });
    expect([byCause.penalty, byCause.waiting]).toEqual([2, 0.5]);
    expect(usd).toBeCloseTo((await bill({ policy })).usd + 2.5, 9);
  });
});

describe('between turns', () => {
  // The first turn ends after call 3, at 30k, and the person is away for ten minutes.
  const workload = { turn: 3, turnGap: '10 min' };

  it('compacts as the turn ends, while the cache is warm', () =>
    // The request reads 30. The 22k landing is written whole, since the cache expires afterwards.
    expectBill(
      { workload, policy: { window: '50k', turnEnd: '60%' } },
      { input: 1, read: 60, write5m: 30 + 22, output: 6 },
      { compactions: 1 },
    ));

  it('leaves a smaller context alone', async () => {
    expect((await bill({ workload, policy: { turnEnd: 40_001 } })).compactions).toBe(0);
  });

  it('compacts after the last call too, and bills only the request', () =>
    // Call 4 finds the cache expired. The request then reads its 40.
    expectBill(
      { workload, policy: { turnEnd: 30_001 } },
      { input: 1, read: 30 + 40, write5m: 30 + 40, output: 6 },
      { compactions: 1 },
    ));

  it('compacts when idle, just before the expiry, and nobody waits', () =>
    // At 270 s of a 400 s pause, so the 4k prefix is still cached on return.
    expectBill(
      { workload: { turn: 3, turnGap: 400 }, policy: { idle: { above: '30k' } } },
      { input: 1, read: 64, write5m: 30 + 18, output: 6 },
      { waitSeconds: 0 },
    ));

  it('keeps the cache warm with a read every 270 s, for as many as it may make', async () => {
    // Two reads of 30, with a token of output each, carry it to 540 s.
    await expectBill({ workload, policy: { keepWarm: { pings: 9 } } }, { read: 60 + 60, write5m: 40, output: 4.002 });
    // One is not enough, and is paid for all the same.
    await expectBill({ workload, policy: { keepWarm: { pings: 1 } } }, { read: 30 + 30, write5m: 70, output: 4.001 });
    await expectBill({ workload, policy: { keepWarm: true }, cache: { ttl: 'none' } }, { input: 100, output: 4 });
  });

  it('clears before a break that the cache would not outlast', async () => {
    const clearOnBreak = { above: '30k', file: '3k' };
    // Writing the file reads 30. The new session writes all of 10 + 3 + 10, and one more call reads it.
    await expectBill(
      { workload, policy: { clearOnBreak } },
      { read: 30 + 30 + 23, write5m: 30 + 23, output: 4 + 3 + 1 },
      { waitSeconds: 0 },
    );
    await expectBill(
      { workload, policy: { clearOnBreak: { above: '30k', file: 0 } } },
      { read: 30, write5m: 50, output: 4 },
    );
    await expectBill(
      { workload: { turn: 3, turnGap: 300 }, policy: { clearOnBreak } },
      { read: 60, write5m: 40, output: 4 },
    );
  });

  it('writes a handoff file, clears, and reads it back', () =>
    // Writing reads 30 and outputs 3. The new session holds 10 + 3 + 10, which one more call reads.
    expectBill(
      { workload: { turn: 3 }, policy: { handoff: { above: '30k', file: '3k' } } },
      { read: 30 + 30 + 4 + 23, write5m: 30 + 19, output: 4 + 3 + 1 },
    ));
});

describe('other policies', () => {
  it('re-attaches pinned instructions after a summary', () =>
    expectBill({ policy: { trigger: '40k', pinned: '3k' } }, { input: 11, read: 64, write5m: 38 + 3, output: 6 }));

  it('clears old tool results, and breaks the cache from the first', async () => {
    const policy = { clearToolResults: { above: '40k', keep: 1 } };
    // Two 9k results go, leaving 22. The first began at 11k.
    await expectBill({ policy }, { read: 30 + 11, write5m: 30 + 11, output: 4 }, { edits: 1, compactions: 0 });
    // That is 18 of the 30k conversation, so it pays 60% of 5k.
    await expectBill(
      { policy, compaction: { rediscovery: { tokens: '5k' } } },
      { read: 41, write5m: 41 + 3, output: 4 },
    );
  });

  it('offloads large results, and reads a share back with one more call', () =>
    // Each step adds 1 + 0.5, then 0.1 + 1.8: contexts of 10, 11.5, 13.4, 14.9, 16.8, 18.3 and 20.2.
    expectBill(
      { policy: { offload: { above: '5k', preview: 500, readBack: '20%' } } },
      { read: 84.9, write5m: 20.2, output: 4.3 },
    ));

  it('delegates to a subagent with its own context and TTL', () =>
    // The subagent's contexts are 5, 15, 25 and 35. The main thread gains a 0.3 brief, a 2 report and a tenth of 27.
    expectBill(
      { cache: { ttl: '1h' }, policy: { delegate: { share: '100%', start: '5k', report: '2k', readBack: '10%' } } },
      { read: 10 + 45, write1h: 15, write5m: 35, output: 2 + 0.3 + 2 + 2 },
    ));

  it('bounds the context, and never caches the passages', () =>
    // Call 4 keeps half of the 30k conversation, and only the 10k prefix is still cached.
    expectBill(
      { policy: { retrieval: { bound: '40k', passages: '2k' } } },
      { input: 8, read: 30 + 10, write5m: 30 + 15, output: 4 },
      { edits: 1 },
    ));

  it.each([
    { trigger: '40k' },
    { turnEnd: '20k' },
    { idle: { after: 5, above: 0 } },
    { handoff: { above: '20k' } },
    { clearOnBreak: { after: 5, above: 0 } },
    { clearToolResults: { above: '30k', keep: 0 } },
    { retrieval: { bound: '30k' } },
  ])('%o pays re-discovery by default', async (policy) =>
    expect((await bill({ policy, workload: { turn: 3 }, compaction: null })).byCause.rediscovery).toBeGreaterThan(0),
  );
});

describe('profiles', () => {
  it.each([
    ['claude-code', 'claude-opus-5-6', 367_000, '5 min'],
    ['anthropic-api', 'claude-opus-5-6', 150_000, '5 min'],
    ['codex', 'gpt-5.5', 244_800, 'fading'],
    ['openai-responses', 'gpt-5.6-sol', 1_050_000, '30 min'],
    ['gemini-cli', 'gemini-3.5-flash', 500_000, '5 min'],
    ['deep-agents', 'claude-haiku-4-5', 170_000, '5 min'],
  ])('%s on %s', async (profile, model, trigger, ttl) =>
    expect(await bill({ profile, model, cache: null })).toMatchObject({ trigger, ttl }),
  );
});
