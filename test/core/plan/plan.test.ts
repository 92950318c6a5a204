import { sum } from 'd3-array';
import { describe, expect, it } from 'vitest';
import { CLAUDE_CODE } from '../../../src/clients/claude-code/profile.js';
import { billFor } from '../../../src/core/config/configure.js';
import { curveOf, percentSaved, usdAt } from '../../../src/core/costs/curve.js';
import { windowGrid } from '../../../src/core/costs/windows.js';
import { Costs } from '../../../src/core/plan/choice/costs.js';
import { firstLook } from '../../../src/core/plan/choice/first-look.js';
import { PLAN_LEVERS } from '../../../src/core/plan/levers/index.js';
import { recommend } from '../../../src/core/plan/recommend.js';
import { planOf } from '../../../src/core/plan/recommendation.js';
import {
  adviceFor,
  basisOf,
  LOG,
  NO_REDISCOVERY,
  OPUS,
  personFrom,
  SONNET,
  sessions,
  thread,
} from '../../support/work.js';

const pausing = (seconds, every) => (step) => (step % every === every - 1 ? seconds : 10);
const subagents = (count, more) =>
  sessions(count, (i) => ({ kind: 'subagent', calls: 40 + i, ttl: 300, gap: pausing(600, 4), ...more }));
const uneven = (step) => 500 + ((step * 7919) % 3100);

const HISTORIES = {
  'never pauses': () => sessions(3, { window: 400_000, growth: uneven }),
  'pauses for minutes on the 5m cache': () => sessions(3, { window: 400_000, ttl: 300, gap: pausing(900, 8) }),
  'leaves for hours, and has subagents that wait': () => [
    ...sessions(3, {
      window: 400_000,
      growth: uneven,
      gap: (step) => pausing(7200, 23)(step) + pausing(600, 7)(step),
    }),
    ...sessions(3, (i) => ({
      window: 400_000,
      growth: uneven,
      day: 3 + i,
      info: { version: '2.1.358' },
      gap: pausing(600, 7),
    })),
    ...subagents(3),
  ],
};
const busy = HISTORIES['leaves for hours, and has subagents that wait'];
const API = { billing: 'api' };

