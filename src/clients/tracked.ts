// One client runs the hook and the status line that `track` installs. Both start often, so this loads little.
import { thisMachine } from '../settings/surroundings.js';
import { claudeFolder, transcriptFolders } from './claude-code/folders.js';
import { TRANSCRIPT } from './claude-code/logs/kinds.js';

export const TRACKED_CLIENT = {
  name: TRANSCRIPT.client,
  folder: (): string => claudeFolder(thisMachine()),
  logPaths: (): string[] => transcriptFolders(thisMachine()),
  hook: () => import('./claude-code/status/hook.js'),
  setup: () => import('./claude-code/status/tracking.js'),
};
