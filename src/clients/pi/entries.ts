import { sum } from 'd3-array';
import { newCall, sourceOfTool, UNKNOWN_MODEL } from '../../core/trace/draft.js';
import { hashId } from '../../core/trace/hash.js';
import type { MarkKind } from '../../core/trace/marks.js';
import type { LoggedTokens } from '../../core/trace/trace.js';
import { type Call, EDITS, ENDS_TURN, PART_OF } from '../../core/trace/trace.js';
import { epochSeconds, sizeHint, timeOf, tokenCount } from '../../ingest/source.js';
import { uncachedInput } from '../../ingest/usage/usage.js';
import { hostedModel } from '../../pricing/model-id.js';
import type { Tokens } from '../../pricing/tokens.js';
import { arrayOf, type JsonObject, objectOf, stringOf } from '../../support/json.js';

/** What one entry of a session adds to the conversations that run through it. It holds no text. */
export interface Entry {
  parent: Entry | undefined;
  seconds: number;
  role?: unknown;
  call?: Call;
  settingName?: string;
  /** The same for the model that answered, where that was not the one asked for. */
  servedName?: string;
  /** The files that the call read. */
  files?: number[];
  input?: [source: string, characters: number];
  compaction?: {
    id: number;
    summaryCharacters: number | undefined;
    tokensBefore: number;
    request: Tokens | undefined;
    byExtension: boolean;
  };
  loaded?: Record<string, number>;
  /** What the next call comes after. */
  mark?: MarkKind;
}

const IMAGE_CHARACTERS = 4800;
const EDITING_TOOLS = ['edit', 'write'];

/** Undefined for a request that failed before it was billed. */
export function piTokens(value: unknown): LoggedTokens | undefined {
  const usage = objectOf(value);
  const [cacheRead, writes, cacheWrite1h, output] = ['cacheRead', 'cacheWrite', 'cacheWrite1h', 'output'].map((key) =>
    tokenCount(usage[key]),
  );
  const input = uncachedInput(usage.input, cacheRead + writes);
  return input + cacheRead + writes + output > 0
    ? {
        input,
        cacheRead,
        cacheWrite5m: Math.max(0, writes - cacheWrite1h),
        cacheWrite1h,
        output,
        isTtlUnstated: writes > 0 && usage.cacheWrite1h === undefined,
      }
    : undefined;
}

/** A fork repeats entries whole, and ids are short, so it takes both of these to tell one from another. */
export function idOfEntry({ id, timestamp }: JsonObject): number {
  return hashId(`${id} ${timestamp}`);
}

/** The model that answered and was billed, where it is more than a dated snapshot of the one asked for. */
function otherModelOf({ model, responseModel }: JsonObject): string | undefined {
  const served = stringOf(responseModel);
  return served && served !== model && served.replace(/-\d{4}-?\d\d-?\d\d$/, '') !== model ? served : undefined;
}

export function modelOf(message: JsonObject): string {
  return hostedModel(stringOf(message.provider), otherModelOf(message) ?? stringOf(message.model) ?? UNKNOWN_MODEL);
}

function charactersOf(content: unknown): number {
  return typeof content === 'string'
    ? content.length
    : sum(arrayOf(content).map(objectOf), ({ type, text }) =>
        type === 'image' ? IMAGE_CHARACTERS : stringOf(text)?.length,
      );
}

function answerOf(record: JsonObject, message: JsonObject): Partial<Entry> {
  const tokens = piTokens(message.usage);
  if (!tokens) return {};
  // A cache's lifetime runs from the start of a request, and the entry's time is its end.
  const startSeconds = epochSeconds(Number(message.timestamp)) || timeOf(record.timestamp);
  const call = newCall(modelOf(message), tokens, startSeconds, idOfEntry(record));
  const tools = arrayOf(message.content)
    .map(objectOf)
    .filter(({ type }) => type === 'toolCall');
  call.tools = tools.length;
  if (tools.some(({ name }) => EDITING_TOOLS.includes(String(name)))) call.flags |= EDITS;
  if (message.stopReason === 'stop') call.flags |= ENDS_TURN;
  const files = tools.flatMap(
    (tool) => (tool.name === 'read' && hashId(stringOf(objectOf(tool.arguments).path))) || [],
  );
  const served = otherModelOf(message);
  return {
    call,
    files,
    settingName: `${message.provider}/${message.model}`,
    servedName: served && `${message.provider}/${served}`,
  };
}

function fixedContextOf({ sections, content, toolsAdded }: JsonObject): Record<string, number> {
  const { project_context: instructions, ...others } = objectOf(sections);
  const system = sum([content, ...Object.values(others)], charactersOf) + JSON.stringify(toolsAdded ?? '').length;
  return { [PART_OF.system]: system, [PART_OF.instructions]: charactersOf(instructions) };
}

export function contentOf(record: JsonObject): Partial<Entry> {
  const message = objectOf(record.message);
  const { role } = message;
  if (record.type === 'compaction') {
    const compaction = {
      id: idOfEntry(record),
      summaryCharacters: stringOf(record.summary)?.length,
      tokensBefore: sizeHint(record.tokensBefore) ?? 0,
      request: piTokens(record.usage),
      byExtension: record.fromHook === true,
    };
    return { compaction };
  }
  if (record.type === 'branch_summary') return { input: ['summaries', charactersOf(record.summary)] };
  if (record.type === 'custom_message') return { input: ['hooks', charactersOf(record.content)] };
  if (record.type === 'thinking_level_change') return { mark: 'effort' };
  if (role === 'assistant') {
    const hasFailed = message.stopReason === 'error' || message.stopReason === 'aborted';
    return { role, ...answerOf(record, message), mark: hasFailed ? 'error' : undefined };
  }
  if (role === 'system') return { loaded: fixedContextOf(message) };
  if (role === 'toolResult')
    return {
      role,
      input: [sourceOfTool(stringOf(message.toolName) ?? ''), Math.max(1, charactersOf(message.content))],
    };
  return role === undefined
    ? {}
    : { role, input: [role === 'user' ? 'prompts' : 'other', charactersOf(message.content ?? message.output)] };
}
