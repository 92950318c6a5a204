import { execFile, execFileSync, execSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { globSync } from 'tinyglobby';
import { describe, expect, it } from 'vitest';
import { checkedFile } from '../../src/history/kept/format.js';
import { statusLine } from '../../src/report/status-line.js';
import { isAtLeast } from '../../src/support/version.js';
import { assistant, codexHistory, history, session } from '../support/logs.js';
import { answered, exported } from '../support/opencode-sessions.js';
import { piHistory } from '../support/pi-sessions.js';
import { CLI, PROJECT, sandbox } from '../support/sandbox.js';

const USER = 'home/.claude/settings.json';
const LOGS = 'home/.claude/projects';
const logOf = (name) => `${LOGS}/app/${name}.jsonl`;
const onPosix = it.skipIf(process.platform === 'win32');

const storeOf = (box) =>
  globSync('home/**/history-*', {
    cwd: box.dir,
    dot: true,
    absolute: true,
    onlyDirectories: true,
    expandDirectories: false,
  })[0];
const keptFiles = (box, pattern = '**/*.kept') => globSync(pattern, { cwd: storeOf(box), absolute: true });
const settingsOf = (box) => JSON.parse(box.read(USER));
const callsOf = (box) => box.json('audit').recorded.calls;
const cleanUp = (box, path = LOGS) => rmSync(box.path(path), { recursive: true });
const ended = (box, name) => JSON.stringify({ session_id: name, transcript_path: box.path(logOf(name)) });
const hook = (box, name, options) => box.run('track --hook', { input: ended(box, name), ...options });

function tracked(files = {}) {
  const box = sandbox(files);
  expect(box.run('track').status).toBe(0);
  return box;
}

onPosix("keeps its history when the client's folder becomes a link", () => {
  const box = tracked(history(1));
  cleanUp(box);
  renameSync(box.path('home/.claude'), box.path('dotfiles'));
  symlinkSync(box.path('dotfiles'), box.path('home/.claude'));
  expect(callsOf(box)).toBe(220);
  box.run('track --forget');
  expect(storeOf(box)).toBeUndefined();
});

describe('track and the settings', () => {
  const theirHook = { hooks: [{ type: 'command', command: 'echo bye' }] };
  const theirs = { hooks: { SessionEnd: [theirHook] }, statusLine: { type: 'command', command: 'echo mine' } };

  it("installs once beside the person's hook and line, and stops to the byte", () => {
    const original = JSON.stringify(theirs, null, '\t');
    const box = sandbox({ [USER]: original, ...history(1) });
    const { stderr } = box.run('track');
    for (const said of [box.path(USER), resolve(storeOf(box)), '1 session and 220 calls'])
      expect(stderr).toContain(said);
    const installed = box.read(USER);
    expect(settingsOf(box).hooks.SessionEnd).toMatchObject([theirHook, { hooks: [{ async: true }] }]);
    expect(settingsOf(box).statusLine.command).toContain('--beside');
    box.run('track');
    expect(box.read(USER)).toBe(installed);
    box.run('track --stop');
    expect(box.read(USER)).toBe(original);
  });

  it('leaves a hook that was added later, and a status line that was there before', () => {
    const box = sandbox();
    for (const args of ['statusline --install', 'track']) box.run(args);
    const edited = settingsOf(box);
    edited.hooks.SessionEnd.push(theirHook);
    box.write(USER, JSON.stringify(edited));
    box.run('track --stop');
    expect(settingsOf(box)).toEqual({ statusLine: edited.statusLine, hooks: { SessionEnd: [theirHook] } });
  });

  it("takes out its hook but not the person's later status line", () => {
    const box = tracked();
    box.write(USER, JSON.stringify({ ...settingsOf(box), statusLine: theirs.statusLine }));
    box.run('track --stop');
    expect(settingsOf(box)).toEqual({ statusLine: theirs.statusLine });
  });

  it('is apart from --apply and --undo, which work from kept history alone', () => {
    const box = tracked(history(9));
    cleanUp(box);
    for (const args of ['--apply', '--undo']) box.run(args);
    expect(Object.keys(settingsOf(box))).toEqual(['hooks', 'statusLine']);
    box.run('--apply');
    const { hooks, statusLine: line, ...plan } = settingsOf(box);
    expect([hooks, line, plan.modelSettings]).not.toContain(undefined);
    box.run('track --stop');
    expect(settingsOf(box)).toEqual(plan);
  });

  it.each([
    ['{broken', /not a valid JSON/],
    ['{"disableAllHooks":true}', /sets disableAllHooks/],
    ['{"cleanupPeriodDays":"x"}', /skips the whole file/],
    ['{"hooks":{"SessionEnd":{}}}', /not a list/],
  ])('changes nothing given %s', (text, message) => {
    const box = sandbox({ [USER]: text });
    expect(box.refusal('track')).toMatch(message);
    expect([box.read(USER), storeOf(box)]).toEqual([text, undefined]);
  });

  it("changes nothing from npx's cache", () => {
    const box = sandbox({ '_npx/package.json': '{"type":"module"}' });
    cpSync(dirname(CLI), box.path('_npx/dist'), { recursive: true });
    const { status, stderr } = spawnSync(process.execPath, [box.path('_npx/dist/cli.js'), 'track'], {
      env: box.env,
      encoding: 'utf8',
    });
    expect([status, existsSync(box.path('home'))]).toEqual([2, false]);
    expect(stderr).toContain('npm install -g compactsim');
  });

  it('keeps nothing before it starts or after it stops, and forgets on request', () => {
    const box = sandbox(history(1));
    hook(box, 's0');
    box.run('audit');
    expect(storeOf(box)).toBeUndefined();
    for (const args of ['track', 'track --stop']) box.run(args);
    box.write(logOf('later'), session('later', { calls: 5 }));
    hook(box, 'later');
    expect(callsOf(box)).toBe(225);
    cleanUp(box);
    expect(callsOf(box)).toBe(220);
    box.refusal('audit', { env: { CLAUDE_CONFIG_DIR: box.path('other') } });
    box.run('track --forget');
    expect(storeOf(box)).toBeUndefined();
  });
});

describe('kept history', () => {
  it('gives the same reports as the logs, with some or all of them gone', () => {
    const box = sandbox({ ...history(3, { window: 200_000 }), ...codexHistory(2), ...piHistory() });
    const reports = () =>
      ['audit --by source --names', 'audit --by project --names', '--names'].map((args) => box.json(args));
    const before = reports();
    box.run('track');
    cleanUp(box, logOf('s1'));
    renameSync(box.path('home/.codex/sessions'), box.path('home/.codex/archived_sessions'));
    expect(reports()).toEqual(before);
    for (const path of [LOGS, 'home/.codex', 'home/.pi']) cleanUp(box, path);
    expect(reports()).toEqual(before);
  });

  onPosix('is filled by the installed hook, silently, with no text, for its owner alone', () => {
    const box = tracked();
    const content = [
      { type: 'text', text: 'MARKER' },
      { type: 'tool_use', id: 't', name: 'Read', input: { file_path: '/MARKER' } },
    ];
    box.write(logOf('s'), [assistant('a', { input: 10 }, { content })]);
    box.write(`${LOGS}/app/s/subagents/agent-a.jsonl`, [assistant('b', { input: 10 }, { isSidechain: true })]);
    const { command } = settingsOf(box).hooks.SessionEnd[0].hooks[0];
    expect(execSync(command, { input: ended(box, 's'), env: box.env, encoding: 'utf8' })).toBe('');
    cleanUp(box);
    expect(callsOf(box)).toBe(2);
    for (const path of keptFiles(box)) {
      expect(gunzipSync(Buffer.concat(checkedFile(path, readFileSync(path)).sections)).includes('MARKER')).toBe(false);
      expect([statSync(path).mode & 0o777, statSync(storeOf(box)).mode & 0o777]).toEqual([0o600, 0o700]);
    }
  });

  it('catches a session that ran no hook, within six hours', () => {
    const box = tracked(history(1));
    box.write(logOf('killed'), session('killed', { calls: 5 }));
    hook(box, 's0');
    expect(keptFiles(box)).toHaveLength(1);
    utimesSync(join(storeOf(box), 'tracking'), 0, Date.now() / 1000 - 7 * 3600);
    hook(box, 's0');
    expect(keptFiles(box)).toHaveLength(2);
  });

  it('replaces the copy of a log that grew, and loses nothing of one that was rewritten', () => {
    const box = tracked({ [logOf('s')]: session('s', { calls: 10 }) });
    box.write(logOf('s'), session('s', { calls: 20 }));
    expect([callsOf(box), keptFiles(box).length]).toEqual([20, 1]);
    box.write(logOf('s'), session('s', { calls: 23 }).slice(18));
    expect(callsOf(box)).toBe(23);
    cleanUp(box);
    expect(callsOf(box)).toBe(23);
  });

  it('keeps a deleted worktree under its repository', () => {
    const box = sandbox();
    box.write('tree/.git', `gitdir: ${box.path('repo/.git/worktrees/tree')}`);
    box.write(logOf('s'), session('s', { calls: 5, cwd: box.path('tree') }));
    box.run('track');
    for (const path of [LOGS, 'tree']) cleanUp(box, path);
    expect(box.json(['audit', '--project', box.path('repo')]).recorded.calls).toBe(5);
  });

  it('loses nothing when sessions end at once while old logs are being packed', async () => {
    const logs = (prefix, count) =>
      Array.from({ length: count }, (_, i) => [logOf(prefix + i), session(prefix + i, { calls: 2 })]);
    const box = tracked(Object.fromEntries(logs('old', 120)));
    cleanUp(box);
    for (const [path, records] of logs('new', 4)) box.write(path, records);
    utimesSync(join(storeOf(box), 'tracking'), 0, 0);
    await Promise.all(
      [0, 1, 2, 3].map((i) => {
        const running = promisify(execFile)(process.execPath, [CLI, 'track', '--hook'], { env: box.env });
        running.child.stdin.end(ended(box, `new${i}`));
        return running;
      }),
    );
    cleanUp(box);
    expect(callsOf(box)).toBe(248);
    expect(keptFiles(box).length).toBeLessThan(30);
  });

  onPosix.each([
    ['a kill before the new copy is whole', "fs.fsyncSync = () => process.kill(process.pid, 'SIGKILL')", 10],
    ['a kill before the old copy goes', "fs.rmSync = () => process.kill(process.pid, 'SIGKILL')", 20],
    ['a full disk', "fs.writeFileSync = () => { throw Object.assign(new Error(), { code: 'ENOSPC' }); }", 10],
  ])('loses nothing to %s', (_, fault, calls) => {
    const box = tracked({ [logOf('s')]: session('s', { calls: 10 }) });
    box.write('fault.cjs', `const fs = require('fs'); ${fault}; require('module').syncBuiltinESMExports();`);
    box.write(logOf('s'), session('s', { calls: 20 }));
    expect(hook(box, 's', { nodeArgs: ['-r', './fault.cjs'] })).toMatchObject({ stdout: '', stderr: '' });
    cleanUp(box);
    expect(callsOf(box)).toBe(calls);
  });

  onPosix('still answers when nothing more can be written', () => {
    const box = tracked(history(1));
    box.write(logOf('later'), session('later', { calls: 5 }));
    const { status, stdout, stderr } = spawnSync(
      'sh',
      ['-c', 'ulimit -f 0; exec "$@"', 'sh', process.execPath, CLI, 'audit', '--format', 'json'],
      { env: box.env, encoding: 'utf8' },
    );
    expect([status, JSON.parse(stdout).recorded.calls]).toEqual([0, 225]);
    expect(stderr).toContain('not brought up to date');
  });

  it('names a damaged file, sets it aside, and copies a log that is still there again', () => {
    const box = tracked(history(2));
    cleanUp(box, logOf('s0'));
    const damaged = keptFiles(box).map((path) => {
      const bytes = readFileSync(path);
      bytes[bytes.length - 50] ^= 1;
      writeFileSync(path, bytes);
      return bytes;
    });
    expect(box.run('audit').stderr).toMatch(/set aside in .*damaged: .*\.kept/);
    expect(keptFiles(box, 'damaged/*').map((path) => readFileSync(path))).toEqual(expect.arrayContaining(damaged));
    cleanUp(box);
    expect(callsOf(box)).toBe(237);
  });

  it("leaves a newer release's file alone", () => {
    const box = tracked(history(1));
    const [path] = keptFiles(box);
    writeFileSync(path, '{"format":"compactsim-kept","version":2}\n');
    expect(box.refusal('audit')).toContain('Upgrade compactsim');
    expect(keptFiles(box)).toEqual([path]);
  });

  it('opens the stored sample of version 1', () => {
    const box = tracked();
    cpSync(join(PROJECT, 'test/stored/v1/kept'), storeOf(box), { recursive: true });
    const { recorded, history: size } = box.json('audit');
    expect([recorded.calls, size.sessions]).toEqual([5, 3]);
    expect(recorded.tokens).toMatchObject({ input: 4030, cacheRead: 20_000, cacheWrite1h: 25_000, output: 600 });
    expect(box.run('audit --by project --names').stdout).toContain('app');
    expect(JSON.stringify(box.json('audit --by source'))).toContain('Read');
    expect(JSON.stringify(box.json('audit --by limit'))).toContain('"peakPercent":14');
  });
});

describe('the meters', () => {
  const resetsAt = Math.floor(Date.now() / 1000) + 3600;
  const show = (box, name, percent, reset = resetsAt) =>
    box.run('statusline', {
      input: JSON.stringify({
        session_id: name,
        rate_limits: { five_hour: { used_percentage: percent, resets_at: reset } },
      }),
    });
  const fileOf = (box) => join(storeOf(box), 'meters-1.jsonl');
  const percents = (box) =>
    readFileSync(fileOf(box), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)[2]);

  it('are recorded only when they move, and only while tracking', () => {
    const box = sandbox();
    expect(show(box, 'a', 5).stdout).toBe('5h 5%\n');
    expect(storeOf(box)).toBeUndefined();
    box.run('track');
    for (const [name, percent] of [
      ['a', 10],
      ['a', 10],
      ['b', 12],
      ['a', 10],
      ['c', 9],
      ['b', 2],
      ['a', 10],
      ['b', 'x'],
    ])
      show(box, name, percent);
    show(box, 'a', 50, resetsAt - 7200);
    expect(percents(box)).toEqual([10, 12, 2]);
  });

  it('reach the audit, past half a line and past damage', () => {
    const box = tracked({ [logOf('a')]: [assistant('a', { input: 10 }, { timestamp: new Date().toISOString() })] });
    show(box, 'a', 10);
    appendFileSync(fileOf(box), '[17990');
    show(box, 'a', 13);
    expect(box.run('audit --by limit --format json')).toMatchObject({
      stderr: '',
      stdout: expect.stringMatching(/"peakPercent": 13/),
    });
    appendFileSync(fileOf(box), 'rubbish\n');
    expect(box.run('audit').stderr).toContain('meters-1.jsonl');
    expect(percents(box)).toEqual([10, 13]);
  });

  // It is noon, and the period runs from 10:00 to 15:00.
  const noon = 12 * 3600;
  const meters = (percent) => [{ windowMinutes: 300, percent, resetsAt: 15 * 3600 }];
  it.each([
    [0, noon, '5h 0%'],
    [40, noon, '5h 40%'],
    [50, noon, '5h 50%, full at 14:00'],
    [8, 10 * 3600 + 300, '5h 8%'],
    [100, noon, '5h 100%, resets 15:00'],
  ])('show %d percent at %d as %s', (percent, now, line) =>
    expect(statusLine({ meters: meters(percent) }, now, false)).toBe(line),
  );

  it('fit in 80 columns with the rest', () => {
    const status = {
      contextTokens: 300_000,
      triggerTokens: 367_000,
      nextCallUsd: 0.1,
      warm: true,
      secondsLeft: 3000,
      coldUsd: 2.4,
      paybackCalls: 9,
    };
    const line = statusLine({ ...status, meters: meters(50) }, noon, false);
    expect(line).toBe('300k/367k 81% · 5h 50%, full at 14:00 · warm until 12:50 · back cold $2.40');
  });
});

