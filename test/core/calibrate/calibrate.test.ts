import { describe, expect, it } from 'vitest';
import { CLAUDE_CODE } from '../../../src/clients/claude-code/profile.js';
import { PRIOR } from '../../../src/core/calibrate/rediscovery.js';
import { busiestModel, calibrateWork, mainLimit } from '../../../src/core/calibrate/work.js';
import { FADING_CACHE } from '../../../src/core/replay/cache.js';
import { PLAIN_PROFILE } from '../../../src/core/replay/profile.js';
import { newCall } from '../../../src/core/trace/draft.js';
import { UNBILLED } from '../../../src/core/trace/trace.js';
import { REMOVED } from '../../../src/core/workload/workload.js';
import { FIRST_DAY, HAIKU, OPUS, PRICES, SONNET, sessions, thread, traceFrom, workFrom } from '../../support/work.js';

const assumptionsOf = (threads, profile = CLAUDE_CODE) => workFrom(threads, { profile }).calibration.assumptions;
/** It compacts once, before call 24, from 68k to 27k. */
const once = (more) => thread({ calls: 40, window: 100_000, ...more });

/** Gives the first call after a thread's compaction a larger landing, or another read from the cache. */
function landing(own, { more = 0, cached = 10_000 }) {
  const [{ position }] = own.info.compactions;
  Object.assign(own.calls[position], { cacheRead: cached, cacheWrite1h: 27_000 + more - cached });
  for (const call of own.calls.slice(position + 1)) call.cacheRead += more;
  return own;
}

describe('what a compaction costs', () => {
  it("is the profile's with none to measure", () => {
    expect(workFrom([thread({ calls: 9 })]).calibration).toEqual({
      assumptions: {
        summaryOutput: 11_000,
        summaryTokens: 5500,
        cachedPrefixTokens: { main: 17_000, subagent: 17_000 },
        instructionTokens: 1500,
        estimateMultiple: 1,
        firesEarly: { share: 0, fromTokens: 0 },
        summaryHitShare: 1,
        seconds: 102,
        rediscovery: { tokens: 14_000, calls: 3 },
        rediscoveryOutput: 100,
        expiredReadTokens: 5600,
      },
      range: PRIOR,
      samples: { summaryOutput: 0, summaryTokens: 0, cachedPrefix: 0, seconds: 0, rediscovery: 0 },
    });
  });

  it("is measured from the history's own", () => {
    const threads = [
      once({ compaction: { summaryCharacters: 6600 } }),
      landing(once({ day: 1, compaction: { summaryCharacters: 3300, durationSeconds: 20 } }), { more: 3000 }),
      landing(once({ day: 2, compaction: { durationSeconds: undefined } }), { cached: 4000 }),
    ];
    expect(workFrom(threads).calibration).toMatchObject({
      assumptions: { summaryOutput: 3000, summaryTokens: 6000, cachedPrefixTokens: { main: 10_000 }, seconds: 40 },
      samples: { summaryOutput: 2, summaryTokens: 3, cachedPrefix: 3, seconds: 2 },
    });
  });

  it('goes by manual compactions only where there are no others, and never by copies', () => {
    const manual = () => landing(once({ day: 1, compaction: { manual: true } }), { more: 4000 });
    const copy = once({ day: 2 });
    for (const call of copy.calls) call.flags |= UNBILLED;
    expect(assumptionsOf([manual(), copy]).summaryTokens).toBe(9000);
    expect(assumptionsOf([once(), manual()]).summaryTokens).toBe(5000);
  });

  it('has a cached prefix for subagents apart, and none from a landing that had expired', () => {
    const subagent = landing(once({ kind: 'subagent' }), { cached: 3000 });
    expect(assumptionsOf([once(), subagent]).cachedPrefixTokens).toEqual({ main: 10_000, subagent: 3000 });
    expect(assumptionsOf([once()]).cachedPrefixTokens).toEqual({ main: 10_000, subagent: 10_000 });
    const cold = once({ gap: (step) => (step === 23 ? 20_000 : 10), compaction: { idle: true } });
    expect(assumptionsOf([cold]).cachedPrefixTokens.main).toBe(17_000);
  });

  it('leaves out of the summary what the client keeps whole', () => {
    expect(assumptionsOf([once()], PLAIN_PROFILE).summaryTokens).toBe(7000);
    expect(assumptionsOf([once()], { ...PLAIN_PROFILE, tail: { tokens: 3000 } }).summaryTokens).toBe(4000);
    expect(assumptionsOf([once()], { ...PLAIN_PROFILE, tail: { tokens: 9000 } }).summaryTokens).toBe(0);
  });

  it("turns a client's budget for the tail into real tokens", () => {
    const profile = { ...PLAIN_PROFILE, tail: { tokens: 3750, charactersPerToken: 4 } };
    const tailAt = (charactersPerToken) => assumptionsOf([once({ compaction: { charactersPerToken } })], profile);
    expect(tailAt(undefined)).toMatchObject({ tail: { tokens: 5000, charactersPerToken: 4 }, summaryTokens: 3000 });
    expect(tailAt(2.5).tail.tokens).toBe(6000);
  });

  it.each([
    [2.8, 3.5, 0.8],
    [1, 3.5, 2.2 / 3.5],
    [9, 3.5, 1.2],
    [4, 2, 1.25],
    [2.8, undefined, 1],
    [undefined, Infinity, 0],
  ])('with text of %s characters a token, counted at %s, is estimated at %f times', (real, assumed, multiple) => {
    const profile = { ...CLAUDE_CODE, charactersPerToken: assumed };
    const threads = [once({ compaction: { charactersPerToken: real } })];
    expect(assumptionsOf(threads, profile).estimateMultiple).toBeCloseTo(multiple, 9);
  });

  it('has the share of the prefix that an expired call still reads', () => {
    const own = thread({ calls: 9, gap: (step) => (step % 3 === 2 ? 7200 : 10) });
    Object.assign(own.calls[3], { cacheRead: 8000, cacheWrite1h: 18_000 });
    expect(assumptionsOf([own]).expiredReadTokens).toBe(4000);
  });
});

