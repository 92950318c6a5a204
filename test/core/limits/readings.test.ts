import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { SOURCES } from '../../../src/clients/index.js';
import { subscriptionOf } from '../../../src/core/limits/subscription.js';
import { byPerson } from '../../../src/core/trace/select.js';
import { profileOf } from '../../../src/history/choose-client.js';
import { exportTrace } from '../../../src/history/export-file.js';
import { readWithIds } from '../../../src/history/reading/read.js';
import { audit, readTraces } from '../../../src/index.js';
import { BatchBuilder, runsOf } from '../../../src/ingest/batch.js';
import { discover } from '../../../src/ingest/discover.js';
import { PriceList } from '../../../src/pricing/price-list.js';
import { assistant, at, traceOf } from '../../support/logs.js';
import { epochAt, meter, meteredHistory, meteredRollout } from '../../support/meters.js';
import { PROJECT, sandbox } from '../../support/sandbox.js';

const limitsIn = async (files) => audit(await traceOf(files), { by: 'limit', names: true });
const fitOf = (trace) => {
  const { overageUsd, ...fit } = subscriptionOf(trace, { profile: profileOf(trace), prices: new PriceList() });
  return { ...fit, overageUsd: overageUsd(trace) };
};

/** Each call is 100k new tokens of gpt-5.5, which cost $0.50. */
const callsAt = (percents, from = 0) =>
  percents.map((percent, i) => ({
    seconds: from + 60 * i,
    input: 100_000,
    output: 0,
    limits: { primary: meter(percent, 18_000) },
  }));

describe("Codex's readings", () => {
  // Each call takes 4 points. The meter began at 52, and was full after the twelfth call, 11 minutes in.
  const filling = meteredRollout('a', callsAt([56, 60, 64, 68, 72, 76, 80, 84, 88, 92, 96, 100, 100, 100, 100]));

  it('give a period worked out by hand', async () => {
    const { byLimit, meters, subscriptions } = await limitsIn({ 'a.jsonl': filling });
    expect(byLimit).toMatchObject([
      {
        client: 'codex',
        windowMinutes: 300,
        resetsAt: epochAt(18_000),
        peakPercent: 100,
        loggedPercent: expect.closeTo(48, 6),
        unexplainedPercent: expect.closeTo(52, 6),
        wasHit: true,
        fullSeconds: 18_000 - 660,
        overageUsd: expect.closeTo(1.5, 9),
        sessions: [{ session: 'a', sharePercent: 100 }],
      },
    ]);
    expect(meters).toMatchObject([{ measured: false, readWeight: 0.1, fullUsd: expect.closeTo(12.5, 6) }]);
    expect(subscriptions[0].overageUsd).toBeCloseTo(1.5, 9);
  });

  it('give a whole period under any dates, with the overage of those dates', () => {
    const seconds = [0, 1, 2, 3].map((day) => day * 86_400);
    const calls = seconds.map((one) => ({ ...callsAt([0], one)[0], limits: { primary: meter(100, 500_000, 10_080) } }));
    const box = sandbox({ 'a.jsonl': meteredRollout('a', calls) });
    for (const [dates, overageUsd] of [
      ['--since 2026-12-03', 1],
      ['--until 2026-12-02', 0.5],
    ]) {
      const { byLimit, subscriptions } = box.json(`audit a.jsonl --by limit ${dates}`);
      expect(subscriptions[0].overageUsd).toBeCloseTo(overageUsd, 9);
      expect(byLimit).toMatchObject([{ overageUsd: expect.closeTo(overageUsd, 9), fullSeconds: 500_000 }]);
    }
  });

  it('end a full spell when work goes on in a newer period, as after an early reset', async () => {
    const after = callsAt([1, 2], 2000).map((call) => ({ ...call, limits: { primary: meter(1, 20_000) } }));
    const { byLimit } = await limitsIn({ 'a.jsonl': filling, 'b.jsonl': meteredRollout('b', after) });
    expect(byLimit.map(({ fullSeconds }) => fullSeconds)).toEqual([2000 - 660, 0]);
  });

  it('show in a table and in CSV', () => {
    const box = sandbox({ 'a.jsonl': filling });
    expect(box.run('audit a.jsonl --by limit').stdout).toMatch(
      /12-01 14:17 +100% +52% +4\.8 h +\$1\.50 +session 1, 100%/,
    );
    const [header, row] = box.run('audit a.jsonl --by limit --format csv').stdout.split('\n');
    expect(header).toMatch(/^client,windowMinutes,family,plan,resetsAt,peakPercent,loggedPercent/);
    expect(row).toMatch(/^codex,300,,1,\d+,100,.*,true,17340,1\.5,session 1,100$/);
  });

  it('keep only the ends of a run, and stay with their file in the cache', async () => {
    const box = sandbox({ 'a.jsonl': filling, 'b.jsonl': meteredRollout('b', callsAt([7, 7, 7, 7, 8])) });
    const builder = new BatchBuilder();
    for (const file of discover([box.dir], box.dir)) await builder.read({ ...file, stamp: 's' }, SOURCES, {});
    const [{ trace }] = runsOf(builder.batch(), ({ path }) => path.endsWith('b.jsonl'));
    expect(trace.meterLogs.map(({ readings }) => readings.map(({ percent }) => percent))).toEqual([[7, 7, 8]]);
  });

  it('count once when a fork copies them under new times', async () => {
    const copied = callsAt([10, 20]).map((call) => ({ ...call, seconds: 900 }));
    const trace = await traceOf({
      'a.jsonl': meteredRollout('a', callsAt([10, 20])),
      'b.jsonl': meteredRollout('b', [...copied, { ...callsAt([30], 960)[0], input: 120_000 }], {
        meta: { forked_from_id: 'a' },
      }),
    });
    expect(trace.meterLogs.flatMap(({ readings }) => readings.map(({ percent }) => percent)).sort()).toEqual([
      10, 20, 30,
    ]);
  });

  it('make no overage of work on another account, or on an API key', async () => {
    const elsewhere = callsAt([1, 2], 2000).map((call) => ({ ...call, limits: { primary: meter(1, 19_000) } }));
    const onKey = callsAt([0, 0], 2000).map((call) => ({ ...call, limits: null }));
    const { subscriptions, byLimit } = await limitsIn({
      'a.jsonl': filling,
      'b.jsonl': meteredRollout('b', elsewhere),
      'c.jsonl': meteredRollout('c', onKey),
    });
    expect(subscriptions[0].overageUsd).toBeCloseTo(1.5, 9);
    expect(byLimit.map(({ sessions }) => sessions.map(({ session }) => session))).toEqual([['a'], ['b']]);
  });
});

