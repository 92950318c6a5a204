import { existsSync } from 'node:fs';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { TRACKED_CLIENT } from '../../clients/tracked.js';
import { hashId } from '../../core/trace/hash.js';
import { realPath } from '../../support/output-guard.js';

export const OWNER_ONLY = { folder: 0o700, file: 0o600 };

export const nameFor = (text: string): string => hashId(text).toString(16).padStart(14, '0');

/** Where history is kept. Each settings folder of the client has its own. */
export function keptFolder(): string {
  return join(envPaths('compactsim', { suffix: '' }).data, `history-${nameFor(realPath(TRACKED_CLIENT.folder()))}`);
}

/** Nothing is added unless this file is there. Its time is when every log was last looked at. */
export const trackingMark = (folder: string): string => join(folder, 'tracking');

export const isTracking = (folder: string): boolean => existsSync(trackingMark(folder));
