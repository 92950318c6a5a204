import { basename } from 'node:path';

import { type JsonObject, objectOf, stringOf } from '../../support/json.js';
import { hashId } from '../hash.js';
import { leadingMembers, trailingMembers } from '../json-patterns.js';
import type { Compaction, ThreadKind } from '../trace.js';
import { matchAssistant } from './assistant-line.js';
import {
  durationOf,
  type FileContext,
  type Format,
  type Line,
  newThread,
  type RecordReader,
  sizeHint,
  timeOf,
  versionOf,
} from './format.js';
import { type MessageRecord, messageRecordOf } from './message-record.js';
import { MessageThread } from './messages.js';
import { DensitySample, textLength } from './text-density.js';

const MAIN = '';
// Attachments and system records are many, and only one kind of each matters.
const OTHER_SYSTEM = new RegExp(leadingMembers(String.raw`"type":"system","subtype":"(?!compact_boundary")\w+"`));
const OTHER_ATTACHMENT = new RegExp(leadingMembers(String.raw`"attachment":\{"type":"(?!model_call")\w+"`));
const ENDS_AS_ATTACHMENT = new RegExp(`^${trailingMembers('"type":"attachment"')}`);

function isOfNoUse(line: string): boolean {
  if (!OTHER_ATTACHMENT.test(line)) return OTHER_SYSTEM.test(line);
  return ENDS_AS_ATTACHMENT.test(line.slice(line.lastIndexOf('},"type":"attachment"')));
}

/** Billed calls that the client files as subagents, though they are no conversation of their own. */
function sidechainKind(name: string): ThreadKind {
  if (/^(agent-)?acompact-/.test(name)) return 'summary';
  return /^(agent-)?(aprompt_suggestion|aside_question)-/.test(name) ? 'side' : 'subagent';
}

class TranscriptReader implements RecordReader {
  private readonly context: FileContext;
  private readonly fileName: string;
  private readonly isAgentFile: boolean;
  private readonly threads = new Map<string, MessageThread>();
  /** Old clients interleave subagents with no id, and only the chain of parents tells them apart. */
  private readonly chains = new Map<unknown, string>();
  /** The model of each request that the client made for itself, by the records that descend from it. */
  private readonly sentModels = new Map<unknown, string | undefined>();
  private lastSentModel: string | undefined;
  private awaitingSummary: Compaction | undefined;
  private sample: { threadKey: string; density: DensitySample } | undefined;
  private session: string | undefined;
  private project: string | undefined;

  constructor(context: FileContext) {
    this.context = context;
    this.fileName = basename(context.path);
    this.isAgentFile = this.fileName.startsWith('agent-');
  }

  readonly wants = (type: string): boolean =>
    type === 'assistant' ||
    type === 'system' ||
    type === 'attachment' ||
    this.followsParents ||
    (type === 'user' && this.sample?.density.isOpen === true);

  take(text: string, line: Line): boolean {
    if (this.followsParents) return false;
    const found = matchAssistant(text);
    if (!found) return isOfNoUse(text);
    const key = this.knownKey(found.isSidechain, found.agentId);
    if (key !== undefined) this.addMessage(key, found.message, found.sessionId, line);
    return key !== undefined;
  }

  record(record: JsonObject, line: Line): void {
    const key = this.knownKey(record.isSidechain === true, stringOf(record.agentId)) ?? this.chainKey(record);
    const session = stringOf(record.sessionId);
    if (this.sentModels.has(record.parentUuid))
      this.sentModels.set(record.uuid, this.sentModels.get(record.parentUuid));
    if (record.type === 'assistant') {
      const message = messageRecordOf(record, stringOf(record.requestId));
      if (message) this.addMessage(key, message, session, line);
    } else if (record.type === 'system' && record.subtype === 'compact_boundary') {
      this.awaitingSummary = this.addCompaction(this.threadFor(key, session, line), record);
      this.sample = { threadKey: key, density: new DensitySample(this.awaitingSummary) };
    } else if (record.type === 'attachment' && objectOf(record.attachment).type === 'model_call') {
      this.addModelCall(record, line);
    } else if (record.type === 'user' && record.isCompactSummary === true && this.awaitingSummary) {
      this.awaitingSummary.summaryCharacters = textLength(record);
      this.awaitingSummary = undefined;
    } else if (record.type === 'user') this.densityOf(key)?.addResults(record);
  }

  finish(): void {
    // A resumed file starts with records of the session that it copied, so the last id is its own.
    const session = hashId(this.session ?? this.fileName);
    for (const thread of this.threads.values()) {
      Object.assign(thread.info, { session, project: this.project });
      thread.finish(this.context.builder);
    }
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

  private threadFor(key: string, session: string | undefined, line: Line, kind?: ThreadKind): MessageThread {
    this.session = session ?? this.session;
    return this.threads.get(key) ?? this.startThread(key, kind ?? (key === MAIN ? 'main' : sidechainKind(key)), line);
  }

  private startThread(key: string, kind: ThreadKind, line: Line): MessageThread {
    const thread = new MessageThread(newThread(kind, 'claude-code', 'transcript'));
    this.project ??= stringOf(line.whole().cwd);
    this.threads.set(key, thread);
    return thread;
  }

  private addMessage(key: string, message: MessageRecord, session: string | undefined, line: Line): void {
    const call = this.threadFor(key, session, line).add(message);
    if (call) this.densityOf(key)?.addCall(call);
    this.awaitingSummary = undefined;
  }

  private addCompaction(thread: MessageThread, record: JsonObject): Compaction {
    const metadata = objectOf(record.compactMetadata);
    const time = timeOf(record.timestamp);
    const compaction = {
      id: hashId(stringOf(record.uuid) ?? `${this.session} ${time} ${thread.length}`),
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

  /** The client logs its own requests as a record of what it sent, then a descendant with what came back. */
  private addModelCall(record: JsonObject, line: Line): void {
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
    const call = message && this.threadFor(`own ${kind}`, stringOf(record.sessionId), line, kind).add(message);
    // Without a message id, a call is matched to other sources by its request.
    if (call?.requestId) call.id = 0;
  }
}

export const claudeTranscript: Format = {
  name: 'Claude Code transcripts',
  recognises: (record) =>
    typeof record.type === 'string' &&
    (['parentUuid', 'leafUuid', 'messageId', 'compactMetadata'].some((key) => key in record) ||
      ('sessionId' in record && !('usage' in record) && !('model' in record)) ||
      (record.type === 'assistant' && 'message' in record)),
  open: (context) => new TranscriptReader(context),
};