describe('the search', () => {
  it.each(Object.keys(HISTORIES))('is within half a point of brute force for someone who %s', (name) => {
    const { search, changed, costs, window } = adviceFor(personFrom(HISTORIES[name]()), API);
    const all = ['5m', '1h'].flatMap((ttl) =>
      ['5m', '1h'].flatMap((subagentTtl) =>
        [100_000, 150_000, 200_000, 300_000, 'off'].map((idle) => costs.score({ ttl, subagentTtl, idle })),
      ),
    );
    const best = Math.min(...all.flatMap((scores) => search.candidates.map((own) => usdAt(scores, own))));
    expect(usdAt(costs.score(changed), window) / best).toBeLessThan(1.005);
  });

  it.each([
    ['never pauses', { ttl: '5m' }],
    ['pauses for minutes on the 5m cache', { ttl: '1h' }],
    ['leaves for hours, and has subagents that wait', { subagentTtl: '1h', idle: 100_000 }],
  ])('changes only what pays for someone who %s', (name, changes) => {
    expect(adviceFor(personFrom(HISTORIES[name]()), API).changed).toEqual(changes);
  });

  it('first tries each combination that does something, close to its full score', () => {
    const people = adviceFor(personFrom(busy())).search.costsByPerson;
    const looks = firstLook(people, PLAN_LEVERS, [200_000]);
    const main = [{}, { idle: 100_000 }, { idle: 150_000 }, { idle: 300_000 }, { idle: 'off' }, { ttl: '5m' }];
    expect(looks.map(({ changes }) => changes)).toEqual(main.flatMap((own) => [own, { ...own, subagentTtl: '1h' }]));
    const [costs] = people;
    for (const { changes, scores } of [looks[0], looks[3], looks[10]]) {
      const likely = (own) => curveOf(costs.table(own), { level: 'likely' }).usd;
      const added = (window) => {
        const i = costs.windows.indexOf(window);
        return likely(changes)[i] - likely({})[i];
      };
      const penalty = (window) => usdAt(costs.score(changes), window) / usdAt(costs.curve(changes), window);
      const rough = (window) => usdAt(scores[0], window) / penalty(window) - usdAt(costs.curve({}), window);
      const share = Math.log(260 / 240) / Math.log(300 / 240);
      expect(rough(200_000)).toBeCloseTo(added(200_000), 6);
      expect(rough(260_000)).toBeCloseTo((1 - share) * added(240_000) + share * added(300_000), 6);
      expect(rough(100_000)).toBeCloseTo(added(140_000), 6);
      expect(rough(1e6)).toBeCloseTo(added(420_000), 6);
    }
  });

  it('leaves out a change that saves under 0.2%', () => {
    const withSubagent = (calls) => [...HISTORIES['never pauses'](), ...subagents(1, { calls, prefix: 8000 })];
    const changesWith = (calls) => adviceFor(personFrom(withSubagent(calls)), API).changed;
    expect([changesWith(5), changesWith(30)]).toEqual([{ ttl: '5m' }, { ttl: '5m', subagentTtl: '1h' }]);
  });

  it('says keep once its advice is taken', () => {
    const advice = adviceFor(personFrom(busy()), API);
    expect(advice.action).toBe('set');
    const again = adviceFor(personFrom(busy(), { config: planOf(advice) }), API);
    expect(again).toMatchObject({ action: 'keep', window: advice.window, changes: [], savingUsd: 0, savingPercent: 0 });
    expect(again.beforeUsd).toBeCloseTo(advice.afterUsd, 9);
    expect(again.evidence.stressSavingPercent).toBeUndefined();
  });

  it('moves off a window that thrashes', () => {
    const advice = adviceFor(personFrom(sessions(2, { prefix: 70_000 }), { current: 100_000 }), { levers: ['window'] });
    expect(advice.window).toBeGreaterThan(150_000);
    expect(advice.evidence.curve.map(({ window, thrashes }) => [window, thrashes]).slice(0, 2)).toEqual([
      [100_000, true],
      [140_000, false],
    ]);
  });

  it('keeps to the levers asked for and those that the client has', () => {
    const leversOf = (levers, more) =>
      adviceFor(personFrom(busy(), more), { levers }).changes.map(({ lever }) => lever);
    expect(leversOf(['window'])).toEqual(['window']);
    expect(leversOf(['subagent-ttl'])).toEqual(['subagent-ttl']);
    expect(leversOf(undefined, { profile: { ...CLAUDE_CODE, settable: [], idle: undefined } })).toEqual(['window']);
  });

  it('names the best window even where it may not change it', () => {
    const person = personFrom(busy());
    const { window, evidence } = adviceFor(person, { levers: [] });
    expect([window, evidence.searchedWindow, evidence.backtest]).toEqual([400_000, false, undefined]);
    expect(evidence.best).toBe(adviceFor(person, { levers: ['window'] }).window);
  });

  it('finds as good a plan for a large history on its coarse grid', () => {
    const person = personFrom(sessions(80, (i) => ({ calls: 470 + i, window: 400_000, growth: 1000 + 20 * i })));
    const { search, changed, window } = adviceFor(person, API);
    expect(search.candidates.length).toBeLessThan(17);
    const fine = new Costs(basisOf(person), windowGrid(CLAUDE_CODE, 1e6));
    const scores = fine.score(changed);
    expect(usdAt(scores, window) / Math.min(...scores.usd)).toBeLessThan(1.005);
  });
});

describe('a subscription', () => {
  it.each([
    ['1h writes that no setting asks for', true, {}, {}],
    ['1h writes that a setting asks for', false, {}, { config: { ttl: '1h' } }],
    ['5m writes', false, { ttl: 300 }, {}],
    ["a person's own table", false, { log: { ...LOG, isFreeForm: true } }, {}],
    ['a client with no subscription', false, {}, { profile: { ...CLAUDE_CODE, hasSubscriptions: undefined } }],
  ])('takes %s for one: %s', (_, expected, options, more) => {
    expect(personFrom([thread({ calls: 9, ...options })], more).seemsSubscribed).toBe(expected);
  });
});

