import { thisMachine } from '../../settings/surroundings.js';
import type { Client } from '../client.js';
import { opencodeDatabase } from './database.js';
import { opencodeExport } from './export.js';
import { databasePaths } from './folders.js';
import { OPENCODE } from './profile.js';
import { OPENCODE_SESSION } from './session.js';
import { BUILT_IN_TOOLS } from './tools.js';

export const opencode: Client = {
  name: 'opencode',
  profiles: [OPENCODE],
  runs: () => true,
  modelAliases: {},
  logs: [OPENCODE_SESSION],
  sources: [opencodeDatabase, opencodeExport],
  builtInTools: BUILT_IN_TOOLS,
  logPaths: () => databasePaths(thisMachine()),
  settings: async () => (await import('./settings.js')).opencodeSettings,
};
