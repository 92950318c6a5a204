import { join, resolve } from 'node:path';
import type { Surroundings } from '../../settings/surroundings.js';

export function claudeFolder({ env, home = '' }: Surroundings): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(home, '.claude'));
}

function applicationData({ env, home = '' }: Surroundings): string {
  if (process.platform === 'darwin') return join(home, 'Library', 'Application Support');
  if (process.platform === 'win32') return env.APPDATA || join(home, 'AppData', 'Roaming');
  return env.XDG_CONFIG_HOME || join(home, '.config');
}

/** The terminal's, and Claude Desktop's. */
export function transcriptFolders(where: Surroundings): string[] {
  return [join(claudeFolder(where), 'projects'), join(applicationData(where), 'Claude', 'local-agent-mode-sessions')];
}