describe('the findings', () => {
  const billAt = (person, changes) => billFor(person.work, { ...person.config, ...changes });

  it('are plain replays, in rows that add up, each on top of those before', () => {
    const person = personFrom(busy());
    const { changes, window, beforeUsd, afterUsd, savingUsd, savingPercent } = adviceFor(person, API);
    expect(changes).toMatchObject([
      { lever: 'window', model: OPUS, from: 400_000, to: window },
      { lever: 'subagent-ttl', from: '5m', to: '1h' },
      { lever: 'idle', from: 200_000, to: 100_000 },
    ]);
    const usd = (some) => billAt(person, some).usd;
    expect([beforeUsd, afterUsd]).toEqual([usd({}), usd({ window, subagentTtl: '1h', idle: 100_000 })]);
    expect(changes[0].savingUsd).toBeCloseTo(beforeUsd - usd({ window }), 9);
    expect(changes[1].savingUsd).toBeCloseTo(usd({ window }) - usd({ window, subagentTtl: '1h' }), 9);
    expect(sum(changes, (row) => row.savingUsd)).toBeCloseTo(savingUsd, 9);
    expect(sum(changes, (row) => row.savingPercent)).toBeCloseTo(savingPercent, 9);
    expect(savingUsd).toBeCloseTo(beforeUsd - afterUsd, 9);
    expect(savingPercent).toBeCloseTo((100 * savingUsd) / beforeUsd, 9);
  });

  it('have a table of windows and effects that agree with the headline', () => {
    const person = personFrom(busy());
    const { changed, window, afterUsd, savingPercent, range, evidence } = adviceFor(person, API);
    const [before, after] = [billAt(person, {}), billAt(person, { ...changed, window })];
    const usdWith = (rediscovery, some) => billAt(person, { ...some, compaction: { rediscovery } }).usd;
    const { low, high } = person.work.calibration.range;
    expect(evidence.curve.find((row) => row.window === window)).toEqual({
      window,
      usd: expect.closeTo(afterUsd, 9),
      changePercent: expect.closeTo(-savingPercent, 9),
      lowUsd: expect.closeTo(usdWith(low, { ...changed, window }), 9),
      highUsd: expect.closeTo(usdWith(high, { ...changed, window }), 9),
      compactions: after.compactions,
      thrashes: false,
      extrapolated: false,
    });
    expect(evidence.curve.find((row) => row.extrapolated).window).toBe(420_000);
    expect(evidence.before).toEqual({
      compactions: before.compactions,
      waitSeconds: before.waitSeconds,
      above200kPercent: expect.closeTo((100 * before.callsAbove200k) / before.calls, 9),
    });
    expect(evidence.after).toEqual({
      compactions: after.compactions,
      waitSeconds: after.waitSeconds,
      above200kPercent: 0,
    });
    expect([evidence.interval[0] < savingPercent, savingPercent < evidence.interval[1]]).toEqual([true, true]);
    const gaps = evidence.curve.map((row) => [row.window, Math.abs(row.usd / afterUsd - 1)]);
    expect(gaps.filter(([one, gap]) => one >= range[0] && one <= range[1] && gap > 0.03)).toEqual([]);
    expect(gaps.findLast(([one]) => one < range[0])[1]).toBeGreaterThan(0.03);
    const heavy = { tokens: 41_000, calls: 28 };
    expect(evidence.stressSavingPercent).toBe(percentSaved(usdWith(heavy, {}), usdWith(heavy, { ...changed, window })));
  });

  it('keep a window that the history never reaches, with a cap that costs nothing', () => {
    const advice = adviceFor(personFrom(sessions(3, { calls: 20, ttl: 300 })));
    expect(advice).toMatchObject({ action: 'keep', window: 400_000, changes: [], range: [100_000, 1e6] });
    expect([advice.cap, advice.afterUsd]).toEqual([advice.evidence.best, advice.beforeUsd]);
  });

  it('never advise a window that loses over the period, and move the cap up to where it costs no more', () => {
    // Two old sessions make a small window look best. Each recent one ends just after that would have compacted it.
    const old = sessions(2, (i) => ({ calls: 2000, window: 400_000, day: i - 200, session: 50 + i }));
    const best = adviceFor(personFrom([...old, ...sessions(9, { calls: 20 })])).evidence.best;
    const advice = adviceFor(personFrom([...old, ...sessions(9, { calls: (best - 53_000) / 2000 + 8 })]), {
      levers: ['window'],
    });
    const usdAtWindow = (window) => advice.bills.usd({ window });
    expect([advice.action, usdAtWindow(advice.evidence.best) > advice.beforeUsd]).toEqual(['keep', true]);
    expect([advice.cap > advice.evidence.best, usdAtWindow(advice.cap) <= advice.beforeUsd]).toEqual([true, true]);
    expect(usdAtWindow(advice.cap - 10_000)).toBeGreaterThan(advice.beforeUsd);
  });

  it('leave out a window that saves nothing once idle sessions are compacted, and offer it as a cap', () => {
    const { changes, cap } = adviceFor(personFrom(sessions(3, { window: 400_000, gap: pausing(7200, 23) })), {
      levers: ['window', 'idle'],
    });
    expect([changes.map(({ lever }) => lever), cap < 400_000]).toEqual([['idle'], true]);
  });

  it('advise nothing that saves under 1% in all', () => {
    const person = (calls) => personFrom([...HISTORIES['never pauses'](), ...subagents(1, { calls, prefix: 8000 })]);
    const adviceWith = (calls) => adviceFor(person(calls), { ...API, levers: ['subagent-ttl'] });
    const small = adviceWith(20);
    const saving = percentSaved(small.beforeUsd, small.bills.usd({ subagentTtl: '1h' }));
    expect([saving > 0.2, saving < 1, small.action, adviceWith(60).action]).toEqual([true, true, 'keep', 'set']);
    expect(small.emptyLevers).toEqual([{ lever: 'subagent-ttl', reason: 'no other value would save 1%' }]);
  });

  it.each([
    ['2.1.300', 2],
    ['2.1.358', 0],
  ])('take half of the sessions to be left open where version %s does not say', (version, compactions) => {
    const { evidence } = adviceFor(personFrom(sessions(4, { calls: 110, info: { version } })), { levers: [] });
    expect([evidence.before.compactions, evidence.sessionsThatMayBeOpen]).toEqual([compactions, 2 * compactions]);
  });

  it('have no row for the fixed 200k where it is past the limit', () => {
    const { evidence } = adviceFor(personFrom([thread({ calls: 50 })], { config: { limitTokens: 150_000 } }));
    expect(evidence.curve.at(-1).window).toBe(150_000);
  });

  it('stress a plan that leaves the window alone', () => {
    const { evidence, window } = adviceFor(personFrom(HISTORIES['never pauses']()), { ...API, levers: ['ttl'] });
    expect([window, evidence.differingSessions]).toEqual([400_000, 3]);
    expect(evidence.stressSavingPercent).toBeGreaterThan(1);
  });

  it.each([
    [7, 'provisional'],
    [8, 'firm'],
  ])('with %i sessions that reach the window are %s, though a new TTL changes more', (count, confidence) => {
    const short = sessions(5, (i) => ({ calls: 5, day: 10 + i }));
    const advice = adviceFor(personFrom([...sessions(count, { calls: 150 }), ...short]), API);
    expect([advice.ttl, advice.evidence.differingSessions, advice.confidence]).toEqual(['5m', count, confidence]);
  });

  it('to keep are as firm as the whole history', () => {
    expect(adviceFor(personFrom(sessions(8, { calls: 9 })), { levers: [] }).confidence).toBe('firm');
  });

  it('have a backtest of the window', () => {
    const planFrom = (count) =>
      adviceFor(personFrom(sessions(count, { window: 400_000 }), { rediscovery: NO_REDISCOVERY }), {
        levers: ['window'],
      });
    const { backtest } = planFrom(4).evidence;
    expect(backtest.window).toBe(planFrom(2).window);
    expect(backtest.savingPercent).toBeGreaterThan(5);
  });

  const daily = (days) => sessions(days, { calls: 60 });

  it.each([
    [6, undefined],
    [10, expect.closeTo(3, 9)],
    [40, expect.closeTo(30 / 34, 9)],
  ])('of %i days are scaled to a month by the days of the period', (days, monthlyShare) => {
    const advice = adviceFor(personFrom(daily(days)), { ...API, levers: ['ttl'] });
    expect(advice.monthlyShare).toEqual(monthlyShare);
    expect(advice.savingUsdPerMonth).toBe(advice.monthlyShare && advice.savingUsd * advice.monthlyShare);
  });

  it.each([
    ['too little history', [thread({ calls: 49 })], {}],
    [undefined, [thread({ calls: 50 })], {}],
    ['unpriced', [thread({ model: 'acme-1' })], { model: 'acme-1' }],
    ['only totals', [thread(), thread({ day: 1, calls: 400, prefix: 0, growth: 0 })], {}],
  ])('meet the obstacle: %s', (obstacle, threads, more) => {
    expect(recommend([personFrom(threads, more)], { history: {} })[0].obstacle).toBe(obstacle);
  });
});

