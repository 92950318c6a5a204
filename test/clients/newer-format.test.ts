import { existsSync, utimesSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { assistant, at, OPUS } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const NOTICE = 'latest logs are in a newer format';
const UUID = '0a1b2c3d-0000-4000-8000-00000000000';
const piHeader = (version) => ({ type: 'session', version, id: 's', cwd: '/work', timestamp: at(0) });
const piCall = {
  type: 'message',
  id: 'a',
  parentId: null,
  timestamp: at(1),
  message: { role: 'assistant', provider: 'anthropic', model: OPUS, usage: { input: 9000, output: 10 } },
};
const usage = { input_tokens: 9000, output_tokens: 10, total_tokens: 9010 };
const rollout = (version) => [
  { timestamp: at(0), type: 'session_meta', payload: { id: version, cli_version: version } },
  { timestamp: at(1), type: 'turn_context', payload: { model: 'gpt-5.2' } },
  {
    timestamp: at(2),
    type: 'event_msg',
    payload: { type: 'token_count', info: { total_token_usage: usage, last_token_usage: usage } },
  },
];
const transcript = (version) => [{ ...assistant('a', { write5m: 10_000 }), version }];
const CLIENTS = [
  ['Claude Code', (n) => `home/.claude/projects/app/${UUID}${n}.jsonl`, transcript('2.1.0'), transcript('3.0.0')],
  ['Codex', (n) => `home/.codex/sessions/rollout-${n}.jsonl`, rollout('0.177.4'), rollout('1.0.0')],
  [
    'pi',
    (n) => `home/.pi/agent/sessions/app/2027-01-02T09-00-00-000Z_${n}.jsonl`,
    [piHeader(3), piCall],
    [piHeader(4), piCall],
  ],
];
const UNKNOWN = [{ kind: 'reply', spent: { tokens: { in: 9000, out: 10 } } }];

/** Each file is a minute newer than the one before. */
function boxWith(...files) {
  const box = sandbox(Object.fromEntries(files));
  for (const [i, [name]] of files.entries()) utimesSync(box.path(name), 1e9 + i * 60, 1e9 + i * 60);
  return box;
}
const reportOf = (box, command = 'audit') => box.run(command).stdout.replace(/\s+/g, ' ');

describe.each(CLIENTS)("%s's newer format", (title, pathOf, known, newer) => {
  it('is reported where the newest log holds calls that are not understood, from the cache too', () => {
    const box = boxWith([pathOf(1), known], [pathOf(2), UNKNOWN]);
    for (const command of ['audit', '']) expect(reportOf(box, command)).toContain(`${title}'s ${NOTICE}`);
  });

  it('is reported where a session goes on in records that are not understood, and not for one of them', () => {
    const [unknown] = UNKNOWN;
    expect(reportOf(boxWith([pathOf(1), [...known, unknown, unknown, unknown]]))).toContain(NOTICE);
    expect(reportOf(boxWith([pathOf(1), [...known, unknown]]))).not.toContain(NOTICE);
    expect(reportOf(boxWith([pathOf(1), [...known, unknown, unknown, unknown, ...known]]))).not.toContain(NOTICE);
  });

  it('is reported for an unknown major version', () => {
    expect(reportOf(boxWith([pathOf(1), newer]))).toContain(NOTICE);
  });

  it('is not seen in an older log, a session with no calls, or a stray file', () => {
    const stray = pathOf(1).replace(/[^/]+$/, 'notes.jsonl');
    const box = boxWith([pathOf(0), UNKNOWN], [pathOf(1), known], [pathOf(2), [{ kind: 'prompt' }]], [stray, UNKNOWN]);
    expect(box.json('audit').recorded.calls).toBe(1);
    expect(reportOf(box)).not.toContain(NOTICE);
  });
});

it('makes --apply pass over the client, and print the lines to paste', () => {
  const [[, pathOf]] = CLIENTS;
  const calls = Array.from({ length: 200 }, (_, i) => ({
    ...assistant(`m${i}`, { read: i && 7000 + i * 3000, write5m: i ? 3000 : 10_000, output: 100 }),
    timestamp: at(i * 10),
  }));
  const box = boxWith([pathOf(1), calls], [pathOf(2), UNKNOWN]);
  expect(box.refusal('--apply')).toMatch(/Claude Code is newer than compactsim knows.*\n\{\n/);
  expect(existsSync(box.path('home/.claude/settings.json'))).toBe(false);
});

it("does not take subagents' totals after the last call for a newer format", () => {
  const [[, pathOf, known]] = CLIENTS;
  const result = { type: 'user', parentUuid: 'a', toolUseResult: { usage } };
  expect(reportOf(boxWith([pathOf(1), [...known, result, result, result]]))).not.toContain(NOTICE);
});