describe('logged summary requests', () => {
  /** Threads that each compact once, with a request of these tokens. */
  function withRequests(requests, profile = CLAUDE_CODE) {
    const tokens = { input: 0, cacheRead: 0, cacheWrite5m: 0, cacheWrite1h: 0, output: 900 };
    const summaries = thread({ calls: 0, kind: 'summary', session: -1 });
    summaries.calls = requests.map(([own]) => newCall(OPUS, { ...tokens, ...own }, FIRST_DAY, 0));
    const threads = requests.map(([, more], day) => once({ day, ...more, compaction: { summaryCall: day } }));
    return assumptionsOf([summaries, ...threads], profile);
  }
  const [warm, cold] = [
    { cacheRead: 40_000, input: 28_000 },
    { cacheRead: 20_000, input: 48_000 },
  ];

  it('show how often a live cache is used', () => {
    const expired = { gap: (step) => (step === 23 ? 7200 : 10) };
    const afterExpiry = { gap: (step) => (step === 22 ? 7200 : 10) };
    const requests = [[warm], [warm], [warm], [cold], [cold, expired], [cold, afterExpiry]];
    expect(withRequests(requests)).toMatchObject({ summaryHitShare: 0.75, summaryOutput: 900 });
    expect(assumptionsOf([once()], { ...CLAUDE_CODE, uncachedSummaryRequests: 1 }).summaryHitShare).toBe(0);
  });

  it('show how much of the conversation a client that cuts it sends', () => {
    const profile = { ...PLAIN_PROFILE, tail: { tokens: 8000 }, cutSummary: { share: 0.3, isWritten: false } };
    expect(withRequests([[{ input: 8000 }], [{ input: 12_000 }], [cold]], profile).summaryShare).toBe(0.25);
    expect(assumptionsOf([once()], profile).summaryShare).toBe(0.3);
  });
});

describe('early firing', () => {
  const profile = { ...PLAIN_PROFILE, mostEarlyShare: 0.07 };
  const firing = (window, more, own = profile) =>
    assumptionsOf([thread({ calls: 60, window, reserve: 0, info: { limitTokens: 100_000 }, ...more })], own).firesEarly;

  it('is in proportion to what earlier turns hold', () => {
    // It fires halfway through the round from 88k to 90k, and lands at 27k. Each turn is one round.
    expect(firing(90_000, { endsTurn: true })).toEqual({ share: 11_000 / 71_000, fromTokens: 29_000 });
    const { fromTokens } = firing(90_000, { endsTurn: (step) => step % 5 === 4 });
    expect(Math.abs(fromTokens - 33_000)).toBeLessThan(100);
    expect(firing(90_000).fromTokens).toBe(50_000);
  });

  it('is not seen in a limit of its own, a manual compaction, a late one or another client', () => {
    const none = { share: 0, fromTokens: 0 };
    expect(firing(78_000)).toEqual(none);
    expect(firing(90_000, { compaction: { manual: true } })).toEqual(none);
    expect(firing(90_000, {}, PLAIN_PROFILE)).toEqual(none);
    expect(firing(104_000).share).toBe(0);
  });
});