describe("Claude Code's readings", () => {
  const resetsAt = epochAt(3600);
  const refusal = (text, more) =>
    assistant(
      'e',
      {},
      { seconds: 600, model: '<synthetic>', content: [{ type: 'text', text }], error: 'rate_limit', ...more },
    );

  it('come from a limit that was hit', async () => {
    const quotaLimits = { status: 'rejected', rateLimitType: 'five_hour', resetsAt };
    const { byLimit } = await limitsIn({
      's.jsonl': [assistant('a', { input: 3000 }), refusal("You've hit your 5-hour limit", { quotaLimits })],
      't.jsonl': [assistant('b', { input: 1000 }, { sessionId: 't' })],
    });
    const sessions = [
      { session: 's', sharePercent: expect.closeTo(75, 9) },
      { session: 't', sharePercent: expect.closeTo(25, 9) },
    ];
    expect(byLimit).toMatchObject([{ peakPercent: 100, fullSeconds: 3000, loggedPercent: undefined, sessions }]);
  });

  it.each([
    ["You've hit your limit · resets 8pm", true],
    ['API Error: Rate limit reached', false],
  ])('tell a subscriber from the words "%s"', async (text, hasReadings) => {
    const trace = await traceOf({ 's.jsonl': [assistant('a', { input: 3000 }), refusal(text)] });
    expect(fitOf(trace).hasReadings).toBe(hasReadings);
  });

  it('come from stream-json, with its overage', async () => {
    const event = (utilization, isUsingOverage) => ({
      type: 'rate_limit_event',
      session_id: 'r',
      rate_limit_info: {
        isUsingOverage,
        unifiedWindows: { five_hour: { utilization, resetsAt }, seven_day: { utilization: 0.31, resetsAt } },
      },
    });
    const call = (id, seconds) => {
      const { message } = assistant(id, { input: 100_000 });
      return { type: 'assistant', session_id: 'r', message, timestamp: at(seconds) };
    };
    const { byLimit, subscriptions } = await limitsIn({
      'run.jsonl': [event(0.07, false), call('a', 0), event(0.14, true), call('b', 60)],
    });
    expect(byLimit.map(({ windowMinutes, peakPercent }) => [windowMinutes, peakPercent])).toEqual([
      [300, 14],
      [10_080, 31],
    ]);
    expect(subscriptions[0].overageUsd).toBeCloseTo(0.4, 9);
  });

  it("give another client's rows no share of a limit", async () => {
    const { bySession } = await limitsIn({
      's.jsonl': [assistant('a', { write1h: 10_000 })],
      'rollout-c.jsonl': meteredRollout('c', callsAt([1, 2, 3])),
    });
    expect(bySession.map(({ session, limitPercent }) => [session, limitPercent])).toEqual([
      ['c', expect.closeTo(100, 9)],
      ['s', undefined],
    ]);
  });

  it('give shares of the limit that differ from shares of the bill', async () => {
    const { byModel, bySession, limitShares } = await limitsIn({
      's.jsonl': [assistant('a', { write1h: 10_000 })],
      't.jsonl': [assistant('b', { read: 150_000, write1h: 2000 }, { sessionId: 't' })],
    });
    // At the prior's 0.02, 150k cached tokens count as 3k new ones, so t used 5k and s 10k.
    const shares = Object.fromEntries(bySession.map(({ session, limitPercent }) => [session, limitPercent]));
    expect(shares).toEqual({ s: expect.closeTo(200 / 3, 9), t: expect.closeTo(100 / 3, 9) });
    expect([limitShares.byCause.reads, byModel[0].limitPercent]).toEqual([
      expect.closeTo(20, 9),
      expect.closeTo(100, 9),
    ]);
  });
});

