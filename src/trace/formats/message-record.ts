import type { Tokens } from '../../pricing/tokens.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../support/json.js';
import { hashId } from '../hash.js';
import { MISS_REASONS } from '../trace.js';
import { BadRecord, newCall } from './format.js';
import { hasParts, splitParts } from './iterations.js';
import { anthropicTokens, billingFlags } from './usage.js';

/** One block of a message. Ids and paths are hashes, and 0 means none. */
export interface Block {
  isToolUse: boolean;
  id: number;
  fileRead: number;
  /** Its size as JSON. */
  bytes: number;
}

/** What one log record says of an Anthropic message, which may take several records. */
export interface MessageRecord {
  id: number;
  model: string;
  requestId: string | undefined;
  timestamp: unknown;
  /** False while the output count is a placeholder. */
  complete: boolean;
  tokens: Tokens;
  flags: number;
  missReason: number;
  /** The usage, where it has iterations to split off. */
  usageWithParts: JsonObject | undefined;
  blocks: Block[];
}

export const SYNTHETIC_MODEL = '<synthetic>';

export function missReasonOf(name: unknown): number {
  return name === undefined ? 0 : Math.max(0, (MISS_REASONS as readonly unknown[]).indexOf(name));
}

function blockOf(block: JsonObject): Block {
  const isToolUse = block.type === 'tool_use';
  const id = isToolUse ? hashId(stringOf(block.id)) : 0;
  const fileRead = isToolUse && block.name === 'Read' ? hashId(stringOf(objectOf(block.input).file_path)) : 0;
  try {
    return { isToolUse, id, fileRead, bytes: Buffer.byteLength(JSON.stringify(block)) };
  } catch {
    // It is nested too deeply to write.
    return { isToolUse, id, fileRead, bytes: 0 };
  }
}

/** Undefined for a message that the client made up, which is no call. */
export function messageRecordOf(record: JsonObject, requestId: string | undefined): MessageRecord | undefined {
  const message = objectOf(record.message);
  const model = stringOf(message.model);
  if (model === SYNTHETIC_MODEL) return undefined;
  const id = hashId(stringOf(message.id) ?? requestId ?? stringOf(record.uuid));
  if (!model || !id) throw new BadRecord();
  const usage = objectOf(message.usage);
  const tokens = anthropicTokens(usage);
  const usageWithParts = hasParts(usage) ? usage : undefined;
  // A bad iteration has to fail now, on its own line.
  if (usageWithParts) splitParts(newCall(model, tokens, 0, id), usage);
  return {
    id,
    model,
    requestId,
    timestamp: record.timestamp,
    complete: message.stop_reason !== null,
    tokens,
    flags: billingFlags(usage.speed, usage.inference_geo),
    missReason: missReasonOf(objectOf(objectOf(message.diagnostics).cache_miss_reason).type),
    usageWithParts,
    blocks: arrayOf(message.content).map(objectOf).map(blockOf),
  };
}
