import { thisMachine } from '../../settings/surroundings.js';
import type { Client } from '../client.js';
import { opencodeDatabase } from './database.js';
import { opencodeExport } from './export.js';
import { databasePaths } from './folders.js';
import { NEWEST_MAJOR, OPENCODE } from './profile.js';
import { OPENCODE_2 } from './profile-v2.js';
import { OPENCODE_SESSION } from './session.js';
import { OPENCODE_2_SESSION } from './session-v2.js';
import { BUILT_IN_TOOLS } from './tools.js';
import { identifyUpgradeCopies } from './upgrade-copies.js';

export const opencode: Client = {
  name: 'opencode',
  profiles: [OPENCODE, OPENCODE_2],
  runs: () => true,
  modelAliases: {},
  logs: [OPENCODE_SESSION, OPENCODE_2_SESSION],
  newestMajor: NEWEST_MAJOR,
  dropCopies: identifyUpgradeCopies,
  sources: [opencodeDatabase, opencodeExport],
  builtInTools: BUILT_IN_TOOLS,
  logPaths: () => databasePaths(thisMachine()),
  settings: async (profile) => (await import('./settings.js')).settingsOfProfile(profile),
};
