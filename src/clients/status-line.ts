// One client has a status line. It runs after every message, so this loads nothing of the others.
export { liveMeters, otherCommand, otherShell, statusOf } from './claude-code/status/status.js';

export async function statusLineSetup(): Promise<typeof import('./claude-code/status/install.js').STATUS_LINE_SETUP> {
  return (await import('./claude-code/status/install.js')).STATUS_LINE_SETUP;
}