describe('a team', () => {
  const team = (isInTeam = true) => [
    personFrom(sessions(2, { window: 400_000, ttl: 300, model: SONNET, info: { person: 'a' } }), {
      model: SONNET,
      isInTeam,
    }),
    personFrom(sessions(3, { window: 300_000, prefix: 90_000 }), { current: 300_000, isInTeam }),
  ];

  it('gets one plan from the sum of its costs', () => {
    const persons = team();
    const findings = adviceFor(persons);
    const own = team(false).map((person) => adviceFor(person, API));
    expect(findings).toMatchObject({ billing: 'api', ttl: '5m', monthlyShare: undefined });
    expect(findings.changes.map(({ lever, from }) => [lever, from])).toEqual([
      ['window', undefined],
      ['ttl', undefined],
    ]);
    expect(findings.beforeUsd).toBeCloseTo(own[0].beforeUsd + own[1].beforeUsd, 6);
    expect(findings.paidUsd).toBeCloseTo(own[0].paidUsd + own[1].paidUsd, 9);
    expect([own[0].window < findings.window, findings.window <= own[1].window]).toEqual([true, true]);

    const { each, spread, extraSavingPercent } = findings.evidence.people;
    expect(each).toMatchObject([
      { person: 'unnamed', current: 300_000, window: own[1].window, ownAfterUsd: own[1].afterUsd },
      { person: 'a', model: SONNET, window: own[0].window, ownSavingPercent: own[0].savingPercent },
    ]);
    expect(sum(each, (row) => row.afterUsd)).toBeCloseTo(findings.afterUsd, 6);
    expect(extraSavingPercent).toBeCloseTo(percentSaved(findings.afterUsd, own[0].afterUsd + own[1].afterUsd), 6);
    expect(spread).toEqual([own[0].window, own[1].window]);
  });

  it("leaves someone's cost alone at windows above their model's limit", () => {
    const model = 'claude-opus-4-6';
    const older = personFrom(sessions(2, { window: 200_000, model }), { model, current: 150_000 });
    const { costs, bills } = adviceFor([older, ...team()]);
    const alone = adviceFor(older);
    for (const window of [200_000, 210_000, 1e6]) {
      expect(usdAt(costs.curve({}), window)).toBeCloseTo(usdAt(alone.costs.curve({}), 200_000), 9);
      expect(bills.byPerson({ window })[0].usd).toBeCloseTo(alone.bills.usd({ window: 200_000 }), 9);
    }
  });

  it('is billed in dollars, and offered windows up to the largest limit', () => {
    const older = personFrom([thread({ calls: 60, model: 'claude-opus-4-6' })], {
      model: 'claude-opus-4-6',
      isInTeam: true,
    });
    const { billing, search } = adviceFor([older, ...team()], { levers: [], billing: 'plan' });
    expect([billing, search.candidates.at(-1)]).toEqual(['api', 1e6]);
  });
});

