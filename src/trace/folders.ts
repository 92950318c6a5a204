import { homedir } from 'node:os';
import { join } from 'node:path';

export function claudeFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');
}

export function codexFolder(): string {
  return process.env.CODEX_HOME || join(homedir(), '.codex');
}

/** Where the clients keep their logs. */
export function defaultFolders(): string[] {
  return [join(claudeFolder(), 'projects'), join(codexFolder(), 'sessions'), join(codexFolder(), 'archived_sessions')];
}
