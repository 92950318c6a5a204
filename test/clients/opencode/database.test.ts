import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { isAtLeast } from '../../../src/support/version.js';
import { assistant } from '../../support/logs.js';
import { answered, exported, FAMILY, longSession } from '../../support/opencode-sessions.js';
import { sandbox } from '../../support/sandbox.js';

const HAS_SQLITE = isAtLeast(process.versions.node, '22.15');
const DATABASE = 'home/.local/share/opencode/opencode.db';
const MARKER = 'MARKER-7f3a';
/** $0.05 from another client. */
const OTHER = { 'home/.claude/projects/app/s.jsonl': [assistant('a', { write5m: 10_000 })] };
/** $0.10 more, to leave in the write-ahead log. */
const LATER = [exported('ses_later', [answered(9000, { write: 20_000 })])];

const SCHEMA = `PRAGMA journal_mode = WAL;
  CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, version TEXT);
  CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
  CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data TEXT);
  CREATE TABLE account (access_token TEXT);
  INSERT INTO account VALUES ('${MARKER}');`;

const insert = (table, values) =>
  `INSERT INTO ${table} VALUES (${values.map((value) => (value === undefined ? 'NULL' : `'${value}'`))});`;
const rowsOf = (sessions) =>
  sessions
    .flatMap(({ info: { id, parentID, directory, version }, messages }) => [
      insert('session', [id, parentID, directory, version]),
      ...messages.flatMap(({ info, parts }, i) => [
        insert('message', [`${id}-${i}`, id, info.time.created, JSON.stringify(info)]),
        ...parts.map((part, j) => insert('part', [`${id}-${i}-${j}`, `${id}-${i}`, JSON.stringify(part)])),
      ]),
    ])
    .join('\n');

const WRITER = `const database = new (require('node:sqlite').DatabaseSync)(process.argv[1]);
  process.on('message', (sql) => process.send(database.exec(sql) ?? 'done'));
  process.on('disconnect', () => database.close());`;

/** A process of its own, as OpenCode is, since locks don't hold within one. */
async function writer(path, sql) {
  mkdirSync(dirname(path), { recursive: true });
  const stdio = ['ignore', 'ignore', 'inherit', 'ipc'];
  const child = spawn(process.execPath, ['--no-warnings', '-e', WRITER, path], { stdio });
  const exited = once(child, 'exit');
  onTestFinished(() => void child.kill());
  const exec = (more) => child.send(more) && once(child, 'message');
  await exec(sql);
  const after = (end) => async () => {
    end();
    await exited;
  };
  return { exec, close: after(() => child.disconnect()), crash: after(() => child.kill('SIGKILL')) };
}

async function boxWith(sql, files = {}, name = DATABASE) {
  const box = sandbox(files);
  await (await writer(box.path(name), sql)).close();
  return box;
}

const stateOf = (folder) =>
  readdirSync(folder).map((name) => {
    const path = join(folder, name);
    return [name, statSync(path).mtimeMs, createHash('sha256').update(readFileSync(path)).digest('hex')];
  });

