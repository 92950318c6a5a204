import type { TraceBuilder } from '../../core/trace/builder.js';
import { newCall, newThread, threadBeside, UNKNOWN_MODEL } from '../../core/trace/draft.js';
import { hashId } from '../../core/trace/hash.js';
import { addMark } from '../../core/trace/marks.js';
import { type Call, EDITS, ENDS_TURN, type LogKind, PART_OF } from '../../core/trace/trace.js';
import { type FileContext, sizeHint, timeOf, tokenCount, versionOf } from '../../ingest/source.js';
import { termsOf, tierOn, withoutCachedInput } from '../../ingest/usage/usage.js';
import { hostNamed } from '../../pricing/model-id.js';
import { promptTokens, type Tokens } from '../../pricing/tokens.js';
import { isObject, type JsonObject, objectOf, stringOf, valueAt } from '../../support/json.js';
import { RolloutItems } from './rollout-items.js';
import { RolloutLimits } from './rollout-limits.js';

export const ROLLOUT: LogKind = {
  client: 'codex',
  name: 'rollout',
  rank: 3,
  isCut: true,
  copiesWithoutIds: true,
  logsMeters: true,
};

/** Rollouts log the share of the model's window that the client lets a conversation use. */
const USABLE_SHARE = 0.95;

export function codexTokens(usage: JsonObject): Tokens {
  return withoutCachedInput({
    input: tokenCount(usage.input_tokens),
    cacheRead: tokenCount(usage.cached_input_tokens),
    cacheWrite5m: tokenCount(usage.cache_write_input_tokens),
    cacheWrite1h: 0,
    output: tokenCount(usage.output_tokens),
  });
}

/** One conversation in a rollout, with whatever it copied from those before it. */
export class RolloutThread {
  readonly id: string;
  /** The input of all its calls so far, by the client's count. */
  totalInput = 0;
  private readonly lineage = new Set<string>();
  private readonly info = newThread('main', ROLLOUT);
  private readonly calls: Call[] = [];
  private readonly summaries: Call[] = [];
  private readonly version: string | undefined;
  private readonly provider: string | undefined;
  private model = '';
  private tier: unknown;
  private effort: string | undefined;
  private latestVersion: string | undefined;
  private lastCount = '';
  private searches = 0;
  private edits = false;
  private readonly items: RolloutItems | undefined;
  private readonly limits: RolloutLimits;
  /** The latest call, which may since have been found to be a summary request. */
  private lastCall: Call | undefined;
  private turnStart: { calls: number; compactions: number } | undefined;
  private awaitingCount: Call | undefined;

  constructor(meta: JsonObject, { path, options }: FileContext) {
    this.items = options.sources ? new RolloutItems(this.info) : undefined;
    this.id = stringOf(meta.id) ?? path;
    this.limits = new RolloutLimits(hashId(this.id));
    this.version = versionOf(meta.cli_version);
    this.provider = hostNamed(stringOf(meta.model_provider));
    const parent = this.addAncestor(meta);
    this.info.sessionName = stringOf(meta.session_id) ?? parent ?? this.id;
    this.info.session = hashId(this.info.sessionName);
    this.info.kind = objectOf(meta.source).subagent ? 'subagent' : 'main';
    this.info.project = stringOf(meta.cwd);
    this.info.version = this.version;
    this.info.headless = meta.source === 'exec' || undefined;
    const instructions = stringOf(objectOf(meta.base_instructions).text);
    if (instructions) this.info.loaded = { [PART_OF.system]: instructions.length };
  }

  get hasCalls(): boolean {
    return this.calls.length > 0;
  }

  descendsFrom(id: string): boolean {
    return this.lineage.has(id);
  }

  /** Notes the ids in a `session_meta`, which may be copied from a parent. Returns the id of the thread that spawned it. */
  addAncestor(meta: JsonObject): string | undefined {
    const parent = stringOf(valueAt(meta, ['source', 'subagent', 'thread_spawn', 'parent_thread_id']));
    for (const id of [this.id, stringOf(meta.id), stringOf(meta.forked_from_id), parent]) if (id) this.lineage.add(id);
    return parent;
  }

  add(record: JsonObject): void {
    const payload = objectOf(record.payload);
    if (record.type === 'turn_context') {
      this.readSettings(payload);
      this.noteEffort(stringOf(payload.effort));
    } else if (record.type === 'compacted') this.addCompaction(record, payload);
    else if (record.type === 'event_msg') {
      this.readEvent(record, payload);
      this.items?.addEvent(payload);
    } else if (record.type === 'token_usage_record') {
      this.readSettings(payload);
      this.awaitingCount = this.addCall(record, codexTokens(objectOf(payload.usage)), stringOf(payload.response_id));
    } else if (record.type === 'response_item') {
      if (payload.type === 'web_search_call' && (objectOf(payload.action).type ?? 'search') === 'search')
        this.searches++;
      if (payload.name === 'apply_patch') this.noteEdit();
      this.items?.add(payload, this.calls.length);
    }
  }

