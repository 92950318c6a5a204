import { homedir } from 'node:os';
import { join } from 'node:path';

export function claudeFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');
}

export function codexFolder(): string {
  return process.env.CODEX_HOME || join(homedir(), '.codex');
}

function applicationData(): string {
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support');
  if (process.platform === 'win32') return process.env.APPDATA || join(homedir(), 'AppData', 'Roaming');
  return process.env.XDG_CONFIG_HOME || join(homedir(), '.config');
}

/** Where the clients keep their logs. */
export function defaultFolders(): string[] {
  return [
    join(claudeFolder(), 'projects'),
    join(applicationData(), 'Claude', 'local-agent-mode-sessions'),
    join(codexFolder(), 'sessions'),
    join(codexFolder(), 'archived_sessions'),
  ];
}
