import { chmodSync, existsSync, linkSync, symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { at, codexHistory, history, OPUS, rollout, session } from '../support/logs.js';
import { sandbox } from '../support/sandbox.js';

const SETTINGS = 'home/.claude/settings.json';

describe('--output never replaces a file of the run', () => {
  const files = {
    ...history(9),
    [SETTINGS]: '{"theme":"dark"}',
    'logs/a.csv': `session,time,model,input,cached,output\na,${at(0)},${OPUS},9,1,1`,
    'logs/b.jsonl': session('b', { calls: 3 }),
    'own.json': '{}',
    'CLAUDE.md': 'Be brief.',
    's.yaml': `version: 1\nmodel: ${OPUS}\nworkload: { calls: 3 }\nsettings: own.json\ncontext: { files: CLAUDE.md }\nbudget: { usd: 9 }`,
  };

  it.each([
    ['audit logs --input-includes-cache no', 'logs/a.csv'],
    ['audit logs/b.jsonl', 'logs/a.csv'],
    ['run *.yaml', 's.yaml'],
    ['run s.yaml', 'own.json'],
    ['check s.yaml', 'CLAUDE.md'],
    ['--apply', SETTINGS],
    ['audit', SETTINGS],
  ])('%s --output %s', (command, file) => {
    const box = sandbox(files);
    const before = box.read(file);
    expect(box.refusal(`${command} --output ${file}`)).toContain('is an input');
    expect(box.read(file)).toBe(before);
  });

  it('nor a baseline that is yet to be written, nor an input under another name', () => {
    const box = sandbox(files);
    box.refusal('check s.yaml --update --output compactsim-baseline.json');
    expect(existsSync(box.path('compactsim-baseline.json'))).toBe(false);
    symlinkSync('CLAUDE.md', box.path('soft.md'));
    linkSync(box.path('CLAUDE.md'), box.path('hard.md'));
    for (const name of ['soft.md', 'hard.md']) box.refusal(`run s.yaml --output ${name}`);
  });

  it.each(['json', 'csv'])('but does replace its own earlier %s report among the logs', (format) => {
    const box = sandbox(history(1));
    for (const _ of [1, 2])
      expect(box.run(`audit . --output report.${format}`)).toMatchObject({
        status: 0,
        stderr: `Wrote report.${format}.\n`,
      });
  });
});

describe('--apply', () => {
  it('leaves a read-only file alone', () => {
    const box = sandbox({ ...history(9), [SETTINGS]: '{}' });
    chmodSync(box.path(SETTINGS), 0o444);
    expect(box.refusal('--apply')).toContain('read-only');
    expect([box.read(SETTINGS), existsSync(box.path('home/.claude/compactsim'))]).toEqual(['{}', false]);
  });

  it('keeps a hard link', () => {
    const box = sandbox({ ...history(9), [SETTINGS]: '{}' });
    linkSync(box.path(SETTINGS), box.path('dotfile.json'));
    box.run('--apply');
    expect(box.read('dotfile.json')).toContain('autoCompactWindow');
    box.run('--undo');
    expect(box.read('dotfile.json')).toBe('{}');
  });
});

it("keeps the user's status line running, and out of the project's file", () => {
  const box = sandbox({ [SETTINGS]: JSON.stringify({ statusLine: { type: 'command', command: 'echo private' } }) });
  box.run('statusline --install --scope project');
  expect(JSON.parse(box.read('.claude/settings.json')).statusLine.command).toBe('compactsim statusline --inherit');
  expect(box.run('statusline --inherit', { input: JSON.stringify({ cwd: box.dir }) }).stdout).toBe('private\n');
});

it("starts a gate for each client from this folder's work, and not its neighbour's", () => {
  const box = sandbox({ 'app/.keep': '' });
  const cwd = box.path('app');
  box.write('home/.claude/projects/a/a.jsonl', session('a', { cwd: `${cwd}/src` }));
  box.write('home/.claude/projects/b/b.jsonl', session('b', { cwd: `${cwd}-other-client` }));
  const [codex] = Object.values(codexHistory(1));
  box.write('home/.codex/sessions/c.jsonl', codex.with(0, rollout('t', [], { meta: { cwd } })[0]));
  expect(box.run('init', { cwd }).stderr).toContain('check compactsim.yaml compactsim-codex.yaml');
  const calls = (name) => box.json(`audit app/${name}-trace.jsonl`).recorded.calls;
  expect([calls('compactsim'), calls('compactsim-codex')]).toEqual([300, 110]);
});

it.each([SETTINGS, '.claude/settings.json', 'home/.codex/config.toml', 'home/.claude/compactsim/secret', 'base.json'])(
  '--output leaves %s alone, though the run has no use for it',
  (path) => {
    const content = path === 'base.json' ? '{\n  "format": "compactsim-baseline"\n}' : '{}';
    const box = sandbox({ [path]: content });
    expect(box.refusal(`audit --demo --output ${path}`)).toContain('never overwrites');
    expect(box.read(path)).toBe(content);
  },
);