  /** The thread's `session_meta` comes again when it is resumed. A parent's is only a fork's copy. */
  noteRepeatedMeta({ id, cli_version: logged }: JsonObject): void {
    if (id !== this.id) return;
    const [before, version] = [this.latestVersion ?? this.version, versionOf(logged)];
    addMark(this.info, this.calls.length, before && version && before !== version ? 'upgrade' : 'resume');
    this.latestVersion = version;
  }

  /** The next call to be counted changed a file. */
  noteEdit(): void {
    this.edits = true;
  }

  finish(builder: TraceBuilder): void {
    const firstModel = this.calls.find((call) => call.model)?.model ?? UNKNOWN_MODEL;
    for (const call of [...this.calls, ...this.summaries]) call.model ||= firstModel;
    this.info.lineage = Array.from(this.lineage, hashId);
    builder.addThread(this.info, this.calls);
    builder.addThread(threadBeside(this.info, 'summary'), this.summaries);
    builder.meterLogs.push(...this.limits.logs);
  }

  private readSettings(settings: JsonObject): void {
    this.model = stringOf(settings.model) ?? this.model;
    if ('service_tier' in settings) this.tier = settings.service_tier;
  }

  private noteEffort(effort: string | undefined): void {
    if (this.hasCalls && effort !== this.effort) addMark(this.info, this.calls.length, 'effort');
    this.effort = effort;
  }

  private readEvent(
    record: JsonObject,
    { type, info, rate_limits: limits, thread_settings: settings }: JsonObject,
  ): void {
    if (type === 'token_count' && isObject(info)) this.readCount(record, info);
    if (type === 'token_count' && isObject(limits)) this.limits.add(limits, timeOf(record.timestamp), this.lastCall);
    if (type === 'turn_aborted' || type === 'error' || type === 'stream_error')
      addMark(this.info, this.calls.length, 'error');
    if (type === 'patch_apply_end') this.noteEdit();
    if (type === 'thread_settings_applied') this.readSettings({ service_tier: undefined, ...objectOf(settings) });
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

  /** Counts repeat with each rate-limit update, and recent clients also send one after each usage record. */
  private readCount(record: JsonObject, info: JsonObject): void {
    const usable = sizeHint(info.model_context_window);
    if (usable) this.info.limitTokens = Math.round(usable / USABLE_SHARE);
    const tokens = codexTokens(objectOf(info.last_token_usage));
    const total = objectOf(info.total_token_usage);
    this.totalInput = tokenCount(total.input_tokens, Infinity);
    const count = `${this.totalInput} ${tokenCount(total.output_tokens, Infinity)}`;
    const known = info.total_token_usage ? count : Object.values(tokens).join();
    const isRepeat = known === this.lastCount || this.awaitingCount !== undefined;
    this.lastCount = known;
    this.awaitingCount = undefined;
    if (!isRepeat && promptTokens(tokens) > 0) this.addCall(record, tokens, undefined);
  }

  /** A thread can go on in a second file, so a call is known by its time and not by its place. */
  private addCall(record: JsonObject, tokens: Tokens, responseId: string | undefined): Call {
    const id = hashId(responseId ?? `${this.id} ${record.timestamp} ${this.lastCount}`);
    const call = newCall(this.model, tokens, timeOf(record.timestamp), id);
    call.terms = termsOf(undefined, undefined, tierOn(this.model, this.tier), this.provider);
    [call.webSearches, this.searches] = [this.searches, 0];
    if (this.edits) call.flags |= EDITS;
    this.edits = false;
    this.calls.push(call);
    this.lastCall = call;
    return call;
  }

  private addCompaction(record: JsonObject, payload: JsonObject): void {
    const last = this.calls.at(-1);
    const summary = last && last.id === hashId(stringOf(payload.compaction_response_id)) ? this.calls.pop() : undefined;
    if (summary) this.summaries.push(summary);
    this.info.compactions.push({
      id: hashId(`${this.id} compaction ${record.timestamp} ${this.lastCount}`),
      position: this.calls.length,
      time: timeOf(record.timestamp),
      manual: false,
      preTokens: summary && promptTokens(summary),
      version: this.version,
    });
  }
}
