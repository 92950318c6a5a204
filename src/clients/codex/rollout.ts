import type { FileContext, RecordReader, RecordSource } from '../../ingest/source.js';
import { isObject, type JsonObject, objectOf, stringOf, valueAt } from '../../support/json.js';
import type { KnownUsage } from '../client.js';
import { RolloutThread } from './rollout-thread.js';

const RECORD_TYPES = ['session_meta', 'turn_context', 'token_usage_record', 'event_msg', 'compacted'];

/** Most events and items repeat whole messages and tool output, and are passed over on their type. */
const TYPED =
  /^\{"timestamp":"[^"\\]*",(?:"ordinal":\d+,)?"type":"(event_msg|response_item)","payload":\{"type":"(\w+)"/;
const USED_TYPES =
  /^(token_count|task_|user_message|thread_settings_applied|web_search_call|turn_aborted|(stream_)?error)/;
const TOOL_ENDED =
  /^[^{]*\{[^{]*\{"type":"(?:mcp_tool_call_end|exec_command_end|item_completed"[^{]*\{"type":"(?:McpToolCall|CommandExecution))"/;
const PATCH = /^[^{]*\{[^{]*\{[^{]*"name":"apply_patch"/;

/** Splits a rollout into conversations. It holds one, unless files were joined. */
class RolloutReader implements RecordReader {
  private readonly threads: RolloutThread[] = [];
  private followsMeta = false;
  /** An ancestor's `session_meta` and what came after it, until a count shows whether it is a copy or a new file. */
  private undecided: JsonObject[] | undefined;

  constructor(private readonly context: FileContext) {}

  owns(record: JsonObject): boolean {
    return isObject(record.payload);
  }

  skips(type: string): boolean {
    return type === 'world_state';
  }

  take(text: string): boolean {
    const [, kind, type] = TYPED.exec(text) ?? [];
    if (type === undefined || USED_TYPES.test(type) || this.undecided) return false;
    if (kind === 'response_item' && this.context.options.sources) return type === 'reasoning';
    if (this.context.options.sources && TOOL_ENDED.test(text)) return false;
    if (type === 'patch_apply_end' || (type.endsWith('_call') && PATCH.test(text))) this.thread.noteEdit();
    return true;
  }

  record(record: JsonObject): void {
    const total = valueAt(record, ['payload', 'info', 'total_token_usage', 'input_tokens']);
    if (this.undecided && typeof total === 'number') this.decide(total < this.thread.totalInput);
    if (this.undecided && record.type !== 'session_meta') this.undecided.push(record);
    else if (record.type === 'session_meta') this.readMeta(record);
    else this.thread.add(record);
    this.followsMeta = record.type === 'session_meta';
  }

  finish(): void {
    this.decide(false);
    for (const thread of this.threads) thread.finish(this.context.builder);
  }

  private get thread(): RolloutThread {
    return this.threads.at(-1) ?? this.start({});
  }

  private start(meta: JsonObject): RolloutThread {
    const thread = new RolloutThread(meta, this.context);
    this.threads.push(thread);
    return thread;
  }

  /** The first `session_meta` describes the thread. Later ones are a fork's copy of its parent's, or a repeat on resuming. */
  private readMeta(record: JsonObject): void {
    this.decide(false);
    const meta = objectOf(record.payload);
    const id = stringOf(meta.id) ?? '';
    const thread = this.threads.at(-1);
    if (!thread || !(thread.descendsFrom(id) || (this.followsMeta && !thread.hasCalls))) this.start(meta);
    else if (thread.hasCalls) this.undecided = [record];
    else thread.addAncestor(meta);
  }

  private decide(startsAgain: boolean): void {
    const [meta, ...records] = this.undecided ?? [];
    this.undecided = undefined;
    if (startsAgain) this.start(objectOf(meta.payload));
    else if (meta) this.thread.noteRepeatedMeta(objectOf(meta.payload));
    for (const record of records) this.thread.add(record);
  }
}

export const codexRollout: RecordSource = {
  title: 'Codex CLI rollouts',
  recognises: (record) => isObject(record.payload) && RECORD_TYPES.includes(stringOf(record.type) ?? ''),
  open: (context) => new RolloutReader(context),
};

export function usageIn({ type, payload }: JsonObject): KnownUsage | undefined {
  const usage = type === 'token_usage_record' ? ['usage'] : ['info', 'last_token_usage'];
  if (typeof valueAt(payload, [...usage, 'input_tokens']) === 'number') return 'call';
  return type === 'response_item' || type === 'compacted' ? 'aside' : undefined;
}