describe('the first screen', () => {
  const daysAgo = (days) => Math.floor((Date.now() - Date.UTC(2026, 11, 1)) / 86_400_000) - days;
  const aged = (days, ttl) => ({ [logOf('s')]: session('s', { day: daysAgo(days), ttl }) });
  const mention = (box, args = '') => {
    const lines = box.run(args).stdout.trimEnd().split('\n');
    expect(lines.length).toBeLessThanOrEqual(24);
    return lines.filter((line) => line.includes('compactsim track')).join('\n');
  };

  it('mentions track near the clean-up, unless it runs or paths are named', () => {
    const box = sandbox(aged(26, 300));
    expect(mention(box)).toMatch(/^ *To keep history .*: +compactsim track$/);
    expect(mention(box, LOGS)).toBe('');
    box.run('track');
    expect(mention(box)).toBe('');
  });

  it('mentions it to a subscriber with no readings, and to nobody else', () => {
    expect(mention(sandbox(aged(3, 3600)))).toContain('To measure your limits');
    expect(mention(sandbox(aged(3, 300)))).toBe('');
    expect(mention(sandbox({ ...aged(26, 300), [USER]: '{"cleanupPeriodDays":365}' }))).toBe('');
  });
});

onPosix("an export doesn't wait for the lock of one that was killed", async () => {
  const box = sandbox({
    ...history(1),
    'kill.cjs': "require('fs').fsyncSync = () => process.kill(process.pid, 'SIGKILL');",
  });
  const options = { cwd: box.dir, env: { ...box.env, COMPACTSIM_SALT: 'salt' } };
  await once(spawn(process.execPath, ['-r', './kill.cjs', CLI, 'export', '-o', 'out/t.jsonl'], options), 'exit');
  const locks = () => readdirSync(box.path('out')).filter((name) => name.includes('.lock'));
  expect(locks()).toHaveLength(1);
  expect([box.run('export -o out/t.jsonl').status, locks()]).toEqual([0, []]);
});

