import { describe, expect, it } from 'vitest';
import { checked, SETTINGS, started } from '../support/git-repository.js';
import { assistant, codexHistory, history, OPUS, rollout, session } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const DAY = 86_400;

describe('an audit', () => {
  it('is dated from its first call to its last, subagents and lone sessions included', () => {
    const box = sandbox({
      'logs/early.jsonl': [assistant('early', { input: 9 }, { sessionId: 'early', seconds: -90 * DAY })],
      'logs/s.jsonl': session('s'),
      'logs/s/subagents/agent-a.jsonl': [assistant('a', { input: 9 }, { isSidechain: true, seconds: 3 * DAY })],
    });
    expect(box.run('audit logs').stdout).toContain('2026-09-02 to 2026-12-04, 2 sessions, 302 calls');
  });

  it("gives a project's row and its --project the same calls, after the agent changed folder", () => {
    const box = sandbox({
      'logs/s.jsonl': session('s', { calls: 3 }),
      'logs/s/subagents/agent-a.jsonl': [assistant('a', { input: 9 }, { isSidechain: true, cwd: '/work/docs' })],
    });
    expect(box.json('audit logs --names').byProject).toMatchObject([{ project: '/work/app', calls: 4 }]);
    expect(box.json('audit logs --project app').recorded.calls).toBe(4);
  });

  it("takes one client's logs with that client's profile", () => {
    const both = sandbox({ ...history(2, { window: 200_000 }), ...codexHistory(2) });
    const { recorded, estimated } = sandbox(history(2, { window: 200_000 })).json('audit');
    expect(both.json('audit --profile claude-code')).toMatchObject({ recorded, estimated });
    expect(both.json('audit --profile codex').recorded.calls).toBe(220);
  });

  it('finds the window that the plan does, when an earlier session had a larger limit', () => {
    const calls = [200_000, 243_000, 245_000, undefined, 30_000].map((input, i) =>
      input ? { seconds: i * 10, input } : { seconds: i * 10, compacted: { message: '' } },
    );
    const earlier = JSON.parse(JSON.stringify(rollout('a', calls.slice(0, 1))).replace('258400', '353400'));
    const box = sandbox({
      'home/.codex/sessions/rollout-a.jsonl': earlier,
      'home/.codex/sessions/rollout-b.jsonl': rollout('b', calls, { day: 1 }),
    });
    expect(box.json('audit').drift).toMatchObject([{ configured: 244_800, drifted: false }]);
  });
});

it('numbers each person alike in the plan and in an audit, under any dates', () => {
  const box = sandbox();
  for (const [person, calls, model] of [
    ['a', 100, 'claude-fable-5-2'],
    ['b', 300, 'claude-haiku-5-5'],
    ['c', 200, OPUS],
  ]) {
    box.write(`${person}.jsonl`, session(person, { calls, model, day: calls / 100 }));
    box.run(`export ${person}.jsonl --person ${person} --output team-${person}.jsonl`);
  }
  const pool = 'team-a.jsonl team-b.jsonl team-c.jsonl';
  const modelOf = Object.fromEntries(box.json(pool).team.people.map(({ person, model }) => [person, model]));
  expect(modelOf).toEqual({ 'person 1': 'claude-haiku-5-5', 'person 2': OPUS, 'person 3': 'claude-fable-5-2' });
  const callsOf = (dates) =>
    Object.fromEntries(box.json(`audit ${pool} ${dates}`).byPerson.map(({ person, calls }) => [person, calls]));
  expect(callsOf('')).toEqual({ 'person 1': 300, 'person 2': 200, 'person 3': 100 });
  expect(callsOf('--until 2026-12-02')).toEqual({ 'person 3': 100 });
});

it('says on the first screen that a variable would override the window to set', () => {
  const box = sandbox({ ...history(3), ...codexHistory(1) });
  const said = 'First remove CLAUDE_CODE_AUTO_COMPACT_WINDOW';
  expect(box.run('', { env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '900000' } }).stdout).toContain(said);
  expect(box.run('').stdout).not.toContain(said);
});

it('says what changed when a pull request pins the model that did most of the work', () => {
  const repo = started({
    'logs/a.jsonl': session('a'),
    'logs/b.jsonl': session('b', { calls: 150, model: 'claude-haiku-5-5' }),
  });
  const { status, changedInputs } = checked(repo.with({ [SETTINGS]: JSON.stringify({ model: OPUS }) }));
  expect(status).toBe(1);
  expect(changedInputs).toContainEqual({ input: 'model', before: 'the one that each session ran on', after: OPUS });
});

describe("a gate's suggested window, on work that moved to another model,", () => {
  const FABLE = 'claude-fable-5-2';
  const logs = { 'logs/a.jsonl': session('a', { calls: 900 }) };
  for (let day = 1; day <= 7; day++) logs[`logs/${day}.jsonl`] = session(`s${day}`, { calls: 120, day, model: FABLE });
  const longer = { 'CLAUDE.md': 'word '.repeat(8000) };

  it('passes as printed, and is for every model', () => {
    const repo = started(logs).with(longer);
    const [, window] = checked(repo).remedy.match(/\(autoCompactWindow = (\d+) in \.claude.settings\.json\)/);
    repo.write(SETTINGS, `{"autoCompactWindow":${window}}`);
    expect(checked(repo).status).toBe(0);
  });

  it('is left out where it would reach only the old model', () => {
    const settings = JSON.stringify({ modelSettings: { [FABLE]: { autoCompactWindow: 500_000 } } });
    expect(checked(started({ ...logs, [SETTINGS]: settings }).with(longer)).remedy).toMatch(
      /^Cut the instructions[^;]*$/,
    );
  });
});

it("says that a subscriber's advice in a sweep is not for dollars", () => {
  expect(sandbox().run('sweep --demo').stdout).toContain('the advice is for your usage limits');
});

it("names a team's people whose work stops early, and those whose work is before the period", () => {
  const box = sandbox();
  for (const [person, days] of [
    ['steady', [100, 110, 120]],
    ['late', [100]],
    ['gone', [0]],
  ]) {
    for (const day of days) box.write(`${person}/${day}.jsonl`, session(`${person}${day}`, { day }));
    box.run(`export ${person} --person ${person} --output team/${person}.jsonl`);
  }
  const text = box.run('team --names').stdout.replace(/\s+/g, ' ');
  expect(text).toContain('The logs of late show no work in the last week of these days. If an export is late, these');
  expect(text).toContain('The logs of gone end before these days, and are left out.');
});
