import { basename } from 'node:path';
import { hashId } from '../../../core/trace/hash.js';
import type { MeterLog } from '../../../core/trace/meters.js';
import type { Call, Compaction } from '../../../core/trace/trace.js';
import { amongLastMembers, leadingMembers, trailingMembers } from '../../../ingest/json-patterns.js';
import {
  durationOf,
  type FileContext,
  type Line,
  NotALog,
  type RecordReader,
  type RecordSource,
  sizeHint,
  timeOf,
  versionOf,
} from '../../../ingest/source.js';
import { entryOf } from '../../../support/collections.js';
import { isObject, type JsonObject, objectOf, stringOf, valueAt } from '../../../support/json.js';
import type { KnownUsage } from '../../client.js';
import { matchAssistant } from './assistant-line.js';
import type { CallRecord } from './cache-marks.js';
import { mayHoldMark } from './cache-marks.js';
import { FIXED_ATTACHMENTS } from './fixed-context.js';
import { addLimitHit } from './limits.js';
import { type MessageRecord, messageRecordOf } from './message-record.js';
import type { MessageThread } from './messages.js';
import { RequestShapes } from './request-shapes.js';
import { DensitySample, textLength } from './text-density.js';
import { MAIN, TranscriptSession } from './transcript-session.js';

/** Large or frequent records that hold nothing of use. Any other type joins them once a file has shown it. */
const UNUSED_TYPES = ['progress', 'file-history-snapshot', 'queue-operation', 'last-prompt', 'api-request-blob'];
const USED_TYPES = ['assistant', 'system', 'attachment', 'user', 'cost-state', 'api-request', 'api-request-shape'];
const USED_ATTACHMENTS = [...FIXED_ATTACHMENTS, 'model_call', 'command_permissions'];
const CHAIN_START = '{"parentUuid":null';
// Attachments and system records are many, and few kinds of each matter.
const OTHER_SYSTEM = new RegExp(
  leadingMembers(
    String.raw`"type":"system","subtype":"(?!(?:compact_boundary|informational|api_error|local_command)")\w+"`,
  ),
);
const ATTACHMENT = new RegExp(leadingMembers(String.raw`"attachment":\{"type":"(\w+)"`));
const ENDS_AS_ATTACHMENT = new RegExp(`^${trailingMembers('"type":"attachment"')}`);
const ENDS_AS_CALL = amongLastMembers('"type":"assistant"');

class TranscriptReader implements RecordReader {
  private readonly fileName: string;
  private readonly isAgentFile: boolean;
  private readonly unusedTypes = new Set(UNUSED_TYPES);
  private readonly sessions = new Map<string | undefined, TranscriptSession>();
  private session = new TranscriptSession(undefined);
  /** A chain of records has begun since the last call, as one does where another transcript was joined on. */
  private beganChain = false;
  /** The call whose web search has not come back yet. */
  private searching: { call: Call; pending: number } | undefined;
  private answers = { withUsage: 0, without: 0 };
  /** Old clients interleave subagents with no id, and only the chain of parents tells them apart. */
  private readonly chains = new Map<unknown, string>();
  /** The model of each request that the client made for itself, by the records that descend from it. */
  private readonly sentModels = new Map<unknown, string | undefined>();
  private readonly meterLogs: MeterLog[] = [];
  private readonly shapes = new RequestShapes();
  /** The last call searched for tools, so its results are worth reading. */
  private loadsTools = false;
  private lastSentModel: string | undefined;
  private awaitingSummary: Compaction | undefined;
  private sample: { threadKey: string; density: DensitySample } | undefined;

  constructor(private readonly context: FileContext) {
    this.fileName = basename(context.path);
    this.isAgentFile = this.fileName.startsWith('agent-');
  }

  owns(record: JsonObject): boolean {
    return 'parentUuid' in record || (typeof record.sessionId === 'string' && this.sessions.has(record.sessionId));
  }

  skips(type: string, line: Line, head: string, afterType: number): boolean {
    if (this.followsParents || mayHoldMark(type, head, afterType)) return false;
    const isUnused =
      type === 'user'
        ? !this.context.options.sources &&
          !this.searching &&
          !this.loadsTools &&
          !this.sample?.density.isOpen &&
          !line.startsWith(CHAIN_START)
        : type === 'api-request'
          ? this.shapes.isUnchanged(head)
          : this.unusedTypes.has(type);
    // A crash can leave a call on the end of such a line, which then has to be counted as broken.
    return isUnused && !ENDS_AS_CALL.test(line.tail());
  }

  take(text: string, line: Line): boolean {
    if (this.followsParents) return false;
    const found = matchAssistant(text);
    if (!found) return !line.startsWith(CHAIN_START) && this.isOfNoUse(text);
    const key = this.knownKey(found.isSidechain, found.agentId);
    if (key !== undefined) this.addMessage(key, found.message, found.sessionId, text, line);
    return key !== undefined;
  }

