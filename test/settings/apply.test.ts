import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { Journal } from '../../src/settings/journal.js';
import { jsonEditor } from '../../src/settings/json-editor.js';
import { SettingsFile } from '../../src/settings/settings-file.js';
import { codexHistory, history, OPUS } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const USER = 'home/.claude/settings.json';
const CODEX = 'home/.codex/config.toml';
const logs = history(9);
const windowIn = (box, name) => JSON.parse(box.read(name).trim()).modelSettings[OPUS].autoCompactWindow;

describe('--apply and --undo', () => {
  it('write an integer and the TTL, keep every other byte, and come back exactly', () => {
    const start = '\uFEFF{\r\n\t"permissions": { "allow": ["a","b"] },\r\n\t"n":   1.0';
    const original = `${start}\r\n}`;
    const box = sandbox({ ...logs, [USER]: original });
    const { window } = box.json('').recommendations[0];
    expect(box.run('--apply').stderr).toContain(`autoCompactWindow: (not set) -> ${window}`);
    const written = `${start},\r\n\t"modelSettings": {\r\n\t\t"${OPUS}": {\r\n\t\t\t"autoCompactWindow": ${window}\r\n\t\t}\r\n\t},\r\n\t"promptCacheTtl": "5m"\r\n}`;
    expect(box.read(USER)).toBe(written);
    const backup = readdirSync(box.path('home/.claude/compactsim')).find((name) => name.endsWith('.bak'));
    expect(box.read(`home/.claude/compactsim/${backup}`)).toBe(original);

    expect(box.run('--apply').stderr).toContain('Nothing to change');
    expect(box.read(USER)).toBe(written);
    box.run('--undo');
    expect(box.read(USER)).toBe(original);
    expect(box.run('--undo')).toMatchObject({ status: 0, stderr: expect.stringContaining('Nothing to undo') });
  });

  it('keep edits made since, even to our own keys', () => {
    const box = sandbox({ ...logs, [USER]: '{ "theme": "dark" }' });
    box.run('--apply');
    box.write(USER, box.read(USER).replace('dark', 'light').replace('"5m"', '"1h"'));
    expect(box.run('--undo').stderr).toContain('Left promptCacheTtl');
    expect(box.read(USER)).toBe('{ "theme": "light", "promptCacheTtl": "1h" }');
  });

  it.each([
    ['project', '.claude/settings.json'],
    ['local', '.claude/settings.local.json'],
  ])('use the %s file, and remove one that they made', (scope, name) => {
    const box = sandbox(logs);
    box.write(
      'home/.claude/projects/here/x.jsonl',
      logs['home/.claude/projects/app/s0.jsonl'].map((one) => ({
        ...one,
        cwd: box.dir,
        message: { ...one.message, id: `${one.message.id}x` },
      })),
    );
    box.run(`--apply --scope ${scope}`);
    expect([windowIn(box, name) >= 100_000, existsSync(box.path(USER))]).toEqual([true, false]);
    expect(box.run(`--apply --scope ${scope}`).stderr).toContain('Nothing to change');
    box.run(`--undo --scope ${scope}`);
    expect(existsSync(box.path(name))).toBe(false);
  });

  it.skipIf(process.platform === 'win32')('keep the mode and a symbolic link', () => {
    const box = sandbox({ ...logs, 'dotfiles/settings.json': '{}' });
    chmodSync(box.path('dotfiles/settings.json'), 0o640);
    symlinkSync(box.path('dotfiles/settings.json'), box.path(USER));
    box.run('--apply');
    expect([lstatSync(box.path(USER)).isSymbolicLink(), statSync(box.path(USER)).mode & 0o777]).toEqual([true, 0o640]);
    expect(windowIn(box, 'dotfiles/settings.json')).toBeGreaterThanOrEqual(100_000);
  });

  it('say when a stronger setting would override', () => {
    const box = sandbox({ ...logs, '.claude/settings.local.json': '{"autoCompactWindow":900000}' });
    expect(box.run('--apply').stderr).toMatch(/overridden by .*settings\.local\.json/);
    expect(sandbox(logs).run('--apply', { env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: '900000' } }).stderr).toMatch(
      /overridden by CLAUDE_CODE_AUTO_COMPACT_WINDOW/,
    );
  });

  it.each([
    '{\n  "a": 1,\n}',
    '// note\n{}',
    '[]',
    '{"modelSettings": 5}',
    '{"promptCacheTtl":"1h","promptCacheTtl":"1h"}',
  ])('leave %j untouched', (text) => {
    const box = sandbox({ ...logs, [USER]: text });
    box.refusal('--apply');
    expect(box.read(USER)).toBe(text);
  });

  it('leave a file that changed meanwhile untouched', () => {
    const box = sandbox({ 's.json': '{}' });
    const journal = new Journal(box.dir, box.path('s.json'), 'window');
    const file = new SettingsFile(box.path('s.json'), jsonEditor, journal);
    box.write('s.json', '{"theirs":1}');
    expect(() => file.apply(file.plan([{ key: ['a'], value: 1 }]))).toThrow(/changed while/);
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
  ])("edit only Codex's top-level key in %j", (original) => {
    const box = sandbox({ ...codexHistory(9), [CODEX]: original });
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
    const box = sandbox({ ...logs, ...codexHistory(9), [CODEX]: 'a = 1\nkey = "secret' });
    expect(box.refusal('--apply')).toMatch(/config\.toml:2: this is not valid TOML/);
    expect(existsSync(box.path(USER))).toBe(false);
  });
});