describe.skipIf(!HAS_SQLITE)("OpenCode's database", () => {
  const pending = (path) => writer(path, rowsOf(LATER));

  it.each([
    ['that is closed', async (path) => (await pending(path)).close(), ['']],
    ['with a writer', pending, ['', '-shm', '-wal']],
    [
      'in the middle of a transaction',
      async (path) => (await pending(path)).exec('BEGIN IMMEDIATE; DELETE FROM message'),
      ['', '-shm', '-wal'],
    ],
    [
      'with a writer whose log is empty',
      async (path) => (await pending(path)).exec('PRAGMA wal_checkpoint(TRUNCATE)'),
      ['', '-shm', '-wal'],
    ],
    ['after a crash', async (path) => (await pending(path)).crash(), ['', '-shm', '-wal']],
    [
      'with a log and no index',
      async (path) => {
        await (await pending(path)).crash();
        rmSync(`${path}-shm`);
      },
      ['', '-wal'],
    ],
  ])('%s is read in full, quietly, and no file changes', async (_, prepare, suffixes) => {
    const box = await boxWith(SCHEMA + rowsOf(FAMILY));
    await prepare(box.path(DATABASE));
    const folder = dirname(box.path(DATABASE));
    const before = stateOf(folder);
    expect(before.map(([name]) => name)).toEqual(suffixes.map((suffix) => `opencode.db${suffix}`));
    const { stdout, stderr } = box.run('audit --format json');
    expect(stderr).toBe('');
    expect(JSON.parse(stdout).recorded).toMatchObject({ calls: 7, compactions: 1, usd: expect.closeTo(0.3142, 9) });
    expect(stateOf(folder)).toEqual(before);
  });

  it('lets nothing from another table into any output', async () => {
    const box = await boxWith(SCHEMA + rowsOf([...FAMILY, longSession()]));
    const commands = [
      '--names --format html',
      'audit --by source --names --format json',
      'export --output t.jsonl',
      'init',
      '--apply',
      'settings',
    ];
    for (const command of commands) {
      const { status, stdout, stderr } = box.run(command);
      expect([status, stdout + stderr], command).toEqual([0, expect.not.stringContaining(MARKER)]);
    }
    const files = readdirSync(box.dir, { recursive: true }).filter((name) => statSync(box.path(name)).isFile());
    expect(files.filter((name) => box.read(name).includes(MARKER))).toEqual([join(DATABASE)]);
  });

  it.each([
    ['home/.local/share/opencode/opencode-beta.db', {}],
    ['home/.local/share/opencode/odd #1?.db', { OPENCODE_DB: 'odd #1?.db' }],
  ])('is found as %s', async (name, env) => {
    const box = await boxWith(SCHEMA + rowsOf(LATER), {}, name);
    expect(box.json('audit', { env }).recorded.usd).toBeCloseTo(0.1, 9);
  });

  const overwrite = (from) => (path) => writeFileSync(path, readFileSync(path).fill(0xff, from));
  it.each([
    ['locked', (path) => writer(path, `${rowsOf(LATER)} PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE`), /locked/],
    ['damaged within', overwrite(4096), /damaged/],
    ['no database', overwrite(0), /damaged/],
    ['of another schema', (path) => writer(path, 'ALTER TABLE message RENAME data TO body'), /tables are not/],
  ])('is skipped, with the reason, when %s', async (_, spoil, reason) => {
    const box = await boxWith(SCHEMA + rowsOf(FAMILY), OTHER);
    await spoil(box.path(DATABASE));
    const { status, stdout, stderr } = box.run('audit --format json');
    expect([status, JSON.parse(stdout).recorded.usd]).toEqual([0, expect.closeTo(0.05, 9)]);
    expect(stderr).not.toContain(box.path(DATABASE));
    expect(stderr).toMatch(reason);
  });

  it('is not taken for the whole history once it has tables that are not known, and no settings come from it', async () => {
    const box = await boxWith(`${SCHEMA + rowsOf([longSession()])} CREATE TABLE session_v2 (id TEXT);`);
    expect(box.refusal('--apply')).toMatch(/newer than compactsim knows[\s\S]*\n +"input": \d+/);
    expect(existsSync(box.path('home/.config/opencode'))).toBe(false);
    expect(box.run('audit').stdout).toContain("OpenCode's latest logs are in a newer format");
  });

  it("is not mistaken for another program's, among other logs", async () => {
    const box = await boxWith('CREATE TABLE notes (text TEXT)', OTHER, 'home/.claude/projects/notes.db');
    expect(box.run('audit')).toMatchObject({ status: 0, stderr: '' });
  });
});

describe.skipIf(HAS_SQLITE)("OpenCode's database on a Node without node:sqlite", () => {
  const files = { [DATABASE]: 'SQLite format 3\0' };

  it('is skipped with the version that it needs, and other clients are still read', () => {
    const { status, stdout, stderr } = sandbox({ ...files, ...OTHER }).run('audit --format json');
    expect([status, JSON.parse(stdout).recorded.usd]).toEqual([0, expect.closeTo(0.05, 9)]);
    expect(stderr).toMatch(/\(it needs Node 22\.15 or later/);
  });

  it('is an error when it is all that there is', () => {
    expect(sandbox(files).refusal('')).toMatch(/needs Node 22\.15 or later.*opencode export/);
  });
});
