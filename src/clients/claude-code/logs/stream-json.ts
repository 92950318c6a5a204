import { newThread } from '../../../core/trace/draft.js';
import { hashId } from '../../../core/trace/hash.js';
import { continues } from '../../../core/trace/merge/run-totals.js';
import type { RunTotal } from '../../../core/trace/trace.js';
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
import { tokensOf } from '../../../ingest/usage/usage.js';
import { canonicalModel } from '../../../pricing/model-id.js';
import { promptTokens, type Tokens } from '../../../pricing/tokens.js';
import { addTo, entryOf } from '../../../support/collections.js';
import { type JsonObject, objectOf, stringOf } from '../../../support/json.js';
import { STREAM } from './kinds.js';
import { messageRecordOf } from './message-record.js';
import { MessageThread } from './messages.js';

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
  readonly finishedRuns: RunTotal[] = [];
  readonly openRuns = new Map<string, RunTotal>();
  project: string | undefined;
  version: string | undefined;
  readonly name: string | undefined;
  private readonly id: number;
  private readonly promptSinceResult = new Map<string, number>();
  private firstCallSinceResult = 0;
  private time = 0;

  constructor(name: string | undefined) {
    this.name = name;
    this.id = hashId(name);
  }

  addMessage(record: JsonObject): void {
    const message = messageRecordOf(record, stringOf(record.request_id));
    const call = message && this.threadFor(record).add(message);
    if (!call) return;
    this.firstCallSinceResult ||= call.id;
    this.time = call.time || this.time;
    addTo(this.promptSinceResult, canonicalModel(call.model), promptTokens(call));
  }

  addCompaction(record: JsonObject): void {
    const thread = this.threadFor(record);
    const metadata = objectOf(record.compact_metadata);
    thread.info.compactions.push({
      id: hashId(stringOf(record.uuid) ?? `${this.id} ${thread.length}`),
      position: thread.length,
      time: timeOf(record.timestamp ?? record.written_at ?? record._audit_timestamp) || this.time,
      manual: metadata.trigger === 'manual',
      preTokens: sizeHint(metadata.pre_tokens),
      durationSeconds: durationOf(metadata.duration_ms),
      version: this.version,
    });
  }

  /** Results are cumulative within a process, and may start from zero when a session is resumed. */
  addResult(record: JsonObject): void {
    for (const [name, usage] of Object.entries(objectOf(record.modelUsage))) {
      const model = canonicalModel(name);
      const tokens = totalTokens(objectOf(usage));
      const webSearches = tokenCount(objectOf(usage).webSearchRequests);
      const logged = this.promptSinceResult.get(model) ?? 0;
      const open = this.openRuns.get(model);
      if (open && continues(open.tokens, tokens, logged)) {
        this.openRuns.set(model, {
          ...open,
          tokens,
          webSearches,
          loggedPromptTokens: open.loggedPromptTokens + logged,
        });
        continue;
      }
      if (open) this.finishedRuns.push(open);
      const id = this.firstCallSinceResult || hashId(stringOf(record.uuid) ?? 'result');
      this.openRuns.set(model, {
        id,
        log: STREAM,
        session: this.id,
        model,
        tokens,
        webSearches,
        loggedPromptTokens: logged,
      });
    }
    this.promptSinceResult.clear();
    this.firstCallSinceResult = 0;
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
      }
    },
  };
}

export const streamJson: RecordSource = {
  title: 'Claude Code stream-json',
  recognises: (record) =>
    typeof record.session_id === 'string' &&
    !('sessionId' in record) &&
    ['system', 'assistant', 'user', 'result'].some((type) => record.type === type),
  open,
};