describe('statusline', () => {
  const input = (tokens, { percent, warm = true, model = OPUS } = {}) =>
    JSON.stringify({
      model: { id: model },
      context_window: {
        context_window_size: 1e6,
        used_percentage: percent,
        current_usage: { cache_read_input_tokens: tokens, output_tokens: 1000 },
      },
      prompt_cache: { warm, ttl: '1h' },
    });
  const line = (text, files, env = { NO_COLOR: '1' }) =>
    sandbox(files).run('statusline', { input: text, env }).stdout.trim();

  it('prices the next call, warm and cold', () => {
    // Warm: 300k × $0.20 + 1k × $8. Compacting costs $0.6106 more, and saves $0.0497 a call.
    expect(line(input(300_000))).toBe('300k/367k 81% · >200k · next $0.068 · warm · compacting pays back in ~13 calls');
    expect(line(input(300_000, { warm: false }))).toBe(
      '300k/367k 81% · >200k · next $2.41 · cold · compacting pays back at once',
    );
  });

  it.each([
    [59_000, 32],
    [60_000, 33],
    [79_000, 33],
    [80_000, 31],
  ])('colours %i against a 100k trigger', (tokens, colour) => {
    expect(line(input(tokens), { [USER]: '{"autoCompactWindow":133000}' }, {})).toContain(
      `\u001b[${colour}m${tokens / 1000}k/100k`,
    );
  });

  it("takes the window from the client's percentage when the settings have none", () => {
    expect(line(input(46_333, { percent: 46 }))).toMatch(/^46k\/67k 69%/);
  });

  it('leaves out what it cannot know, and never prints an error', () => {
    expect(line(input(300_000, { model: 'acme' }), { [USER]: '{broken' })).toBe('300k/367k 81% · >200k · warm');
    for (const text of ['', 'not json', '[]', '{"context_window":{"current_usage":{"input_tokens":"x"}}}']) {
      expect(sandbox().run('statusline', { input: text })).toMatchObject({ status: 0, stdout: '\n', stderr: '' });
    }
  });

  it.skipIf(process.platform === 'win32')('installs beside an existing line, and uninstalls exactly', async () => {
    const original = JSON.stringify({ statusLine: { type: 'command', command: `echo "it's $((1 + 1))"`, padding: 2 } });
    const box = sandbox({ [USER]: original });
    box.run('statusline --install');
    const installed = box.read(USER);
    const { execSync } = await import('node:child_process');
    const shown = execSync(JSON.parse(installed).statusLine.command, {
      input: input(50_000),
      env: { ...box.env, NO_COLOR: '1' },
      encoding: 'utf8',
    });
    expect(shown).toMatch(/^it's 2\n50k\/367k/);
    box.run('statusline --install');
    expect(box.read(USER)).toBe(installed);
    box.run('statusline --uninstall');
    expect(box.read(USER)).toBe(original);
  });

  it("uninstalls without touching the advice or someone's later line", () => {
    const box = sandbox(logs);
    mkdirSync(box.path('home/.claude'), { recursive: true });
    for (const args of ['statusline --install', '--apply', 'statusline --uninstall']) box.run(args);
    expect(Object.keys(JSON.parse(box.read(USER)))).toEqual(['modelSettings', 'promptCacheTtl']);
    box.run('statusline --install');
    box.write(USER, '{"statusLine":{"type":"command","command":"mine"}}');
    box.run('statusline --uninstall');
    expect(box.read(USER)).toBe('{"statusLine":{"type":"command","command":"mine"}}');
  });
});
