import { isClaude } from '../../pricing/model-id.js';
import { thisMachine } from '../../settings/surroundings.js';
import type { Client } from '../client.js';
import { transcriptFolders } from './folders.js';
import { STREAM, TELEMETRY, TRANSCRIPT } from './logs/kinds.js';
import { claudeTelemetry } from './logs/open-telemetry.js';
import { streamJson } from './logs/stream-json.js';
import { claudeTranscript, usageIn } from './logs/transcript.js';
import { ALIASES, CLAUDE_CODE } from './profile.js';
import { BUILT_IN_TOOLS } from './tools.js';

export const claudeCode: Client = {
  name: 'claude-code',
  profiles: [CLAUDE_CODE],
  runs: isClaude,
  modelAliases: { ...ALIASES, best: ALIASES.opus, opusplan: ALIASES.sonnet },
  logs: [TRANSCRIPT, TELEMETRY, STREAM],
  sources: [streamJson, claudeTranscript],
  newestMajor: 2,
  logName: /^([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|agent-[\w-]+)\.jsonl/,
  usageIn,
  telemetry: claudeTelemetry,
  builtInTools: BUILT_IN_TOOLS,
  logPaths: () => transcriptFolders(thisMachine()),
  settings: async () => (await import('./settings/index.js')).claudeSettings,
};
