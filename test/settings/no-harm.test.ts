import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { allOrNothing } from '../../src/settings/transaction.js';
import { codexHistory, history, session } from '../support/logs.js';
import { longSession, OPENCODE_CONFIG } from '../support/opencode-sessions.js';
import { PI_SETTINGS, piHistory } from '../support/pi-sessions.js';
import { sandbox } from '../support/sandbox.js';

const USER = 'home/.claude/settings.json';
const CODEX = 'home/.codex/config.toml';
const OURS = 'home/.claude/compactsim';
const MODELS = 'home/.pi/agent/models.json';

describe('a file that decides a written value and cannot be read', () => {
  const opencode = { 'logs/s.json': JSON.stringify(longSession()) };

  it.each([
    [MODELS, '{ "providers": ', piHistory()],
    [MODELS, '/* a */ {}', piHistory()],
    [`${MODELS}/a-folder`, '', piHistory()],
    ['home/.pi/agent/models-store.json', '{', piHistory()],
    ['managed/managed_config.toml', 'a = "', codexHistory(3)],
    ['list.json', '{', { ...codexHistory(3), 'managed/config.toml': 'model_catalog_json = "../list.json"' }],
    ['.claude/settings.json/a-folder', '', {}],
    ['opencode.json', '{ "provider": ', opencode],
    ['home/.cache/opencode/models.json', '{', opencode],
  ])('stops every write: %s holding %j', (name, text, logs) => {
    const box = sandbox({ ...history(3), ...logs, [name]: text });
    const message = box.refusal(logs === opencode ? 'logs --apply --scope user' : '--apply');
    expect(message).toContain(box.path(name.replace('/a-folder', '')));
    const written = [USER, CODEX, PI_SETTINGS, OPENCODE_CONFIG.replace('.jsonc', '.json')];
    expect(written.filter((file) => existsSync(box.path(file)))).toEqual([]);
  });
});

describe('all or nothing', () => {
  const files = { ...history(3), ...codexHistory(3), [USER]: '{ "a": 1 }', [CODEX]: '# Mine\n' };

  it("takes back one client's change when another's write fails, in --apply and in --undo", () => {
    const box = sandbox(files);
    box.run('--apply');
    const applied = [box.read(USER), box.read(CODEX)];
    chmodSync(box.path(CODEX), 0o444);
    expect(box.refusal('--undo')).toMatch(/read-only.*No file was changed/);
    expect([box.read(USER), box.read(CODEX)]).toEqual(applied);
    chmodSync(box.path(CODEX), 0o644);
    box.run('--undo');
    expect([box.read(USER), box.read(CODEX)]).toEqual([files[USER], files[CODEX]]);

    // A read-only backup is found only once Claude Code's file has been written.
    const backup = readdirSync(box.path('home/.codex/compactsim')).find((name) => name.endsWith('.bak'));
    chmodSync(box.path(`home/.codex/compactsim/${backup}`), 0o444);
    rmSync(box.path(OURS), { recursive: true });
    const message = box.refusal('--apply');
    expect([message.includes('No file was changed'), message.includes('Changed ')]).toEqual([true, false]);
    expect([box.read(USER), box.read(CODEX), existsSync(box.path(OURS))]).toEqual([files[USER], files[CODEX], false]);
  });

  it.skipIf(process.platform === 'win32' || process.getuid() === 0)('writes nothing if a folder is read-only', () => {
    const box = sandbox(files);
    chmodSync(box.path('home/.codex'), 0o555);
    const message = box.refusal('--apply');
    chmodSync(box.path('home/.codex'), 0o755);
    expect([message.includes('permission was denied'), box.read(USER)]).toEqual([true, files[USER]]);
  });

  it('puts back changed, removed and new files', () => {
    const box = sandbox({ changed: 'old', removed: 'kept' });
    chmodSync(box.path('removed'), 0o600);
    const { mode } = statSync(box.path('removed'));
    const work = ({ write, remove }) => {
      write(box.path('changed'), 'new');
      remove(box.path('removed'));
      write(box.path('new/folder/file'), 'new');
      write(box.path('changed/impossible'), 'new');
    };
    expect(() => allOrNothing(work)).toThrow(/Cannot write.*No file was changed/);
    expect(readdirSync(box.dir).sort()).toEqual(['changed', 'removed']);
    expect([box.read('changed'), box.read('removed'), statSync(box.path('removed')).mode]).toEqual([
      'old',
      'kept',
      mode,
    ]);
  });
});

describe('git', () => {
  function repository(files) {
    const box = sandbox(files);
    const git = (...args) => execFileSync('git', args, { cwd: box.dir, env: box.env, encoding: 'utf8' });
    git('init', '--quiet');
    return { box, untracked: (folder) => git('ls-files', '--others', '--exclude-standard', folder) };
  }

  it.each([
    ['--apply', {}],
    ['export --output trace.jsonl', {}],
    ['', { [`${OURS}/secret`]: 'from an earlier release' }],
    ['--undo', { [`${OURS}/secret`]: 'from an earlier release' }],
  ])('sees nothing of our folder after compactsim %s', (args, files) => {
    const { box, untracked } = repository({ ...history(3), [USER]: '{}', ...files });
    expect(box.run(args).status).toBe(0);
    expect([readdirSync(box.path(OURS)).length > 1, untracked(OURS)]).toEqual([true, '']);
  });

  it('does not see a local file that --apply created', () => {
    const { box, untracked } = repository();
    mkdirSync(box.path('.claude'));
    box.write('home/.claude/projects/here/x.jsonl', session('x', { cwd: box.dir }));
    box.run('--apply --scope local');
    expect([existsSync(box.path('.claude/settings.local.json')), untracked('.claude')]).toEqual([true, '']);
  });
});
