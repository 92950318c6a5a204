import { promptTokens, type Tokens } from '../../pricing/tokens.js';
import { isObject, type JsonObject, objectOf, stringOf, valueAt } from '../../support/json.js';
import { hashId } from '../hash.js';

import { type Call, ENDS_TURN, UNBILLED } from '../trace.js';
import {
  type FileContext,
  type Format,
  newCall,
  newThread,
  type RecordReader,
  sizeHint,
  timeOf,
  tokenCount,
  versionOf,
} from './format.js';
import { withoutCachedInput } from './usage.js';

/** Rollouts log the share of the model's window that the client lets a conversation use. */
const USABLE_SHARE = 0.95;
/** A fork copies its parent's events in one burst; no real call finishes this soon after the event before. */
const COPY_BURST_MILLISECONDS = 500;
const WANTED = new Set(['session_meta', 'turn_context', 'token_usage_record', 'event_msg', 'compacted']);

/** Other events repeat whole messages and tool output. */
const OTHER_EVENT =
  /^\{"timestamp":"[^"\\]*",(?:"ordinal":\d+,)?"type":"event_msg","payload":\{"type":"(?!token_count|task_|user_message)\w+"/;

function codexTokens(usage: JsonObject): Tokens {
  return withoutCachedInput({
    input: tokenCount(usage.input_tokens),
    cacheRead: tokenCount(usage.cached_input_tokens),
    cacheWrite5m: tokenCount(usage.cache_write_input_tokens),
    cacheWrite1h: 0,
    output: tokenCount(usage.output_tokens),
  });
}

class RolloutReader implements RecordReader {
  private readonly context: FileContext;
  private readonly info = newThread('main', 'codex', 'rollout');
  private readonly calls: Call[] = [];
  private readonly summaries: Call[] = [];
  private threadId: string | undefined;
  private version: string | undefined;
  private model = '';
  private lastCount = '';
  private turnStart: { calls: number; compactions: number } | undefined;
  private awaitingCount: Call | undefined;
  /** While a fork is still copying its parent: the time of the last record. */
  private copyingAt: number | undefined;

  constructor(context: FileContext) {
    this.context = context;
  }

  readonly wants = (type: string): boolean => WANTED.has(type);

  take(text: string): boolean {
    return this.copyingAt === undefined && OTHER_EVENT.test(text);
  }

  record(record: JsonObject): void {
    const payload = objectOf(record.payload);
    if (this.copyingAt !== undefined) {
      const now = Date.parse(stringOf(record.timestamp) ?? '');
      this.copyingAt = now - this.copyingAt <= COPY_BURST_MILLISECONDS ? now : undefined;
    }
    if (record.type === 'session_meta') this.readMeta(record);
    else if (record.type === 'turn_context') this.model = stringOf(payload.model) ?? this.model;
    else if (record.type === 'compacted') this.addCompaction(record, payload);
    else if (record.type === 'token_usage_record') {
      this.model = stringOf(payload.model) ?? this.model;
      this.awaitingCount = this.addCall(record, codexTokens(objectOf(payload.usage)), stringOf(payload.response_id));
    } else if (record.type === 'event_msg') this.readEvent(record, payload);
  }

  finish(): void {
    const { builder, path } = this.context;
    this.info.session ||= hashId(path);
    const firstModel = this.calls.find((call) => call.model)?.model ?? 'unknown';
    for (const call of [...this.calls, ...this.summaries]) call.model ||= firstModel;
    builder.addThread(this.info, this.calls);
    builder.addThread({ ...this.info, kind: 'summary', compactions: [] }, this.summaries);
  }

  private readEvent(record: JsonObject, { type, info }: JsonObject): void {
    if (type === 'token_count' && isObject(info)) this.readCount(record, info);
    if (type === 'task_started')
      this.turnStart = { calls: this.calls.length, compactions: this.info.compactions.length };
    if (type !== 'task_complete' && type !== 'user_message') return;
    const last = this.calls.at(-1);
    if (last) last.flags |= ENDS_TURN;
    // Rollouts don't log the trigger, but only /compact makes a turn with a compaction and no call.
    if (type === 'task_complete' && this.turnStart?.calls === this.calls.length) {
      for (const compaction of this.info.compactions.slice(this.turnStart.compactions)) compaction.manual = true;
    }
    if (type === 'user_message') this.turnStart = undefined;
  }

  /** Only the first describes this thread. A fork goes on to copy its parent's. */
  private readMeta(record: JsonObject): void {
    if (this.threadId !== undefined) return;
    const meta = objectOf(record.payload);
    const parent = stringOf(valueAt(meta, ['source', 'subagent', 'thread_spawn', 'parent_thread_id']));
    this.threadId = stringOf(meta.id) ?? this.context.path;
    this.version = versionOf(meta.cli_version);
    this.info.session = hashId(stringOf(meta.session_id) ?? parent ?? this.threadId);
    this.info.kind = objectOf(meta.source).subagent ? 'subagent' : 'main';
    this.info.project = stringOf(meta.cwd);
    if (meta.forked_from_id) this.copyingAt = Date.parse(stringOf(record.timestamp) ?? '');
  }

  /** Counts repeat with each rate-limit update, and recent clients also send one after each usage record. */
  private readCount(record: JsonObject, info: JsonObject): void {
    const usable = sizeHint(info.model_context_window);
    if (usable) this.info.limitTokens = Math.round(usable / USABLE_SHARE);
    const tokens = codexTokens(objectOf(info.last_token_usage));
    const total = objectOf(info.total_token_usage);
    const count = [total.input_tokens, total.output_tokens].map((part) => tokenCount(part, Infinity)).join();
    const known = info.total_token_usage ? count : Object.values(tokens).join();
    const isRepeat = known === this.lastCount || this.awaitingCount !== undefined;
    this.lastCount = known;
    this.awaitingCount = undefined;
    if (!isRepeat && promptTokens(tokens) > 0) this.addCall(record, tokens, undefined);
  }

  private addCall(record: JsonObject, tokens: Tokens, responseId: string | undefined): Call {
    const id = hashId(responseId ?? `${this.threadId ?? this.context.path} ${this.calls.length}`);
    const call = newCall(this.model, tokens, timeOf(record.timestamp), id);
    if (this.copyingAt !== undefined) call.flags |= UNBILLED;
    this.calls.push(call);
    return call;
  }

  private addCompaction(record: JsonObject, payload: JsonObject): void {
    const last = this.calls.at(-1);
    const summary = last && last.id === hashId(stringOf(payload.compaction_response_id)) ? this.calls.pop() : undefined;
    if (summary) this.summaries.push(summary);
    this.info.compactions.push({
      id: hashId(`${this.threadId} compaction ${this.info.compactions.length}`),
      position: this.calls.length,
      time: timeOf(record.timestamp),
      manual: false,
      preTokens: summary && promptTokens(summary),
      version: this.version,
      unbilled: this.copyingAt !== undefined || undefined,
    });
  }
}

export const codexRollout: Format = {
  name: 'Codex CLI rollouts',
  recognises: (record) => isObject(record.payload) && WANTED.has(stringOf(record.type) ?? ''),
  open: (context) => new RolloutReader(context),
};