describe('the switches of a page', () => {
  it('price every combination as the plan does', () => {
    const advice = adviceFor(personFrom(busy()), { ...API, detail: 'page' });
    const {
      switches,
      windows,
      levels: [bills],
    } = advice.choices;
    expect(switches).toMatchObject([
      { lever: 'ttl', text: 'Use the 5-minute cache', isAdvised: false, changes: { ttl: '5m' } },
      {
        lever: 'subagent-ttl',
        text: 'Use the 1-hour cache for subagents',
        isAdvised: true,
        changes: { subagentTtl: '1h' },
      },
      { lever: 'idle', text: 'Compact idle sessions from 100k', isAdvised: true, changes: { idle: 100_000 } },
    ]);
    const [advised, current] = [advice.window, 400_000].map((window) => windows.indexOf(window));
    expect([bills.beforeUsd, bills.usd[0][0][current]]).toEqual([
      advice.beforeUsd,
      expect.closeTo(advice.beforeUsd, 9),
    ]);
    const usd = advice.bills.usd({ idle: 100_000, window: advice.window });
    expect(bills.usd[0b100][0][advised]).toBeCloseTo(usd, 9);
    expect([advice.options[0].model, bills.usd[0b100][1][advised]]).toEqual([SONNET, expect.closeTo(usd / 2, 6)]);
    expect(bills.compactions[0b110][advised]).toBe(advice.evidence.after.compactions);
  });

  it('leave out a lever with nothing to act on', () => {
    const { choices } = adviceFor(personFrom([thread({ calls: 60 })]), { detail: 'page' });
    expect(choices.switches.map(({ lever }) => lever)).toEqual(['ttl', 'idle']);
  });
});
