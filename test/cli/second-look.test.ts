import { describe, expect, it } from 'vitest';
import { assistant, codexHistory, history, OPUS, session } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const DAY = 86_400;
const flat = (text) => text.replace(/\s+/g, ' ');

it('advises nothing for a saving that only work before the period would have had', () => {
  // Long sessions two months ago, and short ones since.
  const box = sandbox(history(4));
  for (let day = 50; day < 80; day += 3) {
    const calls = Array.from({ length: 200 }, (_, i) =>
      assistant(`${day}-${i}`, { read: i * 200, write5m: 200 }, { sessionId: `late${day}`, seconds: day * DAY + i }),
    );
    box.write(`home/.claude/projects/app/late${day}.jsonl`, calls);
  }
  expect(box.json('--levers window --since 2026-01-01').recommendations[0].savingPercent).toBeGreaterThan(5);
  const [plan] = box.json('--levers window --apply').recommendations;
  expect(plan).toMatchObject({ action: 'keep', savingPercent: 0, period: { from: '2027-01-20', to: '2027-02-16' } });
  expect(() => box.read('home/.claude/settings.json')).toThrow(/ENOENT/);
  const [next] = box.json(`--levers window --current ${plan.evidence.best}`).recommendations;
  expect(next.beforeUsd).toBeCloseTo(plan.beforeUsd, 6);
});

it("answers for one client, and applies to it alone, with that client's profile", () => {
  const box = sandbox({ ...history(3), ...codexHistory(3) });
  expect(
    box
      .json('')
      .recommendations.map(({ profile }) => profile)
      .sort(),
  ).toEqual(['claude-code', 'codex']);
  expect(box.json('--profile codex --apply').recommendations.map(({ profile }) => profile)).toEqual(['codex']);
  expect(box.read('home/.codex/config.toml')).toContain('model_auto_compact_token_limit');
  expect(() => box.read('home/.claude/settings.json')).toThrow(/ENOENT/);
});

it('says so when the window that it set is not that of the model which the client starts on', () => {
  const applied = (model) => sandbox(history(3, { model })).run('--apply').stderr;
  expect(applied(OPUS)).toMatch(/starts on claude-opus-5-6.*--model claude-opus-5-6/);
  expect(applied('claude-opus-5-6')).not.toContain('starts on');
});

describe('calls with no price', () => {
  const unpriced = [assistant('u', { input: 1e5 }, { model: 'acme-coder', sessionId: 'u', seconds: 5 * DAY })];

  it('are never shown as $0, and the total says that it lacks them', () => {
    const box = sandbox({ 'a.jsonl': [assistant('a', { input: 1e6 })], 'u.jsonl': unpriced });
    const { stdout } = box.run('audit . --by day');
    expect(stdout).toMatch(/^\$4\.00 at API prices, for the calls that have one/);
    expect(stdout.split('\n').find((line) => line.startsWith('2026-12-06 Sun'))).not.toContain('$');
  });

  it('leave no total of web searches alone', () => {
    const searched = assistant('a', { input: 9, server_tool_use: { web_search_requests: 7 } }, { model: 'acme-coder' });
    expect(sandbox({ 'a.jsonl': [searched] }).run('audit .').stdout).toMatch(/^No model here has a price/);
  });

  it('are not taken for a change in prices', () => {
    const box = sandbox({
      ...history(3),
      'home/.claude/projects/app/n.jsonl': session('n', { model: 'claude-opus-9' }),
    });
    expect(flat(box.run(`--model ${OPUS}`).stdout)).toMatch(/came to \$49\.45, without the calls that have no price\./);
  });
});
