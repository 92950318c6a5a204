import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { randomLcg } from 'd3-random';
import { describe, expect, it } from 'vitest';
import { lastApplied } from '../../src/history/applied-record.js';
import { audit, recommend } from '../../src/index.js';
import { verdictLines } from '../../src/report/verdict.js';
import { at, history, OPUS as LOGGED_MODEL, session } from '../support/logs.js';
import { PROJECT, sandbox } from '../support/sandbox.js';
import { OPUS, PRICES, sessions, traceFrom } from '../support/work.js';

/** The same work each time: a fortnight of one session a day, from a day on. */
function fortnight(first, more) {
  const random = randomLcg(0.1 + first / 100);
  const usual = { calls: 400, growth: 1500, ttl: 300, window: 400_000, endsTurn: () => random() < 0.15 };
  return sessions(14, (i) => ({ ...usual, day: first + i, ...more }));
}
const usdOf = (threads) => {
  const { recorded, estimated } = audit(traceFrom(threads), { prices: PRICES });
  return recorded.usd + estimated.usd;
};
const adviceOn = (threads, more) => recommend(traceFrom(threads), { prices: PRICES, ...more })[0];
const changed = (more, always) => [...fortnight(0, always), ...fortnight(14, { ...always, ...more })];

describe('a change that shows in the logs', () => {
  it.each([
    [0, 170_000],
    [25, 130_000],
    [0, 1e6],
  ])('with %i lost calls, at a window of %i, gets what it really saved or lost', (lost, window) => {
    const truth = 100 * (1 - usdOf(fortnight(14, { lost, window })) / usdOf(fortnight(14, { lost })));
    const { verdict } = adviceOn(changed({ window }, { lost }));
    expect(verdict).toMatchObject({ since: '2026-11-15', days: 14, settings: [{ lever: 'window', from: 400_000 }] });
    expect(verdict.actualUsd).toBeCloseTo(usdOf(fortnight(14, { lost, window })), 6);
    expect([Math.sign(verdict.savingPercent), Math.abs(verdict.savingPercent - truth) < 3]).toEqual([
      Math.sign(truth),
      true,
    ]);
  });

  it('that clearly lost is taken back by the next plan', () => {
    const { verdict, action, window, current } = adviceOn(changed({ window: 110_000 }, { lost: 25 }));
    expect([verdict.interval[1] < 0, action, window > current]).toEqual([true, 'set', true]);
    expect(verdictLines(verdict)[0]).toMatch(
      /^Since 15 Nov you have paid \$[\d,]+\. .* so you lost \d+% \(\d+% to \d+%\)\.$/,
    );
  });

  it('saved less, the more re-discovery there is taken to be', () => {
    const savingWith = (calls) =>
      adviceOn(changed({ window: 170_000 }), { rediscovery: { tokens: 1500 * calls, calls } }).verdict.savingPercent;
    expect([savingWith(0) > savingWith(5), savingWith(5) > savingWith(20)]).toEqual([true, true]);
  });

  it('is the same in an audit', () => {
    const threads = () => changed({ window: 170_000 });
    expect(audit(traceFrom(threads()), { prices: PRICES }).beforeAndAfter).toMatchObject([adviceOn(threads()).verdict]);
  });

  it('is one verdict for all that changed at once, and in limits for a subscriber', () => {
    const { verdict } = adviceOn(changed({ window: 170_000, ttl: 3600 }));
    expect(verdict.settings).toMatchObject([{ lever: 'window' }, { lever: 'ttl', from: '5m', to: '1h' }]);
    expect(verdictLines(verdict)[0]).toMatch(/^Since the settings changed on 15 Nov, you .* of your limits/);
  });

  it('of the cache alone is priced with the compactions where they were', () => {
    const { verdict } = adviceOn(changed({ ttl: 3600 }), { billing: 'api' });
    expect(verdict.oldSettingUsd).toBeCloseTo(usdOf(fortnight(14)), 0);
  });

  it('is put down to a new model or client where it came with one', () => {
    const older = fortnight(0, { window: 200_000, model: 'claude-opus-4-6' });
    expect(adviceOn([...older, ...fortnight(14)]).verdict.cameWith).toEqual({ model: OPUS });
    const versions = [
      ...fortnight(0, { window: 600_000, compaction: { version: '2.1.300' } }),
      ...fortnight(14, { info: { version: '2.1.358' } }),
    ];
    expect(adviceOn(versions).verdict.cameWith).toEqual({ version: '2.1.358' });
  });

  it('is not found where nothing changed', () => expect(adviceOn(changed({})).verdict).toBeUndefined());
});

