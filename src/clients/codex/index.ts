import { join } from 'node:path';
import { isClaude } from '../../pricing/model-id.js';
import { thisMachine } from '../../settings/surroundings.js';
import type { Client } from '../client.js';
import { codexFolder } from './folders.js';
import { CODEX } from './profile.js';
import { codexRollout, usageIn } from './rollout.js';
import { ROLLOUT } from './rollout-thread.js';
import { CODEX_TELEMETRY, codexTelemetry, dropEventsInRollouts } from './telemetry.js';
import { BUILT_IN_TOOLS } from './tools.js';

export const codex: Client = {
  name: 'codex',
  profiles: [CODEX],
  runs: (model) => !isClaude(model),
  modelAliases: {},
  logs: [ROLLOUT, CODEX_TELEMETRY],
  sources: [codexRollout],
  newestMajor: 0,
  logName: /^rollout-.*\.jsonl/,
  usageIn,
  telemetry: codexTelemetry,
  dropCopies: dropEventsInRollouts,
  builtInTools: BUILT_IN_TOOLS,
  logPaths: () => ['sessions', 'archived_sessions'].map((name) => join(codexFolder(thisMachine()), name)),
  settings: async () => (await import('./settings.js')).codexSettings,
};