  record(record: JsonObject, line: Line): void {
    const key = this.knownKey(record.isSidechain === true, stringOf(record.agentId)) ?? this.chainKey(record);
    const session = stringOf(record.sessionId);
    if (this.sentModels.has(record.parentUuid))
      this.sentModels.set(record.uuid, this.sentModels.get(record.parentUuid));
    const startsChain = record.type === 'assistant' ? !('parentUuid' in record) : record.parentUuid === null;
    if (startsChain && session !== this.session.name && record.subtype !== 'compact_boundary') this.beganChain = true;
    if (typeof record.type === 'string' && !USED_TYPES.includes(record.type) && session)
      this.unusedTypes.add(record.type);
    if (record.type === 'user') this.countSearches(record);
    if (record.type === 'user' || record.type === 'attachment') this.addContext(record, key, session);
    else this.addMarks(record, key);
    if (record.type === 'assistant') {
      if (!isObject(objectOf(record.message).usage)) this.answers.without++;
      if (record.error === 'rate_limit') addLimitHit(this.meterLogs, record);
      const message = messageRecordOf(record, stringOf(record.requestId));
      if (message) this.addMessage(key, message, session, record, line);
    } else if (record.type === 'system' && record.subtype === 'compact_boundary') {
      const thread = this.sessionFor(session, key).threadFor(key);
      if (thread.length === 0) this.session.describe(thread, record);
      this.awaitingSummary = this.addCompaction(thread, record);
      this.sample = { threadKey: key, density: new DensitySample(this.awaitingSummary) };
    } else if (record.type === 'system' && record.tag === 'compacted_while_away') {
      const compaction = this.session.threadFor(key).info.compactions.at(-1);
      if (compaction) Object.assign(compaction, { idle: true, manual: false });
    } else if (record.type === 'cost-state') this.session.noteExit(record);
    else if (record.type === 'attachment' && objectOf(record.attachment).type === 'model_call') {
      this.addModelCall(record);
    } else if (record.type === 'user' && record.isCompactSummary === true && this.awaitingSummary) {
      this.awaitingSummary.summaryCharacters = textLength(record);
      this.awaitingSummary = undefined;
    } else if (record.type === 'user') this.densityOf(key)?.addResults(record);
  }

  finish(): void {
    // Other clients have borrowed this layout, and keep their usage elsewhere in it.
    if (this.answers.without > 0 && this.answers.withUsage === 0) throw new NotALog();
    for (const session of new Set(this.sessions.values())) session.finish(this.context.builder, this.fileName);
    this.context.builder.meterLogs.push(...this.meterLogs);
  }

  private isOfNoUse(line: string): boolean {
    const [start = '', type] = ATTACHMENT.exec(line) ?? [];
    if (type === undefined) return OTHER_SYSTEM.test(line);
    if (this.context.options.sources || USED_ATTACHMENTS.includes(type) || mayHoldMark(type, line, start.length))
      return false;
    return ENDS_AS_ATTACHMENT.test(line.slice(line.lastIndexOf('},"type":"attachment"')));
  }

  private addContext(record: JsonObject, key: string, name: string | undefined): void {
    // Only a call, or the start of a chain, can show that a record under another id begins a new session.
    const isSettled = this.beganChain || this.sessions.size === 0;
    const { fixed, inputs, marks } = (isSettled ? this.sessionFor(name, key) : this.session).threadFor(key);
    if (record.type === 'attachment') fixed.add(objectOf(record.attachment));
    marks.addRecord(record);
    if (!this.context.options.sources) return;
    if (record.type === 'attachment') inputs.addAttachment(record);
    else inputs.addUser(record);
  }

  private addMarks(record: JsonObject, key: string): void {
    const marks = this.session.knownThread(key)?.marks;
    if (record.type === 'api-request-shape') this.shapes.addShape(record);
    else if (record.type === 'api-request') for (const change of this.shapes.addRequest(record)) marks?.add(...change);
    else marks?.addRecord(record);
  }

  /** Following chains of parents takes every record whole. */
  private get followsParents(): boolean {
    return this.chains.size + this.sentModels.size > 0;
  }

  private knownKey(isSidechain: boolean, agentId: string | undefined): string | undefined {
    if (this.isAgentFile) return this.fileName;
    return isSidechain ? agentId : MAIN;
  }

  private chainKey({ type, uuid, parentUuid, logicalParentUuid }: JsonObject): string {
    if (type !== 'assistant' && this.chains.size === 0) return 'chain';
    const parent = parentUuid ?? logicalParentUuid;
    const chain = this.chains.get(parent) ?? `chain ${stringOf(parent) ?? stringOf(uuid)}`;
    this.chains.set(uuid, chain);
    return chain;
  }