describe('a plan that was applied', () => {
  const SETTINGS = 'home/.claude/settings.json';
  const API = '--billing api --levers window';
  /** Runs with the clock at the start of a day of the logs. */
  const onDay = (box, day, args) => {
    const clock = box.write('clock.mjs', `Date.now = () => ${Date.parse(at(day * 86_400 - 60))};`);
    return box.run(args, { nodeArgs: ['--import', clock] });
  };
  function applied(args = API) {
    const box = sandbox(history(6, { window: 400_000 }));
    const [plan] = box.json(args).recommendations;
    expect(onDay(box, 6, `${args} --apply`).status).toBe(0);
    const work = (days, more) => {
      for (let day = 6; day < 6 + days; day++)
        box.write(
          `home/.claude/projects/app/t${day}.jsonl`,
          session(`t${day}`, { day, window: plan.window, calls: 200 + day, ...more }),
        );
    };
    return { box, plan, work, screen: () => box.run(API).stdout.replace(/\s+/g, ' ') };
  }

  it('opens the first screen with its verdict and promise, after the older logs are gone too', () => {
    const { box, plan, work, screen } = applied();
    expect(screen()).toMatch(
      /^Your settings changed on 7 Dec, and there is too little work .* Look again in about 3 days/,
    );
    work(5);
    for (let i = 0; i < 6; i++) rmSync(box.path(`home/.claude/projects/app/s${i}.jsonl`));
    expect(screen()).toMatch(/^Since 7 Dec you have paid \$\d.* so you saved \d+% .* The plan promised \d+%/);
    const { verdict } = box.json(API).recommendations[0];
    expect(verdict).toMatchObject({ since: '2026-12-07', promisedPercent: plan.savingPercent, unused: [] });
    expect(box.json('audit --billing api').beforeAndAfter).toMatchObject([verdict]);
  });

  it('leaves the screen after 28 days of logs, and stays in the JSON', () => {
    const { box, work, screen } = applied();
    work(29, { calls: 110 });
    expect([screen().startsWith('Since'), box.json(API).recommendations[0].verdict.days]).toEqual([false, 29]);
  });

  it('has no verdict once it is undone, and its window is no longer taken to be in force', () => {
    const { box, work } = applied();
    work(5);
    onDay(box, 11, '--undo');
    const [{ verdict, current }] = box.json(API).recommendations;
    expect([verdict, current]).toEqual([undefined, 400_000]);
  });

  it('says which of its settings the client is not using, and why', () => {
    const { box, work } = applied('--billing api');
    work(4, { window: 400_000 });
    const env = { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '400k' };
    const text = box.run('--billing api', { env }).stdout.replace(/\s+/g, ' ');
    expect(text).toContain(
      'the new window is not being used, since CLAUDE_CODE_AUTO_COMPACT_WINDOW in the environment wins.',
    );
    expect(text).toContain('the new cache lifetime is not being used.');
    box.write('managed/managed-settings.json', '{"autoCompactWindow":400000}');
    expect(box.json('--billing api').recommendations[0].verdict.unused[0].cause).toBe(
      'autoCompactWindow in managed/managed-settings.json',
    );
    expect(JSON.parse(box.read(SETTINGS)).modelSettings).toHaveProperty([LOGGED_MODEL]);
  });

  it('says how much more the work costs while the client ignores a setting that is still there', () => {
    const { box, work } = applied('--billing api --levers window');
    work(4, { window: 400_000 });
    const [now, asIgnored] = ['', ' --current 400k'].map((more) => box.json(API + more).recommendations[0]);
    expect(now.ignoredCostPercent).toBeCloseTo(100 * (asIgnored.beforeUsd / now.beforeUsd - 1), 6);
    expect(box.run(API).stdout).toMatch(/Until that is mended, expect \d+% more than the figures below/);
  });

  it('is read from a record of version 1, and a damaged record stops nothing', () => {
    const { box } = applied();
    const folder = box.path('home/.claude/compactsim');
    const name = readdirSync(folder).find((one) => one.endsWith('.applied'));
    cpSync(join(PROJECT, 'test/stored/v1/plan.applied'), join(folder, name));
    expect(lastApplied(box.path('home/.claude'))).toMatchObject({
      promisedPercent: 21,
      settings: [{ from: 400_000, to: 170_000 }],
    });
    box.write(`home/.claude/compactsim/${name}`, '{"format":');
    expect(box.json(API).recommendations[0].verdict).toBeUndefined();
  });
});
