import { newThread } from '../../../core/trace/draft.js';
import { hashId } from '../../../core/trace/hash.js';
import { continues, type ReportedTotal } from '../../../core/trace/merge/inherited-totals.js';
import type { MeterLog } from '../../../core/trace/meters.js';
import { OVERAGE } from '../../../core/trace/trace.js';
import {
  durationOf,
  type FileContext,
  type RecordReader,
  type RecordSource,
  sizeHint,
  timeOf,
  tokenCount,
  versionOf,
} from '../../../ingest/source.js';
import { anthropicTokens, tokensOf } from '../../../ingest/usage/usage.js';
import { canonicalModel } from '../../../pricing/model-id.js';
import { addTokens, noTokens, type Tokens } from '../../../pricing/tokens.js';
import { entryOf } from '../../../support/collections.js';
import { type JsonObject, objectOf, stringOf } from '../../../support/json.js';
import { STREAM } from './kinds.js';
import { addLimitInfo } from './limits.js';
import { messageRecordOf } from './message-record.js';
import { MessageThread } from './messages.js';
import { type ModelTotal, StreamTurn } from './stream-turn.js';

const MAX_TOKENS_PER_RUN = 4e9;

function totalTokens(usage: JsonObject): Tokens {
  const count = (key: string): number => tokenCount(usage[key], MAX_TOKENS_PER_RUN);
  return tokensOf(
    count('inputTokens'),
    count('cacheReadInputTokens'),
    count('cacheCreationInputTokens'),
    0,
    count('cacheCreationEphemeral1hInputTokens'),
    count('outputTokens'),
  );
}

class Session {
  readonly threads = new Map<unknown, MessageThread>();
  readonly finishedRuns: ReportedTotal[] = [];
  readonly openRuns = new Map<string, ReportedTotal>();
  readonly meterLogs: MeterLog[] = [];
  project: string | undefined;
  version: string | undefined;
  private readonly id: number;
  private turn = new StreamTurn();
  private time = 0;
  private isUsingOverage = false;

  constructor(readonly name: string | undefined) {
    this.id = hashId(name);
  }

  addMessage(record: JsonObject): void {
    const message = messageRecordOf(record, stringOf(record.request_id));
    if (!message) return;
    const call = this.threadFor(record).add(message);
    this.turn.addMessage(message, call, stringOf(record.parent_tool_use_id));
    if (call && this.isUsingOverage) call.flags |= OVERAGE;
    // Readings have no time of their own, so those from before the first call take its time.
    if (call?.time && !this.time)
      for (const { readings } of this.meterLogs) for (const reading of readings) reading.time ||= call.time;
    this.time = call?.time || this.time;
  }

  addLimits(record: JsonObject): void {
    const info = objectOf(record.rate_limit_info);
    this.isUsingOverage = info.isUsingOverage === true;
    addLimitInfo(this.meterLogs, info, this.timeOf(record), this.id);
  }

  addCompaction(record: JsonObject): void {
    const thread = this.threadFor(record);
    const metadata = objectOf(record.compact_metadata);
    const preTokens = sizeHint(metadata.pre_tokens);
    this.turn.addCompaction(preTokens);
    thread.info.compactions.push({
      id: hashId(stringOf(record.uuid) ?? `${this.id} ${thread.length}`),
      position: thread.length,
      time: this.timeOf(record),
      manual: metadata.trigger === 'manual',
      preTokens,
      durationSeconds: durationOf(metadata.duration_ms),
      version: this.version,
    });
  }

  /** Results are cumulative within a process. In a resumed session they may carry on, or start from zero. */
  addResult(record: JsonObject): void {
    const { turn, openRuns } = this;
    const byModel = new Map<string, ModelTotal>();
    for (const [name, usage] of Object.entries(objectOf(record.modelUsage))) {
      // One model may be listed both with and without `[1m]`.
      const model = canonicalModel(name);
      const total = entryOf(byModel, model, () => ({ model, tokens: noTokens(), webSearches: 0 }));
      addTokens(total.tokens, totalTokens(objectOf(usage)));
      total.webSearches += tokenCount(objectOf(usage).webSearchRequests);
    }
    const totals = [...byModel.values()];
    const continued = totals.map(({ model, tokens }) => {
      const open = openRuns.get(model);
      return open && continues(open.tokens, tokens, turn.loggedPromptTokens(model)) ? open : undefined;
    });
    const usage = objectOf(record.usage);
    const canTell = usage.output_tokens !== undefined && !continued.some(Boolean);
    const inheritances = canTell ? turn.inheritances(totals, anthropicTokens(usage, MAX_TOKENS_PER_RUN)) : [];
    const id = turn.firstCallId || hashId(stringOf(record.uuid) ?? 'result');
    for (const [i, total] of totals.entries()) {
      const open = openRuns.get(total.model);
      if (open && !continued[i]) this.finishedRuns.push(open);
      const run = continued[i] ?? {
        id,
        log: STREAM,
        session: this.id,
        loggedPromptTokens: 0,
        inheritance: inheritances[i],
      };
      const loggedPromptTokens = run.loggedPromptTokens + turn.loggedPromptTokens(total.model);
      openRuns.set(total.model, { ...run, ...total, loggedPromptTokens });
    }
    this.turn = new StreamTurn();
  }

  private timeOf(record: JsonObject): number {
    return timeOf(record.timestamp ?? record.written_at ?? record._audit_timestamp) || this.time;
  }

  private threadFor(record: JsonObject): MessageThread {
    const parent = stringOf(record.parent_tool_use_id);
    const kind = parent ? 'subagent' : 'main';
    return entryOf(this.threads, parent, () => new MessageThread(newThread(kind, STREAM, this.id)));
  }
}

function open({ builder }: FileContext): RecordReader {
  const sessions = new Map<string | undefined, Session>();
  return {
    owns: (record) => 'type' in record && !('sessionId' in record) && sessions.has(stringOf(record.session_id) ?? ''),
    skips: (type) => type === 'user' || type === 'stream_event',
    mixedWithText: true,
    record(record) {
      const id = stringOf(record.session_id);
      const session = entryOf(sessions, id, () => new Session(id));
      if (record.type === 'assistant') session.addMessage(record);
      else if (record.type === 'rate_limit_event') session.addLimits(record);
      else if (record.type === 'result') session.addResult(record);
      else if (record.type === 'system' && record.subtype === 'compact_boundary') session.addCompaction(record);
      else if (record.type === 'system' && record.subtype === 'init') {
        session.project ??= stringOf(record.cwd);
        session.version = versionOf(record.claude_code_version);
      }
    },
    finish() {
      for (const session of sessions.values()) {
        for (const thread of session.threads.values()) {
          Object.assign(thread.info, {
            project: session.project,
            sessionName: session.name,
            version: session.version,
            headless: true,
          });
          thread.finish(builder);
        }
        for (const run of [...session.finishedRuns, ...session.openRuns.values()]) builder.totals.push(run);
        builder.meterLogs.push(...session.meterLogs);
      }
    },
  };
}

export const streamJson: RecordSource = {
  title: 'Claude Code stream-json',
  recognises: (record) =>
    typeof record.session_id === 'string' &&
    !('sessionId' in record) &&
    ['system', 'assistant', 'user', 'result', 'rate_limit_event'].some((type) => record.type === type),
  open,
};
