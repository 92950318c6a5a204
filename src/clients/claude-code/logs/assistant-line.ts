import { hashId } from '../../../core/trace/hash.js';
import { counted, named, namedOrNull, numbered, objectWith, STRING } from '../../../ingest/json-patterns.js';
import { tokenCount } from '../../../ingest/source.js';
import { termsOf, tokensOf } from '../../../ingest/usage/usage.js';
import { parseObject } from '../../../support/json.js';
import { isUniqueId, type MessageRecord, missReasonOf, SYNTHETIC_MODEL } from './message-record.js';

export interface AssistantLine {
  isSidechain: boolean;
  agentId: string | undefined;
  sessionId: string | undefined;
  message: MessageRecord;
}

// Clients have put some keys in two places, and each place has a group of its own.
const BLOCK = objectWith(
  [
    ['type', named('blockType')],
    ['id?', named('toolId')],
    ['name?', named('tool')],
    ['input?', objectWith([['file_path?', `(?<file>${STRING})`]], 2)],
  ],
  1,
);

const writes5m = (group: string): string => `"ephemeral_5m_input_tokens":${counted(group)}`;
const BY_TTL = String.raw`\{(?:${writes5m('early5m')},)?"ephemeral_1h_input_tokens":${counted('write1h')}(?:,${writes5m('write5m')})?\}`;

const USAGE = objectWith(
  [
    ['input_tokens', counted('input')],
    ['cache_creation_input_tokens', counted('writes')],
    ['cache_read_input_tokens', counted('cacheRead')],
    ['output_tokens?', counted('earlyOutput')],
    // Any search, and any iteration but one ordinary one, is left to the full parse.
    ['server_tool_use?', objectWith([['web_search_requests', '0']], 0)],
    ['service_tier?', namedOrNull('earlyTier')],
    ['cache_creation?', BY_TTL],
    ['output_tokens?', counted('output')],
    ['service_tier?', namedOrNull('tier')],
    ['inference_geo?', namedOrNull('region')],
    ['iterations?', String.raw`(?:null|\[(?:${objectWith([['type', '"message"']], 1)})?\])`],
    ['speed?', namedOrNull('speed')],
  ],
  1,
);

const MESSAGE = objectWith(
  [
    ['id?', named('earlyId')],
    ['model', named('model')],
    ['id?', named('id')],
    ['content', String.raw`\[(?<block>${BLOCK})\]`],
    ['stop_reason', namedOrNull('stopReason')],
    ['usage', USAGE],
    ['diagnostics?', String.raw`(?:null|\{"cache_miss_reason":${objectWith([['type', named('missReason')]], 0)}\})`],
  ],
  0,
);

const RECORD = objectWith(
  [
    ['isSidechain', '(?<isSidechain>true|false)'],
    ['agentId?', named('earlyAgent')],
    ['sessionId?', named('earlySession')],
    ['agentId?', named('agent')],
    ['message', MESSAGE],
    ['requestId?', named('requestId')],
    ['type', '"assistant"'],
    ['timestamp', named('timestamp')],
    ['sessionId?', named('session')],
  ],
  0,
);

const { pattern: LINE, group: AT } = numbered(`^${RECORD}$`);

/** A path that doesn't decode is still the same path each time. */
function decoded(json: string): string {
  if (!/[\\\x80-\xff]/.test(json)) return json.slice(1, -1);
  return String(parseObject(`{"text":${Buffer.from(json, 'latin1')}}`)?.text ?? json);
}

const count = (digits: string | undefined): number => (digits === undefined ? 0 : tokenCount(Number(digits)));

/**
 * An assistant record in one of the client's usual layouts, which are 99% of them. It gives exactly what
 * `messageRecordOf` would. `line` is Latin-1, one character per byte.
 */
export function matchAssistant(line: string): AssistantLine | undefined {
  const found = LINE.exec(line);
  const id = found && (found[AT.id] ?? found[AT.earlyId]);
  if (!id || found[AT.model] === '' || found[AT.model] === SYNTHETIC_MODEL) return undefined;
  const isToolUse = found[AT.blockType] === 'tool_use';
  const tool = isToolUse ? found[AT.tool] : undefined;
  if (tool === 'Skill') return undefined;
  const path = tool === 'Read' && found[AT.file] ? decoded(found[AT.file]) : '';
  const block = {
    tool: isToolUse ? (tool ?? '') : undefined,
    id: isToolUse && found[AT.toolId] ? hashId(found[AT.toolId]) : 0,
    skill: undefined,
    fileRead: path ? hashId(path) : 0,
    bytes: found[AT.block].length,
  };
  const tokens = tokensOf(
    count(found[AT.input]),
    count(found[AT.cacheRead]),
    count(found[AT.writes]),
    count(found[AT.write5m] ?? found[AT.early5m]),
    count(found[AT.write1h]),
    count(found[AT.output] ?? found[AT.earlyOutput]),
  );
  return {
    isSidechain: found[AT.isSidechain] === 'true',
    agentId: (found[AT.agent] ?? found[AT.earlyAgent]) || undefined,
    sessionId: (found[AT.session] ?? found[AT.earlySession]) || undefined,
    message: {
      id: hashId(id),
      isUnique: isUniqueId(id),
      model: found[AT.model],
      requestId: found[AT.requestId] || undefined,
      timestamp: found[AT.timestamp],
      complete: found[AT.stopReason] !== undefined,
      tokens,
      terms: termsOf(found[AT.speed], found[AT.region], found[AT.tier] ?? found[AT.earlyTier]),
      webSearches: 0,
      missReason: missReasonOf(found[AT.missReason]),
      usageWithParts: undefined,
      blocks: [block],
    },
  };
}
