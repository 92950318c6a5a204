import { describe, expect, it } from 'vitest';
import { CLAUDE_CODE } from '../../../src/clients/claude-code/profile.js';
import { firstOverrun, fits, sightingsOf, windowSpellsOf } from '../../../src/core/calibrate/triggers.js';
import { PLAIN_PROFILE } from '../../../src/core/replay/profile.js';
import { UNBILLED } from '../../../src/core/trace/trace.js';
import { DAY, FIRST_DAY, LOG, OPUS, personFrom, SONNET, sessions, thread, traceFrom } from '../../support/work.js';

/** It compacts once, before call 24, at 68k. */
const once = (more) => thread({ calls: 40, window: 100_000, ...more });
const sizesIn = (...threads) => sightingsOf(traceFrom(threads)).map((one) => [one.passedTokens, one.firedTokens]);

describe('a sighting of the trigger', () => {
  it('lies between the last context that passed and the one that fired', () => {
    const trace = traceFrom(once({ model: SONNET, compaction: { version: '2.1.0' } }));
    expect(sightingsOf(trace, () => 7)).toEqual([
      {
        time: FIRST_DAY + 300 - 7,
        threadTime: FIRST_DAY - 7,
        model: SONNET,
        version: '2.1.0',
        thread: trace.threads[0],
        passedTokens: 66_000,
        firedTokens: 68_000,
      },
    ]);
  });

  it.each([
    [{ preTokens: undefined }, [[66_000, 101_000]]],
    [{ preTokens: 60_000 }, [[66_000, 66_000]]],
    [{ position: 0 }, [[33_000, 68_000]]],
    [{ position: 0, preTokens: undefined }, []],
    [{ manual: true }, []],
    [{ unbilled: true }, []],
    [{ idle: true }, []],
  ])('from a compaction with %j is %j', (compaction, sizes) => {
    expect(sizesIn(once({ compaction }))).toEqual(sizes);
  });

  it('is a call earlier for a client that fires after the call', () => {
    const log = { ...LOG, firesAfterCall: true };
    expect(sizesIn(once({ log }))).toEqual([[64_000, 66_100]]);
    expect(sizesIn(once({ log, compaction: { position: 1 } }))).toEqual([[20_000, 68_000]]);
  });

  it('needs a call, and comes in order of time', () => {
    expect(sizesIn({ ...once({ compaction: { position: 0 } }), calls: [] })).toEqual([]);
    expect(sizesIn(once({ day: 5, session: 0 }), once({ day: 1, window: 110_000 }))[0]).toEqual([76_000, 78_000]);
  });

  it('fits a window within some slack, and more for a client that fires early', () => {
    const fitting = (profile) => (window) => fits({ passedTokens: 100_000, firedTokens: 110_000 }, window, profile);
    expect([94_000, 94_001, 116_000, 116_001].map(fitting(PLAIN_PROFILE))).toEqual([false, true, true, false]);
    expect([122_000, 123_000].map(fitting({ ...PLAIN_PROFILE, mostEarlyShare: 0.1 }))).toEqual([true, false]);
  });
});

describe('periods', () => {
  const between = (passed, fired) => ({ passedTokens: passed * 1000, firedTokens: fired * 1000, thread: {} });
  const at = (window) => between(window - 1, window + 1);
  const periodsIn = (sightings, profile = PLAIN_PROFILE, limit = 1e6) =>
    windowSpellsOf(sightings, profile, limit).map(({ window, sightings: own }) => [window / 1000, own.length]);

  it('change where no one window explains the compactions', () => {
    expect(periodsIn([at(200), at(200), at(130), at(130), at(130), at(300)])).toEqual([
      [200, 2],
      [130, 3],
      [300, 1],
    ]);
    expect(periodsIn([at(130), at(200)])).toEqual([
      [130, 1],
      [200, 1],
    ]);
  });

  it('ignore one odd compaction between others', () => {
    expect(periodsIn([at(200), at(130), at(200), at(200)])).toEqual([[200, 3]]);
  });

  it('prefer the closest fit, then the default, then a round number', () => {
    expect(periodsIn([between(204, 211)])).toEqual([[210, 1]]);
    expect(periodsIn([between(165, 215)])).toEqual([[200, 1]]);
    expect(periodsIn([between(205, 235)])).toEqual([[220, 1]]);
    const profile = { ...PLAIN_PROFILE, defaultWindow: (limit) => limit / 2 };
    expect(periodsIn([between(165, 215)], profile, 380_000)).toEqual([[190, 1]]);
    expect(periodsIn([{ ...between(165, 215), thread: { limitTokens: 340_000 } }], profile)).toEqual([[170, 1]]);
  });

  it('take the nearest window where none fits', () => {
    expect(periodsIn([at(500)], CLAUDE_CODE, 244_800)).toEqual([[244.8, 1]]);
    expect(periodsIn([between(180, 100)], CLAUDE_CODE)).toEqual([[130, 1]]);
  });
});

