import { basename } from 'node:path';
import { TraceBuilder } from '../../core/trace/builder.js';
import { type FileContext, type FileSource, NotALog, Unreadable } from '../../ingest/source.js';
import { type JsonObject, parseObject } from '../../support/json.js';
import { DATABASE_NAME } from './folders.js';
import { addSession } from './session.js';
import { type Database, readDatabase } from './sqlite.js';

/** Only these tables are ever read. Others hold credentials. */
const COLUMNS = {
  session: ['id', 'parent_id', 'directory', 'version'],
  message: ['id', 'session_id', 'time_created', 'data'],
  part: ['id', 'message_id', 'data'],
};
const MAX_DEPTH = 100;

/** Version 2 leaves the old tables in place and writes to new ones, so the old ones are only a part of the history. */
class Version2 extends Unreadable {}

function requireKnownSchema(database: Database): void {
  const columnsOf = (table: string): unknown[] =>
    database
      .prepare(`PRAGMA table_info(${table})`)
      .all()
      .map(({ name }) => name);
  if (columnsOf('session_v2').length > 0)
    throw new Version2('it is a database of OpenCode 2, which compactsim does not read yet');
  if (!Object.entries(COLUMNS).every(([table, columns]) => columns.every((name) => columnsOf(table).includes(name))))
    throw new Unreadable(
      'its tables are not those of OpenCode 1.2 to 1.19. Upgrade compactsim, or name the files that opencode export writes',
    );
}

function readSessions(database: Database, context: FileContext): void {
  const sessions = database.prepare(`SELECT ${COLUMNS.session} FROM session`).all();
  const parents = new Map(sessions.map(({ id, parent_id: parent }) => [id, parent]));
  const messagesOf = database.prepare('SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id');
  const partsOf = database.prepare('SELECT data FROM part WHERE message_id = ? ORDER BY id');
  const parsed = ({ data }: JsonObject): JsonObject => {
    const value = parseObject(String(data));
    if (!value) context.builder.skipped.brokenLines++;
    return value ?? {};
  };
  for (const { id, parent_id: parent, directory, version } of sessions) {
    let root = id;
    for (let depth = 0; parents.get(root) && depth < MAX_DEPTH; depth++) root = parents.get(root);
    const messages = messagesOf
      .all(id)
      .map((row) => ({ data: parsed(row), parts: () => partsOf.all(row.id).map(parsed) }));
    addSession({ rootId: String(root), isSubagent: Boolean(parent), directory, version }, messages, context);
  }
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
        requireKnownSchema(database);
        const builder = new TraceBuilder();
        readSessions(database, { ...context, builder });
        return builder.snapshot();
      });
      context.builder.addTrace(trace);
    } catch (error) {
      // A database of some other program is skipped quietly.
      throw error instanceof Unreadable && !(error instanceof Version2) && !DATABASE_NAME.test(basename(context.path))
        ? new NotALog(error.message)
        : error;
    }
  },
};
