import { thisMachine } from '../../settings/surroundings.js';
import type { Client } from '../client.js';
import { sessionFolder } from './folders.js';
import { PI } from './profile.js';
import { PI_SESSION } from './session.js';
import { isNewerHeader, piSessions, usageIn } from './source.js';
import { dropChildTotals } from './subagents.js';
import { BUILT_IN_TOOLS } from './tools.js';

export const pi: Client = {
  name: 'pi',
  profiles: [PI],
  runs: () => true,
  modelAliases: {},
  logs: [PI_SESSION],
  sources: [piSessions],
  logName: /^\d{4}-\d\d-\d\dT[\w-]+_[\w-]+\.jsonl/,
  isNewerHeader,
  usageIn,
  dropCopies: dropChildTotals,
  builtInTools: BUILT_IN_TOOLS,
  logPaths: () => [sessionFolder(thisMachine())],
  settings: async () => (await import('./settings.js')).piSettings,
};