describe('an overrun', () => {
  const overrunOf = (threads, more) =>
    firstOverrun(traceFrom(threads), { trigger: 100_000, sinceSeconds: 0, ...more }, () => 7);

  it('takes a call after one that was well past the trigger', () => {
    expect(overrunOf([thread({ calls: 45 })])).toBeUndefined();
    expect(overrunOf([thread({ calls: 46 })])).toBe(FIRST_DAY - 7);
    expect(overrunOf([thread({ calls: 46, window: 143_000 })])).toBeUndefined();
  });

  it('is dated by the first thread that has one, on the model and since the time', () => {
    const threads = () => [thread({ day: 2, session: 0 }), thread({ day: 1, model: SONNET }), thread({ day: 3 })];
    expect(overrunOf(threads())).toBe(FIRST_DAY + DAY - 7);
    expect(overrunOf(threads(), { model: OPUS })).toBe(FIRST_DAY + 2 * DAY - 7);
    const lastCall = FIRST_DAY + 3 * DAY + 2990 - 7;
    expect(overrunOf(threads(), { sinceSeconds: lastCall })).toBe(FIRST_DAY + 3 * DAY - 7);
    expect(overrunOf(threads(), { sinceSeconds: lastCall + 1 })).toBeUndefined();
  });

  it('is not seen in copies or side calls', () => {
    const copy = thread();
    for (const call of copy.calls) call.flags |= UNBILLED;
    expect(overrunOf([copy, thread({ kind: 'side' })])).toBeUndefined();
  });
});

describe('the window in force', () => {
  const inForce = (threads, more) => {
    const {
      config,
      models: [{ windowSource }],
    } = personFrom(threads, more);
    return { window: config.window, ...windowSource };
  };
  const at200k = (more) => sessions(2, { window: 200_000, ...more });
  const byDefault = { window: 400_000, source: 'default', isDefault: true };

  it('is as given, else as set, else as the compactions show, else the default', () => {
    const config = { window: 400_000 };
    expect(inForce(at200k(), { config, current: 500_000 })).toEqual({
      window: 500_000,
      source: 'given',
      isDefault: false,
    });
    expect(inForce(at200k(), { current: 'auto' })).toEqual({ ...byDefault, source: 'given' });
    expect(inForce(at200k(), { config })).toEqual({
      ...byDefault,
      source: 'settings',
      isDefault: false,
      overrun: false,
    });
    expect(inForce(at200k())).toEqual({ window: 200_000, source: 'compactions', isDefault: false });
    expect(inForce(at200k({ window: 400_000 }))).toEqual({ ...byDefault, source: 'compactions' });
    expect(inForce([thread({ calls: 60 })])).toEqual(byDefault);
  });

  it("is no more than the model's limit, which it is with compaction off", () => {
    expect(inForce(at200k(), { config: { window: 900_000, limitTokens: 300_000 } }).window).toBe(300_000);
    expect(inForce(at200k(), { config: { window: 'none', limitTokens: 2e6 } })).toMatchObject({
      window: 1e6,
      source: 'settings',
    });
  });

  it('notes contexts on its model that ran past the setting', () => {
    const config = { window: 150_000 };
    expect(inForce(at200k(), { config }).overrun).toBe(true);
    expect(inForce(at200k(), { config, model: SONNET }).overrun).toBe(false);
  });

  it('goes by recent compactions on its model, which nothing has run past since', () => {
    const since = sessions(7, (i) => ({ calls: 20, day: 2 + i }));
    expect(inForce([...at200k(), ...since])).toEqual(byDefault);
    expect(inForce(at200k({ model: SONNET }))).toEqual(byDefault);
    expect(inForce([...at200k(), thread({ day: 2, calls: 120 })])).toEqual(byDefault);
    expect(inForce([...at200k(), thread({ day: 2, window: 150_000 })]).window).toBe(150_000);
    expect(inForce([thread({ day: -1, calls: 120 }), ...at200k()]).window).toBe(200_000);
  });

  it("learns nothing from compactions at a session's own limit", () => {
    expect(inForce(at200k({ info: { limitTokens: 200_000 } }), { config: { limitTokens: 1e6 } })).toEqual(byDefault);
  });

  it("is the limit where today's client ran past its default on any model", () => {
    const long = (version) => [thread({ model: SONNET, info: { version } })];
    const exceeded = { window: 1e6, source: 'exceeded', isDefault: false };
    expect([inForce(long('2.1.358')), inForce(long(undefined))]).toEqual([exceeded, exceeded]);
    expect(inForce(long('2.1.200'))).toEqual(byDefault);
    expect(inForce(long('2.1.358'), { config: { limitTokens: 300_000 } })).toEqual({ ...byDefault, window: 300_000 });
  });
});