it.skipIf(!isAtLeast(process.versions.node, '22.15'))(
  "keeps a session that is deleted from OpenCode's database",
  () => {
    const box = sandbox({ 'home/.local/share/opencode/opencode.db': '' });
    const execute = (sql) =>
      execFileSync(process.execPath, [
        '--no-warnings',
        '-e',
        "new (require('node:sqlite').DatabaseSync)(process.argv[1]).exec(process.argv[2])",
        box.path('home/.local/share/opencode/opencode.db'),
        sql,
      ]);
    const add = (id, seconds) => {
      const [{ info }] = exported(id, [answered(seconds, { write: 1000 * seconds })]).messages;
      return `INSERT INTO session VALUES ('${id}', NULL, '/work/app', '1.19.0');
      INSERT INTO message VALUES ('m${id}', '${id}', ${info.time.created}, '${JSON.stringify(info)}');`;
    };
    execute(`CREATE TABLE session (id, parent_id, directory, version); CREATE TABLE part (id, message_id, data);
    CREATE TABLE message (id, session_id, time_created, data); ${add('a', 1)} ${add('b', 2)}`);
    box.run('track');
    execute(`DELETE FROM session WHERE id = 'a'; ${add('c', 3)}`);
    expect([callsOf(box), callsOf(box)]).toEqual([3, 3]);
  },
);
