import type { Database } from './sqlite.js';

/** Only these tables are ever read. Others hold credentials. */
export const TABLES = {
  1: {
    session: ['id', 'parent_id', 'directory', 'version'],
    message: ['id', 'session_id', 'time_created', 'data'],
    part: ['id', 'message_id', 'data'],
  },
  2: {
    session_v2: ['id', 'parent_id', 'directory', 'version', 'agent'],
    session_message: ['session_id', 'type', 'seq', 'time_created', 'data'],
  },
};

export function hasTablesOf(database: Database, version: keyof typeof TABLES): boolean {
  return Object.entries(TABLES[version]).every(([table, needed]) => {
    const columns = database.prepare(`PRAGMA table_info(${table})`).all();
    return needed.every((one) => columns.some(({ name }) => name === one));
  });
}

/** An upgrade leaves the old tables in place, so they look whole even when the work goes elsewhere. */
export function hasNewerTables(database: Database): boolean {
  return database
    .prepare("SELECT name FROM sqlite_master WHERE type = 'table'")
    .all()
    .some(({ name }) =>
      name === 'session_v2' ? !hasTablesOf(database, 2) : /^(session|session_message|message)_v\d+$/.test(String(name)),
    );
}

/** The version whose tables hold the latest message. A copy has the time of its original, and shows an upgrade. */
export function lastWriterOf(database: Database): 1 | 2 | undefined {
  const [hasOld, hasNew] = [hasTablesOf(database, 1), hasTablesOf(database, 2)];
  if (!hasOld || !hasNew) return hasOld ? 1 : hasNew ? 2 : undefined;
  const latestIn = (table: string): number =>
    Number(database.prepare(`SELECT max(time_created) AS time FROM ${table}`).all()[0].time);
  return latestIn('message') > latestIn('session_message') ? 1 : 2;
}
