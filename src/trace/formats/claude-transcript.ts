import { basename } from 'node:path';
import { entryOf } from '../../support/collections.js';
import { type JsonObject, objectOf, stringOf } from '../../support/json.js';
import { hashId } from '../hash.js';
import { compileShape, keys } from '../shape.js';
import type { Compaction, ThreadKind } from '../trace.js';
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
import { MESSAGE_SHAPE, MessageThread } from './messages.js';
import { DensitySample, textLength } from './text-density.js';

const MAIN = '';
const SHAPE = compileShape({
  ...keys('type', 'subtype', 'isSidechain', 'agentId', 'sessionId', 'requestId', 'timestamp', 'isCompactSummary'),
  message: MESSAGE_SHAPE,
  attachment: keys('type'),
});

/** Billed calls that the client files as subagents, though they are no conversation of their own. */
function sidechainKind(name: string): ThreadKind {
  if (/^(agent-)?acompact-/.test(name)) return 'summary';
  return /^(agent-)?(aprompt_suggestion|aside_question)-/.test(name) ? 'side' : 'subagent';
}

class TranscriptReader implements RecordReader {
  readonly shape = SHAPE;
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
    this.chains.size + this.sentModels.size > 0 ||
    (type === 'user' && this.sample?.density.isOpen === true);

  record(record: JsonObject, line: Line): void {
    const key = this.threadKey(record, line);
    if (this.sentModels.size > 0) {
      const { uuid, parentUuid } = line.whole();
      if (this.sentModels.has(parentUuid)) this.sentModels.set(uuid, this.sentModels.get(parentUuid));
    }
    const density = this.sample?.threadKey === key && this.sample.density.isOpen ? this.sample.density : undefined;
    if (record.type === 'assistant') {
      const call = this.threadFor(key, record, line).add(record, stringOf(record.requestId), line);
      if (call) density?.addCall(call);
      this.awaitingSummary = undefined;
    } else if (record.type === 'system' && record.subtype === 'compact_boundary') {
      this.awaitingSummary = this.addCompaction(this.threadFor(key, record, line), line.whole());
      this.sample = { threadKey: key, density: new DensitySample(this.awaitingSummary) };
    } else if (record.type === 'attachment' && objectOf(record.attachment).type === 'model_call') {
      this.addModelCall(line.whole(), line);
    } else if (record.type === 'user' && record.isCompactSummary === true && this.awaitingSummary) {
      this.awaitingSummary.summaryCharacters = textLength(line.whole());
      this.awaitingSummary = undefined;
    } else if (record.type === 'user') density?.addResults(line.whole());
  }

  finish(): void {
    // A resumed file starts with records of the session that it copied, so the last id is its own.
    const session = hashId(this.session ?? this.fileName);
    for (const thread of this.threads.values()) {
      Object.assign(thread.info, { session, project: this.project });
      thread.finish(this.context.builder);
    }
  }

  private threadKey(record: JsonObject, line: Line): string {
    if (this.isAgentFile) return this.fileName;
    if (record.isSidechain !== true) return MAIN;
    const agent = stringOf(record.agentId);
    if (agent) return agent;
    if (record.type !== 'assistant' && this.chains.size === 0) return 'chain';
    const { uuid, parentUuid, logicalParentUuid } = line.whole();
    const parent = parentUuid ?? logicalParentUuid;
    const chain = this.chains.get(parent) ?? `chain ${stringOf(parent) ?? stringOf(uuid)}`;
    this.chains.set(uuid, chain);
    return chain;
  }

  private threadFor(key: string, record: JsonObject, line: Line, kind?: ThreadKind): MessageThread {
    this.session = stringOf(record.sessionId) ?? this.session;
    this.project ??= stringOf(line.whole().cwd) ?? '';
    return entryOf(this.threads, key, () => {
      const ownKind = kind ?? (key === MAIN ? 'main' : sidechainKind(key));
      return new MessageThread(newThread(ownKind, 'claude-code', 'transcript'));
    });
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
    const message = { model: this.sentModels.get(record.uuid) ?? this.lastSentModel, usage };
    const call = this.threadFor(`own ${kind}`, record, line, kind).add(
      { ...record, message },
      stringOf(requestId),
      line,
    );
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
