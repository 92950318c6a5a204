import { beforeAll, describe, expect, it } from 'vitest';
import { codexHistory, OPUS, session } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

/** Each has another model, window or cache lifetime, and the last changed their window half way. */
const PEOPLE = {
  p1: () => ({ model: OPUS, window: 400_000 }),
  p2: () => ({ model: 'claude-sonnet-4-6', window: 200_000, ttl: 300 }),
  p3: (i) => ({ model: 'claude-fable-5-2', window: i < 2 ? 300_000 : 150_000 }),
};
const NAMES = Object.keys(PEOPLE);

const box = sandbox();
// A team's plan is in dollars, even where its people are subscribers.
const adviceFor = (args) => box.json(`${args} --names --billing api`).recommendations[0];
const found = {};

beforeAll(() => {
  for (const [person, options] of Object.entries(PEOPLE)) {
    for (let i = 0; i < 4; i++)
      box.write(`${person}/${i}.jsonl`, session(`${person}-${i}`, { calls: 260 + 17 * i, day: 3 * i, ...options(i) }));
    expect(box.run(`export ${person} --person ${person} --output pool/${person}.jsonl`).status).toBe(0);
  }
  found.own = Object.fromEntries(NAMES.map((person) => [person, adviceFor(`pool/${person}.jsonl`)]));
  found.pool = adviceFor('pool');
});

const total = (rows, key) => rows.reduce((sum, row) => sum + row[key], 0);
const rowOf = (person) => found.pool.evidence.people.each.find((row) => row.person === person);

describe('a pool', () => {
  it('prices each person as their own history does', () => {
    expect(NAMES.map((person) => [rowOf(person).model, rowOf(person).current])).toEqual([
      [OPUS, 400_000],
      ['claude-sonnet-4-6', 200_000],
      ['claude-fable-5-2', 150_000],
    ]);
    for (const [person, { window, paidUsd, beforeUsd, afterUsd }] of Object.entries(found.own))
      expect(rowOf(person)).toMatchObject({
        window,
        paidUsd: expect.closeTo(paidUsd, 9),
        beforeUsd: expect.closeTo(beforeUsd, 9),
        ownAfterUsd: expect.closeTo(afterUsd, 9),
      });
  });

  it('costs what its people do, and says what a setting each would add', () => {
    const { beforeUsd, afterUsd, evidence } = found.pool;
    const { each, extraSavingPercent } = evidence.people;
    expect(beforeUsd / total(each, 'beforeUsd')).toBeCloseTo(1, 4);
    expect(afterUsd / total(each, 'afterUsd')).toBeCloseTo(1, 4);
    expect(extraSavingPercent).toBeCloseTo(100 * (1 - total(each, 'ownAfterUsd') / total(each, 'afterUsd')), 9);
  });

  it("saves nothing for someone whose model's limit is below the shared window", () => {
    box.write('wide/0.jsonl', session('wide', { calls: 3000, window: 900_000, rereads: 30 }));
    box.run('export wide --person p4 --output wide.jsonl');
    const { window, evidence } = adviceFor('wide.jsonl pool/p2.jsonl --levers window --rediscovery 80k');
    expect(window).toBeGreaterThan(200_000);
    expect(evidence.people.each.find(({ person }) => person === 'p2').savingPercent).toBe(0);
  });

  it('gives one person their own answer with --person', () => {
    const { history: _, ...own } = found.own.p2;
    expect(adviceFor('pool --person P2')).toMatchObject(own);
    expect(box.refusal('pool --person p9')).toContain('compactsim audit pool --by person --names');
  });

  it('audits by person, and finds drift and a change of window in each alone', () => {
    const pool = box.json('audit pool --by person --names');
    for (const person of NAMES) {
      const own = box.json(`audit pool/${person}.jsonl --names --billing api`);
      const theirs = (rows) => rows.filter((row) => row.person === person);
      expect(theirs(pool.byPerson)).toMatchObject([{ usd: expect.closeTo(own.recorded.usd, 9), sessions: 4 }]);
      expect(theirs(pool.drift)).toEqual(own.drift);
      expect(theirs(pool.beforeAndAfter)).toEqual(own.beforeAndAfter);
    }
    expect(pool.beforeAndAfter).toMatchObject([
      { person: 'p3', settings: [{ lever: 'window', from: 300_000, to: 150_000 }] },
    ]);
  });

  it('prints managed settings that put the advice in force, and numbers its people', () => {
    const { stdout } = box.run('pool --explain');
    for (const text of [stdout, box.run('pool').stdout]) {
      expect(text).toContain('person 3');
      expect(text).not.toMatch(/\bp[123]\b/);
    }
    const [, printed] = /managed-settings\.json:?\s*(\{[\s\S]*?\n\})/.exec(stdout);
    const machine = sandbox({ 'managed/managed-settings.json': printed });
    const claude = machine.json('settings').clients.find(({ client }) => client === 'claude-code');
    expect(claude.trigger).toBe(found.pool.window - 33_000);
  });

  it("prints Codex's managed config", () => {
    const codex = sandbox(codexHistory(4));
    for (const i of [0, 1, 2, 3])
      codex.run(`export home/.codex/sessions/rollout-${i}.jsonl --person p${i % 2} --output pool.jsonl`);
    const [{ window }] = codex.json('pool.jsonl').recommendations;
    expect(codex.run('pool.jsonl --explain').stdout).toMatch(
      new RegExp(`managed_config.toml:?\\s+model_auto_compact_token_limit = ${window}\\n`),
    );
  });

  it('is refused by --apply', () => {
    box.write('home/.claude/settings.json', '{}');
    expect(box.refusal('pool --apply --scope user')).toContain("several people's");
    expect(box.read('home/.claude/settings.json')).toBe('{}');
  });
});
