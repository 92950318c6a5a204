import { join, resolve } from 'node:path';
import type { Surroundings } from '../../settings/surroundings.js';

function folderUnder({ env, home = '' }: Surroundings, variable: string, ...usual: string[]): string {
  return resolve(env[variable] || join(home, ...usual), 'opencode');
}

export const configFolder = (where: Surroundings): string => folderUnder(where, 'XDG_CONFIG_HOME', '.config');
export const cacheFolder = (where: Surroundings): string => folderUnder(where, 'XDG_CACHE_HOME', '.cache');
export const dataFolder = (where: Surroundings): string => folderUnder(where, 'XDG_DATA_HOME', '.local', 'share');

/** Each release channel has a database of its own. */
export const DATABASE_NAME = /^opencode(-[\w.-]+)?\.db$/;

export function databasePaths(where: Surroundings): string[] {
  const folder = dataFolder(where);
  const names = where.env.OPENCODE_DB
    ? [where.env.OPENCODE_DB]
    : ['opencode.db', ...where.files.list(folder).filter((name) => DATABASE_NAME.test(name))];
  return [...new Set(names)].map((name) => resolve(folder, name));
}
