import { newCall, UNKNOWN_MODEL } from '../../../core/trace/draft.js';
import { hashId } from '../../../core/trace/hash.js';
import { MISS_REASONS } from '../../../core/trace/trace.js';
import { BadRecord } from '../../../ingest/source.js';
import { hasParts, splitParts } from '../../../ingest/usage/iterations.js';
import { anthropicTokens, termsOf, webSearchesOf } from '../../../ingest/usage/usage.js';
import type { Terms } from '../../../pricing/billing.js';
import type { Tokens } from '../../../pricing/tokens.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../../support/json.js';

/** One block of a message. Ids and paths are hashes, and 0 means none. */
export interface Block {
  /** The tool that it calls, if it calls one. */
  tool: string | undefined;
  id: number;
  fileRead: number;
  /** The skill that it invokes. */
  skill: string | undefined;
  /** Its size as JSON. That only stands in for a count of output, so a record that has one may leave it at 0. */
  bytes: number;
}

/** What one log record says of an Anthropic message, which may take several records. */
export interface MessageRecord {
  id: number;
  /** False for an id that a gateway may give to every answer. */
  isUnique: boolean;
  model: string;
  requestId: string | undefined;
  timestamp: unknown;
  /** False while the output count is a placeholder. */
  complete: boolean;
  tokens: Tokens;
  terms: Terms;
  webSearches: number;
  missReason: number;
  /** The usage, where it has iterations to split off. */
  usageWithParts: JsonObject | undefined;
  blocks: Block[];
}

export const SYNTHETIC_MODEL = '<synthetic>';

export function isUniqueId(id: string): boolean {
  return id.length >= 20 || id.startsWith('msg_');
}

export function missReasonOf(name: unknown): number {
  return name === undefined ? 0 : Math.max(0, (MISS_REASONS as readonly unknown[]).indexOf(name));
}

function blockOf(block: JsonObject, complete: boolean): Block {
  const isToolUse = block.type === 'tool_use';
  const id = isToolUse ? hashId(stringOf(block.id)) : 0;
  const fileRead = isToolUse && block.name === 'Read' ? hashId(stringOf(objectOf(block.input).file_path)) : 0;
  const tool = isToolUse ? (stringOf(block.name) ?? '') : undefined;
  const skill =
    tool === 'Skill' ? (stringOf(objectOf(block.input).skill) ?? stringOf(objectOf(block.input).command)) : undefined;
  try {
    return { tool, skill, id, fileRead, bytes: complete ? 0 : Buffer.byteLength(JSON.stringify(block)) };
  } catch {
    // It is nested too deeply to write.
    return { tool, skill, id, fileRead, bytes: 0 };
  }
}

/** Undefined for a message that the client made up, which is no call. */
export function messageRecordOf(record: JsonObject, requestId: string | undefined): MessageRecord | undefined {
  const message = objectOf(record.message);
  const model = stringOf(message.model) ?? UNKNOWN_MODEL;
  if (model === SYNTHETIC_MODEL) return undefined;
  const id = hashId(stringOf(message.id) ?? requestId ?? stringOf(record.uuid));
  if (!id) throw new BadRecord();
  const usage = objectOf(message.usage);
  const tokens = anthropicTokens(usage);
  const complete = message.stop_reason !== null;
  const usageWithParts = hasParts(usage) ? usage : undefined;
  // A bad iteration has to fail now, on its own line.
  if (usageWithParts) splitParts(newCall(model, tokens, 0, id), usage);
  return {
    id,
    isUnique: isUniqueId(stringOf(message.id) ?? 'msg_'),
    model,
    requestId,
    timestamp: record.timestamp ?? record._audit_timestamp,
    complete,
    tokens,
    terms: termsOf(usage.speed, usage.inference_geo, usage.service_tier),
    webSearches: webSearchesOf(usage),
    missReason: missReasonOf(objectOf(objectOf(message.diagnostics).cache_miss_reason).type),
    usageWithParts,
    blocks: arrayOf(message.content).map((block) => blockOf(objectOf(block), complete)),
  };
}

/** A custom agent's name could identify someone, so only built-in names are kept. */
export function builtInAgent(type: unknown): string | undefined {
  return ['Explore', 'Plan', 'general-purpose'].find((name) => name === type);
}
