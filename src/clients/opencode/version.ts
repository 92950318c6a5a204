import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Unreadable } from '../../ingest/source.js';
import type { Surroundings } from '../../settings/surroundings.js';
import { errorCode } from '../../support/errors.js';
import { tailOf } from '../../support/read-text.js';
import { databasePaths, dataFolder } from './folders.js';
import { readDatabase } from './sqlite.js';
import { lastWriterOf } from './tables.js';

const TAIL_BYTES = 8_000_000;
/** The log also holds prompts, so a version counts only in the place where the client writes its own. */
const VERSION_LINE =
  /^timestamp=\S+ level=\w+ (?:\w+=[^\s"]+ )*?message=(?:"cli starting"|created) (?:\w+=[^\s"]+ )*?version=(\d{1,4}\.\d{1,4}\.\d{1,5})/gm;

/** The version that last started, from the log in a data folder. A build from source calls itself 0.0.0. */
function loggedVersion(folder: string): string | undefined {
  const lines = tailOf(join(folder, 'log', 'opencode.log'), TAIL_BYTES).matchAll(VERSION_LINE);
  return Array.from(lines, ([, version]) => version).findLast((version) => version !== '0.0.0');
}

export const majorBeside = (database: string): number => Number.parseInt(loggedVersion(dirname(database)) ?? '0', 10);

function lastWriter(path: string): number | undefined {
  try {
    return existsSync(path) ? readDatabase(path, lastWriterOf) : undefined;
  } catch (error) {
    if (error instanceof Unreadable || errorCode(error) !== undefined) return undefined;
    throw error;
  }
}

/** The major version in use on this machine, and what shows it. The client is never run. */
export function versionInUse(where: Surroundings): { major: number; reason: string } | undefined {
  if (where.home === undefined) return undefined;
  const logged = loggedVersion(dataFolder(where));
  if (logged) return { major: Number.parseInt(logged, 10), reason: `its log shows that ${logged} ran last` };
  const major = lastWriter(databasePaths(where)[0]);
  return major ? { major, reason: 'that version wrote the latest message in its database' } : undefined;
}