  private densityOf(key: string): DensitySample | undefined {
    return this.sample?.threadKey === key && this.sample.density.isOpen ? this.sample.density : undefined;
  }

  /** A resumed file starts with records of the session that it copied, so the last id in a chain is the session's real id. */
  private sessionFor(name: string | undefined, key: string, message?: MessageRecord): TranscriptSession {
    if (this.sessions.size === 0 || (name !== undefined && name !== this.session.name)) {
      const isResumed = !this.beganChain && (!message || this.session.isContinuedBy(key, message));
      const isSingleSessionFile = this.isAgentFile || this.session.name === undefined;
      this.session = entryOf(this.sessions, name, () =>
        isResumed || isSingleSessionFile ? this.session : new TranscriptSession(name),
      );
      this.session.name = name;
    }
    this.beganChain = false;
    return this.session;
  }

  private addMessage(
    key: string,
    message: MessageRecord,
    session: string | undefined,
    record: CallRecord,
    line: Line,
  ): void {
    const thread = this.sessionFor(session, key, message).threadFor(key);
    if (thread.length === 0) this.session.describe(thread, line.whole());
    if (this.context.options.sources) thread.inputs.noteToolUses(message.blocks);
    const call = thread.add(message);
    if (call) this.densityOf(key)?.addCall(call);
    if (call) {
      this.searching = undefined;
      this.loadsTools = false;
      thread.marks.addCall(call, record, line);
    }
    for (const { tool } of message.blocks) {
      this.loadsTools ||= tool === 'ToolSearch' || tool === 'MCPSearch';
      if (tool === 'WebSearch' && thread.lastCall)
        this.searching = { call: thread.lastCall, pending: (this.searching?.pending ?? 0) + 1 };
    }
    this.answers.withUsage++;
    this.awaitingSummary = undefined;
  }

  /** The search tool makes a request of its own, and its result says how many searches that ran. */
  private countSearches({ toolUseResult }: JsonObject): void {
    const searches = sizeHint(objectOf(toolUseResult).searchCount);
    if (!this.searching || !searches) return;
    this.searching.call.webSearches += searches;
    if (--this.searching.pending === 0) this.searching = undefined;
  }

  private addCompaction(thread: MessageThread, record: JsonObject): Compaction {
    const metadata = objectOf(record.compactMetadata);
    const time = timeOf(record.timestamp);
    const compaction = {
      id: hashId(stringOf(record.uuid) ?? `${this.session.name} ${time} ${thread.length}`),
      position: thread.length,
      time,
      manual: metadata.trigger === 'manual',
      preTokens: sizeHint(metadata.preTokens),
      durationSeconds: durationOf(metadata.durationMs),
      version: versionOf(record.version),
    };
    thread.info.compactions.push(compaction);
    return compaction;
  }

  /** A request that the client makes for itself is logged as one record of what was sent, and a descendant with the reply. */
  private addModelCall(record: JsonObject): void {
    const { sent, came, source } = objectOf(record.attachment);
    if (sent) {
      this.lastSentModel = stringOf(objectOf(sent).model);
      this.sentModels.set(record.uuid, this.lastSentModel);
    }
    const { usage, requestId } = objectOf(came);
    if (!usage) return;
    const kind = source === 'compact' ? 'summary' : 'side';
    const model = this.sentModels.get(record.uuid) ?? this.lastSentModel;
    const message = messageRecordOf({ ...record, message: { model, usage } }, stringOf(requestId));
    const thread = this.sessionFor(stringOf(record.sessionId), MAIN).threadFor(`client ${kind}`, kind);
    this.session.describe(thread, record);
    const call = message && thread.add(message);
    // Without a message id, a call is matched to other sources by its request.
    if (call?.requestId) call.id = 0;
  }
}

export const claudeTranscript: RecordSource = {
  title: 'Claude Code transcripts',
  recognises: (record) =>
    typeof record.type === 'string' &&
    (['parentUuid', 'leafUuid', 'messageId', 'compactMetadata'].some((key) => key in record) ||
      ('sessionId' in record && !('usage' in record) && !('model' in record)) ||
      (record.type === 'assistant' && 'message' in record)),
  open: (context) => new TranscriptReader(context),
};

export function usageIn(record: JsonObject): KnownUsage | undefined {
  if (record.type === 'assistant')
    return typeof valueAt(record, ['message', 'usage', 'input_tokens']) === 'number' ? 'call' : undefined;
  return [...USED_TYPES, ...UNUSED_TYPES].includes(String(record.type)) ? 'aside' : undefined;
}
