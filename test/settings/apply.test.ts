import { createHash } from 'node:crypto';
import { chmodSync, existsSync, linkSync, lstatSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { Journal } from '../../src/settings/journal.js';
import { jsonEditor } from '../../src/settings/json-editor.js';
import { SettingsFile } from '../../src/settings/settings-file.js';
import { allOrNothing } from '../../src/settings/transaction.js';
import { codexHistory, history, OPUS, session } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const USER = 'home/.claude/settings.json';
const CODEX = 'home/.codex/config.toml';
const logs = history(3);
/** These logs look like a subscriber's, who would not be moved to the 5m cache. */
const APPLY = '--apply --billing api';
const windowIn = (box, name) => JSON.parse(box.read(name).trim()).modelSettings[OPUS].autoCompactWindow;

describe('--apply and --undo', () => {
  it('write an integer and the TTL, keep every other byte, and come back exactly', () => {
    const start = '\uFEFF{\r\n\t"permissions": { "allow": ["a","b"] },\r\n\t"n":   1.0';
    const original = `${start}\r\n}`;
    const box = sandbox({ ...logs, [USER]: original });
    const { window } = box.json('--billing api').recommendations[0];
    expect(box.run(APPLY).stderr).toContain(`autoCompactWindow: (not set) -> ${window}`);
    const written = `${start},\r\n\t"modelSettings": {\r\n\t\t"${OPUS}": {\r\n\t\t\t"autoCompactWindow": ${window}\r\n\t\t}\r\n\t},\r\n\t"promptCacheTtl": "5m"\r\n}`;
    expect(box.read(USER)).toBe(written);
    const backup = readdirSync(box.path('home/.claude/compactsim')).find((name) => name.endsWith('.bak'));
    expect(box.read(`home/.claude/compactsim/${backup}`)).toBe(original);

    expect(box.run(APPLY).stderr).toContain('Nothing to change');
    expect(box.read(USER)).toBe(written);
    box.run('--undo');
    expect(box.read(USER)).toBe(original);
    expect(box.run('--undo')).toMatchObject({ status: 0, stderr: expect.stringContaining('Nothing to undo') });
  });

  it('keep edits made since, even to our own keys', () => {
    const box = sandbox({ ...logs, [USER]: '{ "theme": "dark" }' });
    box.run(APPLY);
    box.write(USER, box.read(USER).replace('dark', 'light').replace('"5m"', '"1h"'));
    expect(box.run('--undo').stderr).toContain('Left promptCacheTtl');
    expect(box.read(USER)).toBe('{ "theme": "light", "promptCacheTtl": "1h" }');
  });

  it.skipIf(process.platform === 'win32')('keep the mode and a symbolic link', () => {
    const box = sandbox({ ...logs, 'dotfiles/settings.json': '{}' });
    chmodSync(box.path('dotfiles/settings.json'), 0o640);
    symlinkSync(box.path('dotfiles/settings.json'), box.path(USER));
    box.run(APPLY);
    expect([lstatSync(box.path(USER)).isSymbolicLink(), statSync(box.path(USER)).mode & 0o777]).toEqual([true, 0o640]);
    expect(windowIn(box, 'dotfiles/settings.json')).toBeGreaterThanOrEqual(100_000);
  });

  it('keep a hard link', () => {
    const box = sandbox({ ...logs, 'dotfiles/settings.json': '{}' });
    linkSync(box.path('dotfiles/settings.json'), box.path(USER));
    box.run(APPLY);
    expect(windowIn(box, 'dotfiles/settings.json')).toBeGreaterThanOrEqual(100_000);
    box.run('--undo');
    expect([box.read('dotfiles/settings.json'), statSync(box.path(USER)).nlink]).toEqual(['{}', 2]);
  });

  it('leave a read-only file untouched, and can undo once it is writable again', () => {
    const box = sandbox({ ...logs, [USER]: '{}' });
    chmodSync(box.path(USER), 0o444);
    expect(box.refusal(APPLY)).toContain('read-only');
    expect([box.read(USER), existsSync(box.path('home/.claude/compactsim'))]).toEqual(['{}', false]);
    chmodSync(box.path(USER), 0o644);
    box.run(APPLY);
    chmodSync(box.path(USER), 0o444);
    expect(box.refusal('--undo')).toContain('read-only');
    chmodSync(box.path(USER), 0o644);
    box.run('--undo');
    expect(box.read(USER)).toBe('{}');
  });

  it('undo from a record that release 0.1 wrote', () => {
    const box = sandbox({ [USER]: `{ "modelSettings": { "${OPUS}": { "autoCompactWindow": 180000 } }, "a": 1 }` });
    const record = {
      changes: [{ key: ['modelSettings', OPUS, 'autoCompactWindow'], after: 180_000 }],
      addedParents: [['modelSettings', OPUS], ['modelSettings']],
      writtenHash: 'of the file before it was edited',
      fileExisted: true,
    };
    const stem = createHash('sha256').update(box.path(USER)).digest('hex').slice(0, 8);
    box.write(`home/.claude/compactsim/window-${stem}.undo`, JSON.stringify(record));
    box.run('--undo');
    expect(box.read(USER)).toBe('{ "a": 1 }');
  });

  it('go back to what the person had after two runs', () => {
    const original = '{ "promptCacheTtl": "1h" }';
    const box = sandbox({ ...logs, [USER]: original });
    box.run(`${APPLY} --rediscovery 60k,30`);
    const first = windowIn(box, USER);
    box.write(USER, box.read(USER).replace('{', '{ "a": 1,'));
    box.run(`${APPLY} --rediscovery none`);
    expect(windowIn(box, USER)).toBeLessThan(first);
    box.run('--undo');
    expect(box.read(USER)).toBe(original.replace('{', '{ "a": 1,'));
  });

  it.each([
    '{\n  "a": 1,\n}',
    '// note\n{}',
    '[]',
    '{"modelSettings": 5}',
    '{"promptCacheTtl":"1h","promptCacheTtl":"1h"}',
    '{"model": 5}',
  ])('leave %j untouched', (text) => {
    const box = sandbox({ ...logs, [USER]: text });
    box.refusal(APPLY);
    expect(box.read(USER)).toBe(text);
  });

  it('leave a file that changed meanwhile untouched', () => {
    const box = sandbox({ 's.json': '{}' });
    const journal = new Journal(box.dir, box.path('s.json'), 'window');
    const file = new SettingsFile(box.path('s.json'), jsonEditor, journal);
    box.write('s.json', '{"theirs":1}');
    expect(() => allOrNothing((transaction) => file.apply(file.plan([{ key: ['a'], value: 1 }]), transaction))).toThrow(
      /changed while/,
    );
    expect([box.read('s.json'), journal.read()]).toEqual(['{"theirs":1}', undefined]);
  });

  it('never apply the demo', () => {
    const box = sandbox();
    expect([box.refusal('--demo --apply').includes('demo'), existsSync(box.path(USER))]).toEqual([true, false]);
  });

  it.each([
    '# Mine\nmodel = "gpt-5.5"   # best\n\n[mcp_servers.a]\nargs = [ "x",  "y" ]\nstarted = 2026-01-01T09:00:00Z\nbig = 9007199254740993\n',
    '# Mine\r\n[tui]\r\nratio = 1.0\r\n',
    'model_auto_compact_token_limit = 240_000 # mine\n[tui]\nx = 1',
    'model_auto_compact_token_limit = 9223372036854775807\n',
  ])("edit only Codex's top-level key in %j", (original) => {
    const box = sandbox({ ...codexHistory(3), [CODEX]: original });
    const { window } = box.json('--apply').recommendations[0];
    const lines = (text) => text.split('\n').filter((line) => line.trim() !== '' && !line.startsWith('model_auto'));
    expect(lines(box.read(CODEX))).toEqual(lines(original));
    expect(box.json('').recommendations[0]).toMatchObject({
      action: 'keep',
      current: window,
      currentSource: { source: 'settings' },
    });
    box.write(CODEX, `${box.read(CODEX)}\n# later\n`);
    box.run('--undo');
    expect(lines(box.read(CODEX)).map((line) => line.trim())).toEqual([
      ...lines(original).map((line) => line.trim()),
      '# later',
    ]);
    expect(box.read(CODEX).includes('model_auto')).toBe(original.includes('model_auto'));
  });

  it('write to neither client when one file is broken', () => {
    const box = sandbox({ ...logs, ...codexHistory(3), [CODEX]: 'a = 1\nkey = "secret' });
    expect(box.refusal('--apply')).toMatch(/config\.toml:2: this is not valid TOML/);
    expect(existsSync(box.path(USER))).toBe(false);
  });
});

describe('every lever', () => {
  // Breaks that outlast any cache, pauses that outlast the 5m one, a subagent that waits as long, and a
  // session with no break, which only a window can help.
  const gap = (step) => (step % 12 === 11 ? 7200 : step % 3 === 0 ? 900 : 10);
  const slow = {
    ...history(2, { gap, ttl: 300, growth: () => 1000 }),
    'home/.claude/projects/app/long.jsonl': session('long', { calls: 400, ttl: 300 }),
    'home/.claude/projects/app/s0/subagents/agent-a.jsonl': session('a', {
      calls: 60,
      gap: () => 600,
      ttl: 300,
      isSidechain: true,
      sessionId: 's0',
    }),
  };
  const ALL = `${APPLY} --rediscovery 30k,20`;

  it('is written, found in force and undone', () => {
    const original = '{\n  "idleCompaction": false,\n  "env": { "MINE": "1" }\n}\n';
    const box = sandbox({ ...slow, [USER]: original });
    const [{ changes }] = box.json(ALL).recommendations;
    const to = Object.fromEntries(changes.map((change) => [change.lever, change.to]));
    expect(Object.keys(to).sort()).toEqual(['idle', 'subagent-ttl', 'ttl', 'window']);
    expect(JSON.parse(box.read(USER))).toEqual({
      modelSettings: { [OPUS]: { autoCompactWindow: to.window } },
      promptCacheTtl: '1h',
      subagentPromptCacheTtl: '1h',
      idleCompaction: true,
      env: { MINE: '1', CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS: String(to.idle) },
    });
    expect(box.json(ALL).recommendations[0]).toMatchObject({ action: 'keep', changes: [] });
    box.write(USER, box.read(USER).replace('MINE', 'OURS'));
    box.run('--undo');
    expect(box.read(USER)).toBe(original.replace('MINE', 'OURS'));
  });

  it.each([
    [
      'window',
      { '.claude/settings.json': '{"modelSettings":{"claude-opus-5-5[1m]":{"autoCompactWindow":900000}}}' },
      {},
    ],
    ['window', { 'managed/managed-settings.json': '{"autoCompactWindow":900000}' }, {}],
    ['window', {}, { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '900000' }],
    ['window', {}, { DISABLE_AUTO_COMPACT: '1' }],
    ['ttl', {}, { FORCE_PROMPT_CACHING_5M: '1' }],
    ['subagent-ttl', {}, { CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL: '5m' }],
    ['idle', { '.claude/settings.local.json': '{"idleCompaction":false}' }, {}],
  ])('is refused whole when the %s would lose to %j %j', (lever, files, env) => {
    const box = sandbox({ ...slow, ...files });
    const message = box.refusal(ALL, { env });
    expect(message).toContain(`Nothing was written, since Claude Code would not use the new ${lever}:`);
    expect(message).toContain(Object.keys(env)[0] ?? box.path(Object.keys(files)[0]));
    expect(existsSync(box.path(USER))).toBe(false);
  });
});

describe('the evidence for --apply', () => {
  /** The working folder's one session is on another model than the rest. */
  function projectBox(files = {}) {
    const box = sandbox({ ...logs, ...files });
    box.write('home/.claude/projects/here/x.jsonl', session('x', { cwd: box.dir, model: 'claude-sonnet-5-5' }));
    return box;
  }

  it.each([
    ['project', '.claude/settings.json'],
    ['local', '.claude/settings.local.json'],
  ])("is the project's own history for the %s file, which is removed again", (scope, name) => {
    const box = projectBox();
    box.run(`--apply --scope ${scope}`);
    expect(Object.keys(JSON.parse(box.read(name)).modelSettings)).toEqual(['claude-sonnet-5-5']);
    expect(existsSync(box.path(USER))).toBe(false);
    expect(box.run(`--apply --scope ${scope}`).stderr).toContain('Nothing to change');
    box.run(`--undo --scope ${scope}`);
    expect(existsSync(box.path(name))).toBe(false);
  });

  it('stays in limits for a subscriber once it has set their TTL', () => {
    const box = sandbox(history(3));
    expect(box.run('--apply').stderr).toContain('promptCacheTtl');
    expect(box.json('').recommendations[0]).toMatchObject({ billing: 'plan', action: 'keep' });
  });

  it('is missing in a folder where no session ran', () => {
    expect(sandbox(logs).refusal('--apply --scope project')).toContain('No session ran in this folder');
  });

  it.each(['--project app', 'home/.claude/projects/app'])('from %s needs a scope', (part) => {
    const box = sandbox(logs);
    expect([box.refusal(`${part} --apply`).includes('--scope user'), existsSync(box.path(USER))]).toEqual([
      true,
      false,
    ]);
    const [{ window }] = box.json(`${part} --apply --scope user`).recommendations;
    expect(windowIn(box, USER)).toBe(window);
  });

  it('starts from the settings that it changes, even with named logs', () => {
    const box = sandbox({ ...logs, [USER]: '{"autoCompactWindow":700000}' });
    expect(box.json('home/.claude/projects --apply --scope user').recommendations[0].current).toBe(700_000);
  });

  it('is refused when every project sets its own window', () => {
    const box = sandbox({ 'app/.claude/settings.json': '{"autoCompactWindow":900000}' });
    box.write('home/.claude/projects/app/s.jsonl', session('s', { cwd: box.path('app') }));
    expect(box.refusal('--apply')).toContain(`${box.path('app/.claude/settings.json')} wins`);
  });

  it('passes over a client that has no such scope', () => {
    const box = projectBox();
    const [[name, [meta, ...lines]]] = Object.entries(codexHistory(1));
    box.write(name, [{ ...meta, payload: { ...meta.payload, cwd: box.dir } }, ...lines]);
    const { status, stderr } = box.run('--apply --scope local');
    expect([status, existsSync(box.path('.claude/settings.local.json'))]).toEqual([0, true]);
    expect(stderr).toContain('Codex has no local settings file');
  });
});