describe('an export', () => {
  const history = (readWeight, name) => meteredHistory(1, { days: 8, name, rulesOn: () => ({ readWeight }) }).files;
  const exportInto = async (path, files, person) =>
    exportTrace(await readWithIds([sandbox(files).dir]), path, { secret: () => 'secret', person });

  it('holds the fit and the overage, and no readings', async () => {
    const box = sandbox();
    const full = callsAt([100, 100]).map((call) => ({ ...call, limits: { primary: meter(100, 9000) } }));
    const files = { ...history(0.03), 'full.jsonl': meteredRollout('full', full) };
    const fromLogs = fitOf(await traceOf(files));
    expect(fromLogs).toMatchObject({ measured: true, overageUsd: 0.5 });
    await exportInto(box.path('t.jsonl'), files);
    expect(box.read('t.jsonl')).not.toMatch(/resets|percent/i);
    expect(fitOf(await readTraces([box.path('t.jsonl')]))).toEqual(fromLogs);
    // A later export of a few readings doesn't displace it.
    await exportInto(box.path('t.jsonl'), { 'more.jsonl': meteredRollout('more', callsAt([1, 2])) });
    expect(fitOf(await readTraces([box.path('t.jsonl')]))).toEqual(fromLogs);
  });

  it("keeps each person's fit", async () => {
    const path = sandbox().path('t.jsonl');
    await exportInto(path, history(0.01, 'a'), 'a');
    await exportInto(path, history(0.1, 'b'), 'b');
    const weights = byPerson(await readTraces([path])).map((one) => [one.threads[0].person, fitOf(one).readWeight]);
    expect(Object.fromEntries(weights)).toEqual({ a: expect.closeTo(0.01, 2), b: expect.closeTo(0.1, 1) });
  });

  it('of version 3 opens, and loses no field when it is written again', async () => {
    const stored = join(PROJECT, 'test/stored/v3/trace.jsonl');
    const fit = fitOf(await readTraces([stored]));
    expect(fit).toMatchObject({ measured: true, readWeight: expect.closeTo(0.1, 1), overageUsd: 0.5 });
    expect(fit.weightings[2].weekPercentPerUsd).toBeCloseTo(1 / 3, 1);
    const box = sandbox();
    await exportTrace(await readWithIds([stored]), box.path('again.jsonl'), { secret: () => 'another secret' });
    const recordsOf = (text) => text.trim().split('\n').slice(1).map(JSON.parse);
    expect(recordsOf(box.read('again.jsonl'))).toMatchObject(recordsOf(readFileSync(stored, 'utf8')));
  });
});
