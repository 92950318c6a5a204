import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { TRACKED_CLIENT } from '../../clients/tracked.js';
import { hashId } from '../../core/trace/hash.js';
import { realPath } from '../../support/output-guard.js';

export const OWNER_ONLY = { folder: 0o700, file: 0o600 };

export const nameFor = (text: string): string => hashId(text).toString(16).padStart(14, '0');

/**
 * Where history is kept. Each settings folder of the client has its own, which goes by the path that the client is
 * given, so that it stays the same when that path becomes a link, as into a dotfiles repository.
 */
export function keptFolder(): string {
  const { data } = envPaths('compactsim', { suffix: '' });
  const given = resolve(TRACKED_CLIENT.folder());
  const folders = [given, realPath(given)].map((path) => join(data, `history-${nameFor(path)}`));
  return folders.find(existsSync) ?? folders[0];
}

/** Nothing is added unless this file is there. Its time is when every log was last looked at. */
export const trackingMark = (folder: string): string => join(folder, 'tracking');

export const isTracking = (folder: string): boolean => existsSync(trackingMark(folder));
