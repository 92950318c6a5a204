import { hashId } from '../hash.js';
import { COUNT, NAME, objectWith, STRING } from '../json-patterns.js';
import { tokenCount } from './format.js';
import { type MessageRecord, missReasonOf, SYNTHETIC_MODEL } from './message-record.js';
import { billingFlags, tokensOf } from './usage.js';

export interface AssistantLine {
  isSidechain: boolean;
  agentId: string | undefined;
  sessionId: string | undefined;
  message: MessageRecord;
}

const NAME_OR_NULL = `(?:null|${NAME})`;
const WRITES_5M = `"ephemeral_5m_input_tokens":${COUNT}`;

// The numbers are those of the capture groups. Clients have put some keys in two places.
const BLOCK = objectWith(
  [
    ['type', NAME], // 9
    ['id?', NAME], // 10
    ['name?', NAME], // 11
    ['input?', objectWith([['file_path?', `(${STRING})`]], 2)], // 12
  ],
  1,
);

const USAGE = objectWith(
  [
    ['input_tokens', COUNT], // 14
    ['cache_creation_input_tokens', COUNT], // 15
    ['cache_read_input_tokens', COUNT], // 16
    ['output_tokens?', COUNT], // 17
    ['cache_creation?', String.raw`\{(?:${WRITES_5M},)?"ephemeral_1h_input_tokens":${COUNT}(?:,${WRITES_5M})?\}`], // 18 to 20
    ['output_tokens?', COUNT], // 21
    ['inference_geo?', NAME_OR_NULL], // 22
    // One ordinary iteration adds nothing. Any other is left to the full parse.
    ['iterations?', String.raw`(?:null|\[(?:${objectWith([['type', '"message"']], 1)})?\])`],
    ['speed?', NAME_OR_NULL], // 23
  ],
  1,
);

const MESSAGE = objectWith(
  [
    ['id?', NAME], // 5
    ['model', NAME], // 6
    ['id?', NAME], // 7
    ['content', String.raw`\[(${BLOCK})\]`], // 8
    ['stop_reason', NAME_OR_NULL], // 13
    ['usage', USAGE],
    ['diagnostics?', String.raw`(?:null|\{"cache_miss_reason":${objectWith([['type', NAME]], 0)}\})`], // 24
  ],
  0,
);

const RECORD = objectWith(
  [
    ['isSidechain', '(true|false)'], // 1
    ['agentId?', NAME], // 2
    ['sessionId?', NAME], // 3
    ['agentId?', NAME], // 4
    ['message', MESSAGE],
    ['requestId?', NAME], // 25
    ['type', '"assistant"'],
    ['timestamp', NAME], // 26
    ['sessionId?', NAME], // 27
  ],
  0,
);

const LINE = new RegExp(`^${RECORD}$`);

function decoded(json: string): string {
  return /[\\\x80-\xff]/.test(json) ? JSON.parse(Buffer.from(json, 'latin1').toString()) : json.slice(1, -1);
}

const count = (digits: string | undefined): number => (digits === undefined ? 0 : tokenCount(Number(digits)));

/**
 * An assistant record in one of the client's usual layouts, which are 99% of them. It gives exactly what
 * `messageRecordOf` would. `line` is Latin-1, one character per byte.
 */
export function matchAssistant(line: string): AssistantLine | undefined {
  const found = LINE.exec(line);
  const id = found && (found[7] ?? found[5]);
  if (!id || found[6] === '' || found[6] === SYNTHETIC_MODEL) return undefined;
  const isToolUse = found[9] === 'tool_use';
  const path = isToolUse && found[11] === 'Read' && found[12] ? decoded(found[12]) : '';
  const block = {
    isToolUse,
    id: isToolUse && found[10] ? hashId(found[10]) : 0,
    fileRead: path ? hashId(path) : 0,
    bytes: found[8].length,
  };
  const writes = [count(found[15]), count(found[20] ?? found[18]), count(found[19])] as const;
  return {
    isSidechain: found[1] === 'true',
    agentId: (found[4] ?? found[2]) || undefined,
    sessionId: (found[27] ?? found[3]) || undefined,
    message: {
      id: hashId(id),
      model: found[6],
      requestId: found[25] || undefined,
      timestamp: found[26],
      complete: found[13] !== undefined,
      tokens: tokensOf(count(found[14]), count(found[16]), ...writes, count(found[21] ?? found[17])),
      flags: billingFlags(found[23], found[22]),
      missReason: missReasonOf(found[24]),
      usageWithParts: undefined,
      blocks: [block],
    },
  };
}