describe('work made ready to replay', () => {
  const removedFrom = ({ workload: { steps } }) => ({
    calls: steps.flags.filter((flags) => flags & REMOVED).length,
    tokens: Math.round((20_000 + 59 * 2000 - steps.growth.reduce((a, b) => a + b)) / 1000) * 1000,
  });
  const workWith = (rediscovery) => workFrom([thread({ calls: 60, window: 120_000 })], { rediscovery });

  it('has the re-discovery taken out that the history shows, and no more than is assumed', () => {
    expect(removedFrom(workWith(undefined))).toEqual({ calls: 3, tokens: 14_000 });
    expect(removedFrom(workWith({ tokens: 40_000, calls: 1 }))).toEqual({ calls: 1, tokens: 14_000 });
    expect(removedFrom(workWith({ tokens: 5000, calls: 20 }))).toEqual({ calls: 3, tokens: 5000 });
  });

  it('takes a given amount at every level', () => {
    const given = { tokens: 5000, calls: 20 };
    const { calibration } = workWith(given);
    expect(calibration).toMatchObject({ given: true, range: { low: given, likely: given, high: given } });
    expect([calibration.assumptions.rediscovery, calibration.assumptions.seconds]).toEqual([given, 60]);
  });

  it('refuses an amount that is none', () => {
    expect(() => workWith({ tokens: -1, calls: 0 })).toThrow('rediscovery.tokens');
    expect(() => workWith({ tokens: 0, calls: Number.NaN })).toThrow('rediscovery.calls');
  });

  it("takes on another provider's cache only when it moves there", () => {
    const cacheOn = (model, recorded = [OPUS]) =>
      workFrom(
        recorded.map((own, day) => thread({ calls: 9, day, model: own })),
        { model },
      ).cache;
    expect(cacheOn('gpt-5.5')).toEqual({ main: FADING_CACHE, subagent: FADING_CACHE });
    for (const cache of [cacheOn(undefined), cacheOn(SONNET), cacheOn('acme-1'), cacheOn('gpt-5.5', [OPUS, 'gpt-5'])])
      expect(cache).toEqual({});
  });

  it('dates a session by its first thread', () => {
    const threads = [thread({ calls: 9, day: 3, session: 0 }), thread({ calls: 9, day: 2, session: 0 })];
    const { startDays } = calibrateWork(traceFrom(threads), { profile: CLAUDE_CODE, prices: PRICES });
    expect([...startDays]).toEqual([[1, FIRST_DAY / 86_400 + 2]]);
  });

  it('knows the model with the most calls in conversations', () => {
    const threads = [
      thread({ calls: 15, model: OPUS }),
      ...sessions(2, (i) => ({ day: i + 1, calls: 10, model: SONNET })),
      thread({ day: 4, calls: 99, model: HAIKU, kind: 'side' }),
      thread({ day: 5, calls: 5, model: OPUS, kind: 'side' }),
    ];
    expect([busiestModel(traceFrom(threads)), busiestModel(traceFrom([]))]).toEqual([SONNET, '']);
  });

  it('has the limit of the latest main thread on its model, or else the roomiest', () => {
    const limited = (limitTokens, day, more) =>
      thread({ calls: 9, day, model: 'gpt-5.5', info: { limitTokens }, ...more });
    const threads = () => [limited(500_000, 0), limited(300_000, 1), limited(900_000, 2, { kind: 'subagent' })];
    expect(mainLimit(workFrom(threads(), { model: 'gpt-5.5' }))).toBe(300_000);
    expect(mainLimit(workFrom(threads()))).toBe(500_000);
    expect(mainLimit(workFrom(threads().slice(2)))).toBe(900_000);
    expect(mainLimit(workFrom([], { model: 'claude-opus-4-6' }))).toBe(200_000);
    const { workload, rules, startDays } = workFrom([limited(300_000, 0), limited(500_000, 1, { model: 'gpt-5' })]);
    expect(mainLimit({ workload, rules, startDays, model: 'gpt-5.5' })).toBe(300_000);
  });
});
