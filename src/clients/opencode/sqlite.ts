import { existsSync, realpathSync, statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { Unreadable } from '../../ingest/source.js';
import { errorCode, messageOf } from '../../support/errors.js';
import type { JsonObject } from '../../support/json.js';
import { isAtLeast } from '../../support/version.js';

/** The part of `node:sqlite` that is used. Node 20's types lack it. */
export interface Database {
  prepare(sql: string): {
    all(...values: unknown[]): JsonObject[];
    iterate(...values: unknown[]): Iterable<JsonObject>;
  };
  exec(sql: string): void;
  close(): void;
}
interface Sqlite {
  DatabaseSync: new (location: string, options: { readOnly: boolean }) => Database;
}

const BUSY_MILLISECONDS = 2000;
const ATTEMPTS = 3;

function loadSqlite(): Sqlite {
  const { emitWarning } = process;
  // Loading it announces that it is experimental, which is nothing for a user to act on.
  process.emitWarning = () => {};
  try {
    const sqlite = isAtLeast(process.versions.node, '22.15') ? process.getBuiltinModule('node:sqlite') : undefined;
    if (sqlite) return sqlite as Sqlite;
    throw new Unreadable(
      `it needs Node 22.15 or later, and this is ${process.versions.node}. Upgrade Node, or name the files that opencode export writes, or in version 2 opencode session export`,
    );
  } finally {
    process.emitWarning = emitWarning;
  }
}

/** A plain read-only open would create or rewrite the files beside a database. Each of these ways touches none. */
function open(path: string): { database: Database; isGuarded: boolean } {
  const { DatabaseSync } = loadSqlite();
  const hasLog = (statSync(`${path}-wal`, { throwIfNoEntry: false })?.size ?? 0) > 0;
  const isGuarded = existsSync(`${path}-wal`) && existsSync(`${path}-shm`);
  // A log with no index is read with an index in memory, which SQLite builds only when it takes no locks.
  const query = isGuarded
    ? 'mode=ro&readonly_shm=1'
    : hasLog
      ? `mode=ro&vfs=${process.platform === 'win32' ? 'win32' : 'unix'}-none`
      : 'immutable=1';
  const database = new DatabaseSync(`${pathToFileURL(path)}?${query}`, { readOnly: true });
  database.exec(
    `PRAGMA busy_timeout = ${BUSY_MILLISECONDS}; PRAGMA temp_store = MEMORY${hasLog && !isGuarded ? '; PRAGMA locking_mode = EXCLUSIVE' : ''}`,
  );
  return { database, isGuarded };
}

function stamp(path: string): string {
  return [path, `${path}-wal`]
    .map((file) => statSync(file, { throwIfNoEntry: false }))
    .map((stats) => `${stats?.size} ${stats?.mtimeMs}`)
    .join();
}

/** Reads one consistent state of a database. A read that took no lock is made again if a writer came meanwhile. */
export function readDatabase<Result>(given: string, read: (database: Database) => Result): Result {
  const path = realpathSync(given);
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const before = stamp(path);
    let opened: ReturnType<typeof open> | undefined;
    try {
      opened = open(path);
      opened.database.exec('BEGIN');
      const result = read(opened.database);
      if (opened.isGuarded || stamp(path) === before) return result;
    } catch (error) {
      if (errorCode(error) !== 'ERR_SQLITE_ERROR') throw error;
      if (opened?.isGuarded === false && stamp(path) !== before) continue;
      throw new Unreadable(
        /locked|busy/.test(messageOf(error))
          ? 'it is locked. Run again in a moment'
          : 'it is damaged, or is no database',
      );
    } finally {
      opened?.database.close();
    }
  }
  throw new Unreadable('it kept changing while it was read. Run again in a moment');
}
