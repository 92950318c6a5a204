import { basename } from 'node:path';
import { TraceBuilder } from '../../core/trace/builder.js';
import { BadRecord, type FileContext, type FileSource, NotALog, Unreadable } from '../../ingest/source.js';
import { type JsonObject, parseObject } from '../../support/json.js';
import { USAGE_IN_JSON } from '../newer-format.js';
import { DATABASE_NAME } from './folders.js';
import { NEWEST_MAJOR } from './profile.js';
import { addSession, type SessionFacts } from './session.js';
import { addSessionV2, callIn } from './session-v2.js';
import { type Database, readDatabase } from './sqlite.js';
import { hasNewerTables, hasTablesOf, TABLES } from './tables.js';
import { majorBeside } from './version.js';

const MAX_DEPTH = 100;
const LATEST_MESSAGES = 50;

class UnknownTables extends Unreadable {}

function sessionsIn(database: Database, table: string, columns: string[]): (JsonObject & { facts: SessionFacts })[] {
  const sessions = database.prepare(`SELECT ${columns} FROM ${table}`).all();
  const parents = new Map(sessions.map(({ id, parent_id: parent }) => [id, parent]));
  return sessions.map((session) => {
    const { id, parent_id: parent, directory, version } = session;
    let root = id;
    for (let depth = 0; parents.get(root) && depth < MAX_DEPTH; depth++) root = parents.get(root);
    return { ...session, facts: { rootId: String(root), isSubagent: Boolean(parent), directory, version } };
  });
}

function dataOf({ data }: JsonObject, { builder }: FileContext): JsonObject {
  const value = parseObject(String(data));
  if (!value) builder.skipped.brokenLines++;
  return value ?? {};
}

function readVersion1(database: Database, context: FileContext): void {
  const messagesOf = database.prepare('SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id');
  const partsOf = database.prepare('SELECT data FROM part WHERE message_id = ? ORDER BY id');
  const parsed = (row: JsonObject): JsonObject => dataOf(row, context);
  for (const { id, facts } of sessionsIn(database, 'session', TABLES[1].session)) {
    const messages = messagesOf
      .all(id)
      .map((row) => ({ data: parsed(row), parts: () => partsOf.all(row.id).map(parsed) }));
    addSession(facts, messages, context);
  }
}

function readVersion2(database: Database, context: FileContext): void {
  const rowsOf = database.prepare('SELECT type, data FROM session_message WHERE session_id = ? ORDER BY seq');
  // Rows hold whole tool results, so only one is in memory at a time.
  function* messagesOf(id: unknown): Generator<JsonObject> {
    for (const row of rowsOf.iterate(id)) yield { ...dataOf(row, context), type: row.type };
  }
  for (const { id, agent, facts } of sessionsIn(database, 'session_v2', TABLES[2].session_v2))
    addSessionV2({ ...facts, agent }, messagesOf(id), context);
}

/** Whether the latest message that has usage is one that gives no call. */
function endsInUnknownCall(database: Database): boolean {
  const latest = database.prepare('SELECT type, data FROM session_message ORDER BY time_created DESC LIMIT ?');
  for (const { type, data } of latest.all(LATEST_MESSAGES)) {
    const { content: _, metadata: __, ...message } = parseObject(String(data)) ?? {};
    try {
      if (callIn({ ...message, type })) return false;
    } catch (error) {
      if (!(error instanceof BadRecord)) throw error;
    }
    if (USAGE_IN_JSON.test(JSON.stringify(message))) return true;
  }
  return false;
}

/** Version 2 leaves version 1's tables in place, and version 1 can still add to them, so both sets are read. */
function readTables(database: Database, context: FileContext): void {
  const [hasOld, hasNew] = [hasTablesOf(database, 1), hasTablesOf(database, 2)];
  if (!hasOld && !hasNew)
    throw new UnknownTables(
      'its tables are not those of OpenCode 1.2 to 2.2. Upgrade compactsim, or name the files that OpenCode exports',
    );
  if (hasOld) readVersion1(database, context);
  if (hasNew) readVersion2(database, context);
  if (hasNewerTables(database) || (hasNew && endsInUnknownCall(database)) || majorBeside(context.path) > NEWEST_MAJOR)
    context.builder.newerFormats.add('opencode');
}

export const opencodeDatabase: FileSource = {
  title: "OpenCode's database",
  isLive: true,
  claims: (head, { path }) =>
    head.toString('latin1', 0, 15) === 'SQLite format 3' || DATABASE_NAME.test(basename(path)),
  async read(_, context) {
    try {
      // Gathered apart, so that a read which fails halfway adds nothing.
      const trace = readDatabase(context.path, (database) => {
        const builder = new TraceBuilder();
        readTables(database, { ...context, builder });
        return builder.snapshot();
      });
      context.builder.addTrace(trace);
    } catch (error) {
      // A database of some other program is skipped quietly.
      if (error instanceof Unreadable && !DATABASE_NAME.test(basename(context.path))) throw new NotALog(error.message);
      if (error instanceof UnknownTables && basename(context.path) === 'opencode.db')
        context.builder.newerFormats.add('opencode');
      throw error;
    }
  },
};
